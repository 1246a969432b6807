// go_stacks inline|system|c: spends its time in an inlined function, on Go's system stack, or in C.
package main

// static void in_c(void) { for (volatile long i = 0; i < 400000000; i++) continue; }
// void through_c(void) { in_c(); __asm__ volatile(""); }
import "C"

import (
	"os"
	"runtime"
)

var sink uint

func inlined(x uint) uint {
	return x*x*x*x*x*x*x*x + 1
}

//go:noinline
func compute() {
	x := sink
	for i := 0; i < 50000000; i++ {
		x = inlined(x)
	}
	sink = x
}

//go:noinline
func onSystemStack() {
	var callers [16]uintptr
	for i := 0; i < 500000; i++ {
		runtime.Callers(0, callers[:])
	}
}

func main() {
	switch os.Args[1] {
	case "inline":
		compute()
	case "system":
		onSystemStack()
	default:
		C.through_c()
	}
}
