"""A receiver of webhooks on loopback."""

import base64
import contextlib
import hmac
import http.server
import json
import threading
from dataclasses import dataclass

from support.waiting import wait_until


@dataclass
class Delivery:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def is_signed_with(self, secret):
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode()
        key = base64.b64decode(secret.removeprefix("whsec_"))
        signature = base64.b64encode(hmac.digest(key, signed + self.body, "sha256")).decode()
        return self.headers["webhook-signature"] == f"v1,{signature}"


class Receiver:
    """`answer` gives each delivery its status. `tries` has all, and `taken` those with a 2xx."""

    def __init__(self):
        self.answer = lambda delivery: 204
        self.tries = []
        self.taken = []
        self.closing = threading.Event()
        receiver = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                delivery = Delivery(self.path, dict(self.headers), body)
                receiver.tries.append(delivery)
                status = receiver.answer(delivery)
                if status < 300:
                    receiver.taken.append(delivery)
                with contextlib.suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("Location", "/elsewhere")
                    self.end_headers()

            def log_message(self, *_):
                pass

        class Server(http.server.ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Server(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}/hook"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def hang(self):
        """From now on it answers nothing, until it is closed."""
        self.answer = lambda delivery: self.closing.wait() and 500

    def types(self, experiment_id):
        """The types of one experiment's events, in the order of their first arrival."""
        bodies = {each.headers["webhook-id"]: each.json for each in list(self.taken)}
        return [
            body["type"].removeprefix("experiment.")
            for body in bodies.values()
            if body["data"]["experimentId"] == experiment_id
        ]

    def wait_for(self, experiment_id, last_type):
        wait_until(
            lambda: last_type in self.types(experiment_id), lambda: f"{last_type}: {self.tries}"
        )
        return self.types(experiment_id)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
