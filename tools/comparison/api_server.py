"""The scenario `apiserver`: the Kubernetes API server and etcd keep a 2 KB custom resource."""

import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from comparison import arguments, isolation
from comparison.connection import Connection
from comparison.figures import percentile, report
from testbeds.kubernetes import api, credentials, daemons
from testbeds.kubernetes.state import State
from testbeds.processes import ClusterError, wait_for

_CLIENTS = 16
_OBJECT_BYTES = 2048
_GROUP = "bench.slipway.io"
_RUNS = f"/apis/{_GROUP}/v1/namespaces/default/runs"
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


def _new_object(metadata: dict[str, str]) -> bytes:
    """Its bulk is one string, which is the cheapest 2 KB for the server to check and to track."""

    def encode(text: str) -> bytes:
        kind = {"apiVersion": f"{_GROUP}/v1", "kind": "Run"}
        return json.dumps({**kind, "metadata": metadata, "spec": {"text": text}}).encode()

    return encode("x" * (_OBJECT_BYTES - len(encode(""))))


def _start(state: State) -> None:
    """The daemons run until the namespaces end."""
    state.logs.mkdir()
    state.scratch.mkdir()
    state.update(port=6443)
    credentials.create(state, state.read()["port"])
    processes = {}
    for command in (daemons.etcd(state), daemons.api_server(state)):
        path = state.logs / f"{command[0]}.log"
        with path.open("w") as log:
            processes[path] = subprocess.Popen(command, stdout=log, stderr=log)

    def is_ready() -> bool:
        for path, process in processes.items():
            if process.poll() is not None:
                raise ClusterError(f"{path.stem} exited:\n{path.read_text()[-2000:]}")
        return api.is_ready(state) and api.get(state, "/api/v1/namespaces/default") is not None

    wait_for("the API server", is_ready)


def _define_kind(state: State) -> None:
    with contextlib.closing(Connection(state)) as connection:
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        connection.call("POST", path, json.dumps(_DEFINITION).encode())
    wait_for("the custom resource", lambda: api.get(state, _RUNS))
    time.sleep(_NEW_KIND_SECONDS)


def _event_millis(state: State, count: int) -> list[float]:
    """Patches one object `count` times, and times each from its request to its event."""
    with (
        contextlib.closing(Connection(state)) as writer,
        contextlib.closing(Connection(state)) as watcher,
    ):
        created = json.loads(writer.call("POST", _RUNS, _new_object({"name": "watched"})))
        watcher.watch(f"{_RUNS}?watch=1&resourceVersion={created['metadata']['resourceVersion']}")
        samples = []
        for change in range(count):
            patch = json.dumps({"spec": {"change": change}}).encode()
            began = time.perf_counter()
            writer.send("PATCH", f"{_RUNS}/watched", patch)
            event = watcher.next_event()
            samples.append((time.perf_counter() - began) * 1000)
            writer.receive()
            if json.loads(event)["object"].get("spec", {}).get("change") != change:
                raise ClusterError(f"change {change} brought this event: {event.decode()}")
    return samples


def _create_rate(connections: list[Connection], count: int) -> float:
    body = _new_object({"generateName": "run-"})
    numbers = iter(range(count))

    def run_client(connection: Connection) -> None:
        for _ in numbers:
            connection.call("POST", _RUNS, body)

    began = time.perf_counter()
    with ThreadPoolExecutor(len(connections)) as pool:
        list(pool.map(run_client, connections))
    return count / (time.perf_counter() - began)


def _measure_events(state: State, count: int) -> None:
    warm_up = count // 10
    samples = _event_millis(state, warm_up + count)[warm_up:]
    name = "a change requested to its event received"
    report("apiserver.event.p50", f"{name}, p50 of {count}", percentile(samples, 0.5), "ms")
    report("apiserver.event", f"{name}, p99 of {count}", percentile(samples, 0.99), "ms")


def _measure_creates(state: State, count: int) -> None:
    connections = [Connection(state) for _ in range(_CLIENTS)]
    _create_rate(connections, count // 10)
    cpu_before = time.process_time()
    rate = _create_rate(connections, count)
    share = (time.process_time() - cpu_before) / (count / rate) / len(os.sched_getaffinity(0))
    report("apiserver.creates", f"durable creates of 2 KB, {_CLIENTS} clients", rate, "/s")
    report("apiserver.client", "the clients' share of the cores meanwhile", share * 100, "%")


def main() -> None:
    directory, quick = arguments.parse()
    state = State(directory)
    try:
        isolation.prepare()
        _start(state)
        _define_kind(state)
        _measure_events(state, 50 if quick else 1000)
        _measure_creates(state, 200 if quick else 4000)
    except ClusterError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
