"""A thin client of the gateway, and ways to misbehave as one."""

import http.client
import json
import socket
from dataclasses import dataclass

from support.waiting import TIMEOUT


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def lines(self):
        """The objects of a stream that has ended."""
        return [json.loads(line) for line in self.body.splitlines()]


class Rest:
    """Each request has a connection of its own. With no token, none is sent.

    `tls` is an SSLContext.
    """

    def __init__(self, address, token, tls=None):
        self.address = address
        self.url = f"{'https' if tls else 'http'}://{address}"
        self._tls = tls
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    @classmethod
    def of(cls, deployment):
        return cls(deployment.address("gateway", "http"), deployment.token)

    def open(self, method, path, body=None, headers=None):
        """The response, once its headers have come. A dict as `body` is sent as JSON."""
        all_headers = {**self.headers, "Connection": "close"}
        if body is not None:
            all_headers["Content-Type"] = "application/json"
            body = json.dumps(body) if isinstance(body, dict) else body
        connection = (
            http.client.HTTPSConnection(self.address, timeout=TIMEOUT, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(self.address, timeout=TIMEOUT)
        )
        connection.request(method, path, body, {**all_headers, **(headers or {})})
        return connection.getresponse()

    def send(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            return Answer(response.status, response.headers, response.read())

    def call(self, method, path, body=None, headers=None):
        """The JSON of a call that must succeed."""
        answer = self.send(method, path, body, headers)
        assert answer.status == 200, answer.body
        return answer.json

    def head_of(self, request_line, **headers):
        """The bytes of a request's line and headers, with the token."""
        fields = {"Host": self.address, **self.headers, **headers}
        lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items()]
        return f"{request_line} HTTP/1.1\r\n{''.join(lines)}\r\n".encode()

    def raw(self, first_bytes):
        """A socket that has sent these bytes, and that has little room for what comes back."""
        host, port = self.address.rsplit(":", 1)
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        connection.settimeout(TIMEOUT)
        connection.connect((host, int(port)))
        connection.sendall(first_bytes)
        return connection


def read_answer(connection):
    """The next response on a raw socket."""
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return Answer(response.status, response.headers, response.read())


def server_sent_events(response):
    """Each event of an open response, as a dict of its fields, with `data` parsed."""
    event = {}
    for line in response:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        if name:
            event[name] = json.loads(value) if name == "data" else value
        else:
            yield event
            event = {}


def start_gateway(deployment, *flags):
    """Puts slipway-gateway in front of a deployment's services, and returns a client of it."""
    wiring = [
        f"--{service}={deployment.address(service)}"
        for service in ("experiment", "validator", "watcher")
    ]
    deployment.start_server("gateway", [*wiring, *flags], protocols=("http", "metrics"))
    return Rest.of(deployment)
