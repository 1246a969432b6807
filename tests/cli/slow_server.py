"""slow_server.py FILE BUILD-ID: a debuginfod that sends the file bit by bit, with no length."""

import socket
import sys
import time

data = open(sys.argv[1], "rb").read()
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
while True:
    client, _ = server.accept()
    if sys.argv[2].encode() not in client.recv(65536):
        client.sendall(b"HTTP/1.0 404 Not Found\r\n\r\n")
    else:
        client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
        step = len(data) // 15 + 1
        for at in range(0, len(data), step):
            client.sendall(data[at:at + step])
            time.sleep(0.3)
    client.close()
