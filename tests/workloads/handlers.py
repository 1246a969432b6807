"""handlers.py LIBRARY REQUESTS: handlers of half a millisecond, between sleeps.

Each works in Python and in a C function of its own, both by way of functions that they share.
So only frames of the sample's very moment have the right handler. It prints the share of the
handlers' CPU time that Parser.handle has had.
"""

import ctypes
import random
import sys
import time

library = ctypes.CDLL(sys.argv[1])


def count(limit):
    total = 0
    for number in range(limit):
        total += number
    return total


def work(callee):
    count(8000)
    callee(350)


class Parser:
    def handle(self):
        work(library.parse_in_c)


class Renderer:
    def handle(self):
        work(library.render_in_c)


def main():
    times = {Parser: 0, Renderer: 0}
    for _ in range(int(sys.argv[2])):
        handler = Parser if random.random() < 0.25 else Renderer
        start = time.thread_time()
        handler().handle()
        times[handler] += time.thread_time() - start
        time.sleep(0.00001)
    print(times[Parser] / sum(times.values()))


main()
