"""The objects that Slipway makes of a spec, made with no Slipway."""

import json
import subprocess
from typing import Any

from comparison.connection import Connection
from support.paths import BIN

# What `slipway render` has in place of an experiment's id.
_RENDERED_ID = "x-000000000000"
_GROUPS = {"Service": "/api/v1", "Job": "/apis/batch/v1"}
# Without it, a Job's pods would stay.
_DELETE_OPTIONS = b'{"propagationPolicy": "Background"}'


def experiment_id(number: int) -> str:
    return f"x-{number:012x}"


def collection(kind: str, namespace: str) -> str:
    return f"{_GROUPS[kind]}/namespaces/{namespace}/{kind.lower()}s"


class DirectJobs:
    """Any number of copies of one spec's Service and Jobs, each under an id of its own."""

    def __init__(self, spec: dict[str, Any]) -> None:
        command = [BIN / "slipway", "render", "-", "--backend=kubernetes", "--output=json"]
        rendered = subprocess.check_output(command, input=json.dumps(spec), text=True)
        self._objects = [
            (
                collection(each["kind"], each["metadata"]["namespace"]),
                each["metadata"]["name"],
                json.dumps(each),
            )
            for each in json.loads(rendered)["items"]
        ]

    def create(self, connection: Connection, copy_id: str) -> None:
        for path, _, body in self._objects:
            connection.call("POST", path, body.replace(_RENDERED_ID, copy_id).encode())

    def delete(self, connection: Connection, copy_id: str) -> None:
        for path, name, _ in self._objects:
            own_name = name.replace(_RENDERED_ID, copy_id)
            connection.call("DELETE", f"{path}/{own_name}", _DELETE_OPTIONS)
