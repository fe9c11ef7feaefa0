"""A kept-alive connection to the API server, which parses as little as it can.

The client shares its cores with the server, so what it spends is taken from the peer's figure.
"""

import functools
import json
import socket
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testbeds.kubernetes.state import State
from testbeds.processes import ClusterError

_PATIENCE_SECONDS = 60


class WatchEndedError(ClusterError):
    pass


@functools.cache
def _tls_context(authority: Path) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=authority)


class Connection:
    """HTTP/1.1 over TLS, as the administrator, with one request at a time."""

    def __init__(self, state: State) -> None:
        token = json.loads(state.kubeconfig.read_text())["users"][0]["user"]["token"]
        self._headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
        plain = socket.create_connection(("127.0.0.1", state.read()["port"]), _PATIENCE_SECONDS)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        context = _tls_context(state.pki / "ca.crt")
        self._socket = context.wrap_socket(plain, server_hostname="127.0.0.1")
        self._reader = self._socket.makefile("rb")
        self._unread_events = b""

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def send(self, method: str, path: str, body: bytes = b"") -> None:
        kind = "merge-patch+json" if method == "PATCH" else "json"
        head = (
            f"{method} {path} HTTP/1.1\r\n{self._headers}"
            f"Content-Type: application/{kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self._socket.sendall(head.encode() + body)

    def receive(self) -> bytes:
        """The body of the next response. Raises unless it is a success."""
        status, length = self._read_head()
        body = (
            b"".join(iter(self._read_chunk, b"")) if length is None else self._reader.read(length)
        )
        if status >= 300:
            raise ClusterError(f"the API server answered {status}: {body.decode()}")
        return body

    def call(self, method: str, path: str, body: bytes = b"") -> bytes:
        self.send(method, path, body)
        return self.receive()

    def get(self, path: str) -> Any:
        return json.loads(self.call("GET", path))

    def watch(self, path: str) -> None:
        """Turns the connection into a stream, to be read with `next_event`."""
        self.send("GET", path)
        if (status := self._read_head()[0]) != 200:
            raise ClusterError(f"the API server answered {status} to a watch")

    def watch_changes(self, collection: str, patience_seconds: float) -> Iterator[bytes]:
        """Every event from now on. `collection` is a path, which may have a query."""
        version = self.get(collection)["metadata"]["resourceVersion"]
        separator = "&" if "?" in collection else "?"
        path = f"{collection}{separator}watch=1&resourceVersion="
        self.watch(path + version)
        self._socket.settimeout(patience_seconds)
        return self._resumed_events(path, version)

    def _resumed_events(self, path: str, version: str) -> Iterator[bytes]:
        """A busy API server ends a watch that has fallen behind, and expects it back."""
        last = None
        while True:
            try:
                last = self.next_event()
            except WatchEndedError:
                if last:
                    version = json.loads(last)["object"]["metadata"]["resourceVersion"]
                self._unread_events = b""
                self.watch(path + version)
                continue
            if last.startswith(b'{"type":"ERROR"'):
                raise ClusterError(f"the watch broke: {last.decode()}")
            yield last

    def next_event(self) -> bytes:
        while b"\n" not in self._unread_events:
            if not (chunk := self._read_chunk()):
                raise WatchEndedError("the API server ended the watch")
            self._unread_events += chunk
        event, _, self._unread_events = self._unread_events.partition(b"\n")
        return event

    def _read_line(self) -> bytes:
        if not (line := self._reader.readline()):
            raise ClusterError("the API server closed the connection")
        return line

    def _read_head(self) -> tuple[int, int | None]:
        """The status, and the length of the body unless that comes in chunks."""
        status = int(self._read_line().split()[1])
        length = None
        while (line := self._read_line()) != b"\r\n":
            if line.startswith(b"Content-Length:"):
                length = int(line.split(b":")[1])
        return status, length

    def _read_chunk(self) -> bytes:
        return self._reader.read(int(self._read_line(), 16) + 2)[:-2]
