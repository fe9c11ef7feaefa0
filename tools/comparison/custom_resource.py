"""The custom resource that stands for an experiment in the scenario `apiserver`."""

import contextlib
import json
import time

from comparison.connection import Connection
from testbeds.kubernetes import api
from testbeds.kubernetes.state import State
from testbeds.processes import ClusterError, wait_for

_GROUP = "bench.slipway.io"
RUNS = f"/apis/{_GROUP}/v1/namespaces/default/runs"

# For this long after a kind is established, the API server holds each create of it for 2 s.
_NEW_KIND_SECONDS = 5

_SPEC_SCHEMA = {
    "type": "object",
    "properties": {"text": {"type": "string"}, "change": {"type": "integer"}},
}
_SCHEMA = {"openAPIV3Schema": {"type": "object", "properties": {"spec": _SPEC_SCHEMA}}}
_DEFINITION = {
    "metadata": {"name": f"runs.{_GROUP}"},
    "spec": {
        "group": _GROUP,
        "scope": "Namespaced",
        "names": {"plural": "runs", "kind": "Run"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": _SCHEMA}],
    },
}


def define(state: State) -> None:
    with contextlib.closing(Connection(state)) as connection:
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        connection.call("POST", path, json.dumps(_DEFINITION).encode())
    wait_for("the custom resource", lambda: api.get(state, RUNS))
    time.sleep(_NEW_KIND_SECONDS)


def new_object(metadata: dict[str, str], padded_bytes: int = 0) -> bytes:
    """The padding is one string, which is the cheapest for the server to check and to track."""

    def encode(text: str) -> bytes:
        kind = {"apiVersion": f"{_GROUP}/v1", "kind": "Run"}
        return json.dumps({**kind, "metadata": metadata, "spec": {"text": text}}).encode()

    return encode("x" * (padded_bytes - len(encode(""))))


def patch(change: int) -> bytes:
    return json.dumps({"spec": {"change": change}}).encode()


def expect_change(event: bytes, change: int) -> None:
    """Raises unless the event is that of `patch(change)`."""
    if json.loads(event)["object"].get("spec", {}).get("change") != change:
        raise ClusterError(f"change {change} brought this event: {event.decode()}")
