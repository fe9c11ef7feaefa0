"""Passes connections from the host's loopback to the API server.

A socket stays in the network namespace where it was made, so this process,
inside, accepts on a socket that the keeper opened outside. The port is the
same on both sides, and so one kubeconfig serves both.
"""

import contextlib
import socket
import sys
import threading


def _copy(source: socket.socket, sink: socket.socket) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _serve(client: socket.socket) -> None:
    address = client.getsockname()
    with client, contextlib.suppress(OSError), socket.create_connection(address) as server:
        answers = threading.Thread(target=_copy, args=(server, client))
        answers.start()
        _copy(client, server)
        answers.join()


def main() -> None:
    listener = socket.socket(fileno=int(sys.argv[1]))
    while True:
        client, _ = listener.accept()
        threading.Thread(target=_serve, args=(client,), daemon=True).start()
