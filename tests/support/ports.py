"""Ports that stay with a test while its server is down."""

import socket


def reserve_port():
    """A socket on a free port of loopback, which keeps the kernel from giving that port to others.

    It never listens, so a server that sets SO_REUSEADDR can, and a caller is refused meanwhile.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation
