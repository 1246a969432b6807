"""interpreter.py SECONDS [ROUNDS]: calls that nest through C code, for a time and then a count."""

import json
import re
import sys
import time


def descend(depth):
    if depth == 0:
        text = json.dumps({str(n): [n, n / 3] for n in range(200)})
        return len(re.findall(r"\d+", text)) + len(json.loads(text))
    return sum(map(descend, sorted([depth - 1], key=abs)))


while time.process_time() < float(sys.argv[1]):
    descend(12)
for _ in range(int(sys.argv[2]) if sys.argv[2:] else 0):
    descend(12)
