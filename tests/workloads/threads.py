"""threads.py MODE: work on several threads or processes, and waits between them."""

import os
import sys
import threading
import time

lock = threading.Lock()


def crunch(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(number * number for number in range(500))


def hold_the_lock():
    for _ in range(40):
        with lock:
            time.sleep(0.003)
        time.sleep(0.001)


def on_threads(function, *arguments):
    threads = [threading.Thread(target=function, args=arguments) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def in_the_child():
    crunch(0.3)
    os._exit(0)


def größe():
    crunch(30)


if sys.argv[1] == "gil":
    on_threads(crunch, 0.2)
elif sys.argv[1] == "lock":
    on_threads(hold_the_lock)
elif sys.argv[1] == "fork":
    in_the_child() if os.fork() == 0 else os.wait()
else:
    print("ready", flush=True)
    größe()
