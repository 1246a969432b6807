// Spins for half a second below two calls.
package main

import "time"

//go:noinline
func inner(end time.Time) (state uint32) {
	for time.Now().Before(end) {
		for i := 0; i < 1000000; i++ {
			state = state*1664525 + 1013904223
		}
	}
	return state
}

//go:noinline
func outer() uint32 {
	return inner(time.Now().Add(500*time.Millisecond)) + 1
}

func main() {
	println(outer())
}
