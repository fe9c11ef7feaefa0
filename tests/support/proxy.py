"""A way from a loopback port to a Unix socket or to HOST:PORT, which a test can break."""

import contextlib
import socket
import threading
import time


class Proxy:
    """`tripped` is set when the fault of `stall_at` or `lose_answer` has happened."""

    def __init__(self, destination):
        self.tripped = threading.Event()
        # What a client may send, or None for no limit.
        self.bytes_a_second = None
        host, _, port = str(destination).rpartition(":")
        self._family = socket.AF_INET if host else socket.AF_UNIX
        self._destination = (host, int(port)) if host else str(destination)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = set()
        self._flowing = threading.Event()
        self._flowing.set()
        self._marker = None
        self._answer = None
        self._marked = None
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Ends every connection. New ones work."""
        _end(*self._sockets)

    @contextlib.contextmanager
    def silence(self):
        """Meanwhile nothing passes, not even the end of a connection."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def stall_at(self, marker):
        """The next client to send `marker` is heard no more, while its connection stays."""
        self.lose_answer(marker, None)

    def lose_answer(self, marker, answer):
        """The next client to send `marker` is cut off as the server says `answer` to it."""
        self.tripped.clear()
        self._marked = None
        self._answer = answer
        self._marker = marker

    def close(self):
        _end(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, socket.socket(self._family) as server:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if server.connect_ex(self._destination) != 0:
                return
            if self._family == socket.AF_INET:
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets.add(client)
            back = threading.Thread(target=self._carry, args=[server, client, self._passes_back])
            back.start()
            self._carry(client, server, self._passes_on)
            back.join()
            self._sockets.remove(client)

    def _carry(self, source, sink, passes):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self._flowing.wait()
                if passes(data, source, sink):
                    sink.sendall(data)
        self._flowing.wait()
        _end(source, sink)

    def _passes_on(self, data, client, _server):
        if rate := self.bytes_a_second:
            time.sleep(len(data) / rate)
        if self._marker and self._marker in data:
            self._marker = None
            self._marked = client
        if client is self._marked and self._answer is None:
            self.tripped.set()
            return False
        return True

    def _passes_back(self, data, server, client):
        if client is self._marked and self._answer and self._answer in data:
            self.tripped.set()
            _end(server, client)
            return False
        return True


def _end(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
