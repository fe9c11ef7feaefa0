"""Calls Submarine's routes as pysubmarine 0.8 does."""

from support.rest import Rest
from support.waiting import wait_until

# It sends no token, and a Content-Type even with no body.
HEADERS = {
    "Accept": "application/json; charset=utf-8",
    "Content-Type": "application/json",
    "User-Agent": "OpenAPI-Generator/0.8.0/python",
}


class Submarine:
    def __init__(self, deployment):
        self.client = deployment.client
        self.rest = Rest(Rest.of(deployment).address, None)

    def send(self, method, path, body=None, headers=None):
        answer = self.rest.send(method, "/api/v1" + path, body, {**HEADERS, **(headers or {})})
        assert answer.headers["Content-Type"] == "application/json; charset=utf-8"
        envelope = answer.json
        assert list(envelope) == ["status", "code", "success", "message", "result", "attributes"]
        assert (envelope["code"], envelope["attributes"]) == (answer.status, {})
        assert envelope["success"] is (answer.status == 200)
        return envelope

    def result(self, method, path, body=None, headers=None):
        envelope = self.send(method, path, body, headers)
        assert (envelope["status"], envelope["message"]) == ("OK", None)
        return envelope["result"]

    def create(self, spec):
        return self.result("POST", "/experiment", spec)["experimentId"]

    def wait(self, experiment_id, status):
        def look():
            experiment = self.result("GET", f"/experiment/{experiment_id}")
            return experiment if experiment["status"] == status else None

        return wait_until(look, status)
