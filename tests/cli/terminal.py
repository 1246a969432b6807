"""terminal.py COLUMNS [WAIT-FOR KEYS]... -- COMMAND...

Runs the command on a terminal of its own, types each KEYS once WAIT-FOR has appeared, and prints
all that was shown. Exits with the command's status as a shell would give it.
"""

import fcntl
import os
import pty
import signal
import struct
import sys
import termios

separator = sys.argv.index("--")
columns, *script = sys.argv[1:separator]
command = sys.argv[separator + 1:]

pid, master = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 24, int(columns), 0, 0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.update(TERM="xterm", LC_ALL="C.UTF-8")
    os.execvp(command[0], command)

signal.alarm(60)
shown = b""
try:
    while chunk := os.read(master, 65536):
        shown += chunk
        if script and script[0].encode() in shown:
            os.write(master, script[1].encode())
            script = script[2:]
except OSError:  # how Linux reports that the other side has closed
    pass

sys.stdout.buffer.write(shown.replace(b"\r\n", b"\n"))
status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
sys.exit(status if status >= 0 else 128 - status)
