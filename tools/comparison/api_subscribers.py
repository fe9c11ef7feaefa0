"""From a change to its events, with as many watches on the API server as `subscribers` has."""

import contextlib
import json
import os
import resource
import select
import time
from concurrent.futures import ThreadPoolExecutor

from comparison import custom_resource
from comparison.connection import Connection
from comparison.custom_resource import RUNS
from comparison.figures import percentile, report
from testbeds.kubernetes.state import State
from testbeds.processes import ClusterError

_ON_EVERYTHING = 100
_SETUP_CLIENTS = 8
_PATIENCE_SECONDS = 60


class _Subscribers:
    """Watches, each on a connection of its own.

    A delivery is timed when its first bytes reach the socket. Nothing is decrypted or parsed until
    all have, so the client neither delays a sample nor takes the cores from the server.
    """

    def __init__(self, watches: list[Connection], writer: Connection) -> None:
        self._watches = {watch.fileno(): watch for watch in watches}
        self._writer = writer
        self._poll = select.epoll()
        for descriptor in self._watches:
            self._poll.register(descriptor, select.EPOLLIN | select.EPOLLET)
        # Both count only the time from a request to its last delivery.
        self.cpu_seconds = 0.0
        self.wall_seconds = 0.0

    def time_change(self, name: str, change: int) -> list[float]:
        """Returns the milliseconds to each delivery."""
        patch = custom_resource.patch(change)
        arrivals: dict[int, float] = {}
        cpu_before = time.process_time()
        began = time.perf_counter()
        self._writer.send("PATCH", f"{RUNS}/{name}", patch)
        while len(arrivals) < 1 + _ON_EVERYTHING:
            if not (ready := self._poll.poll(_PATIENCE_SECONDS)):
                raise ClusterError(f"change {change} reached only {len(arrivals)} watches")
            now = time.perf_counter()
            for descriptor, _ in ready:
                arrivals.setdefault(descriptor, now)
        self.wall_seconds += time.perf_counter() - began
        self.cpu_seconds += time.process_time() - cpu_before

        self._writer.receive()
        for event in {self._watches[descriptor].next_event() for descriptor in arrivals}:
            custom_resource.expect_change(event, change)
        return [(arrival - began) * 1000 for arrival in arrivals.values()]


def _create(state: State, names: list[str]) -> int:
    """Returns the last resource version. The objects are as small as they can be."""
    remaining = iter(names)

    def run_client(_: int) -> int:
        version = 0
        with contextlib.closing(Connection(state)) as connection:
            for name in remaining:
                created = connection.call("POST", RUNS, custom_resource.new_object({"name": name}))
                version = int(json.loads(created)["metadata"]["resourceVersion"])
        return version

    with ThreadPoolExecutor(_SETUP_CLIENTS) as pool:
        return max(pool.map(run_client, range(_SETUP_CLIENTS)))


def _watch(state: State, names: list[str], version: int) -> list[Connection]:
    def open_watch(selector: str) -> Connection:
        connection = Connection(state)
        connection.watch(f"{RUNS}?watch=1&resourceVersion={version}&fieldSelector={selector}")
        return connection

    selectors = [f"metadata.name%3D{name}" for name in names] + [""] * _ON_EVERYTHING
    with ThreadPoolExecutor(_SETUP_CLIENTS) as pool:
        return list(pool.map(open_watch, selectors))


def measure(state: State, objects: int, changes: int) -> None:
    """The watches stay open until the process ends."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    names = [f"watched-{number}" for number in range(objects)]
    watches = _watch(state, names, _create(state, names))
    subscribers = _Subscribers(watches, Connection(state))

    warm_up = changes // 10
    timed = [subscribers.time_change(names[n % objects], n) for n in range(warm_up + changes)]
    samples = [sample for deliveries in timed[warm_up:] for sample in deliveries]
    name = f"change to event, {len(watches)} subscribers"
    report("apiserver.subscribers.p50", f"{name}, p50", percentile(samples, 0.5), "ms")
    report("apiserver.subscribers", f"{name}, p99", percentile(samples, 0.99), "ms")
    share = subscribers.cpu_seconds / subscribers.wall_seconds / len(os.sched_getaffinity(0))
    name = "the client's share of the cores meanwhile"
    report("apiserver.subscribers.client", name, share * 100, "%")
