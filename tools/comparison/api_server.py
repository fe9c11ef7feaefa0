"""The scenario `apiserver`: the Kubernetes API server and etcd keep a 2 KB custom resource."""

import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from comparison import api_subscribers, arguments, custom_resource, isolation
from comparison.connection import Connection
from comparison.custom_resource import RUNS
from comparison.figures import percentile, report
from testbeds.kubernetes import api, credentials, daemons
from testbeds.kubernetes.state import State
from testbeds.processes import ClusterError, wait_for

_CLIENTS = 16
_OBJECT_BYTES = 2048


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


def _event_millis(state: State, count: int) -> list[float]:
    """Patches one object `count` times, and times each from its request to its event."""
    with (
        contextlib.closing(Connection(state)) as writer,
        contextlib.closing(Connection(state)) as watcher,
    ):
        body = custom_resource.new_object({"name": "watched"}, _OBJECT_BYTES)
        created = json.loads(writer.call("POST", RUNS, body))
        watcher.watch(f"{RUNS}?watch=1&resourceVersion={created['metadata']['resourceVersion']}")
        samples = []
        for change in range(count):
            patch = custom_resource.patch(change)
            began = time.perf_counter()
            writer.send("PATCH", f"{RUNS}/watched", patch)
            event = watcher.next_event()
            samples.append((time.perf_counter() - began) * 1000)
            writer.receive()
            custom_resource.expect_change(event, change)
    return samples


def _create_rate(connections: list[Connection], count: int) -> float:
    body = custom_resource.new_object({"generateName": "run-"}, _OBJECT_BYTES)
    numbers = iter(range(count))

    def run_client(connection: Connection) -> None:
        for _ in numbers:
            connection.call("POST", RUNS, body)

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
    given = arguments.parse()
    state = State(given.directory)
    try:
        isolation.prepare()
        _start(state)
        custom_resource.define(state)
        _measure_events(state, 50 if given.quick else 1000)
        _measure_creates(state, 200 if given.quick else 4000)
        api_subscribers.measure(state, *((500, 150) if given.quick else (10_000, 3000)))
    except ClusterError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
