"""The scenario `hyperqueue`: HyperQueue runs `true`, with no journal and with one.

The wheel holds no `hq` program, and only that program keeps a journal. SLIPWAY_HQ may name one.
"""

import contextlib
import functools
import itertools
import multiprocessing
import os
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from comparison import arguments, hyperqueue_servers, isolation
from comparison.figures import percentile, report
from comparison.hyperqueue_client import Submitter

# Takes the server's directory and the worker's CPUs.
StartServer = Callable[[Path, int], contextlib.AbstractContextManager[None]]

# As many as Slipway's scenario `jobs` has.
_SLIPWAYS_CLIENTS = 16
_CLIENTS = (_SLIPWAYS_CLIENTS, 64, 256)
_CPUS_A_CORE = (1, 8, 64)
# The clients share so many processes, each with a connection.
_PROCESSES = 4
# The scheduler runs at most every 20 ms, so a faster poll would only take CPU from it.
_POLL_SECONDS = 0.005
_LATENCY_POLL_SECONDS = 0.0005


@dataclass(frozen=True)
class _Subject:
    """One of the two servers. `key` and `name` begin those of its figures."""

    key: str
    name: str
    start: StartServer
    directory: Path

    @contextlib.contextmanager
    def fresh_server(self, cpus: int) -> Iterator[Path]:
        directory = Path(tempfile.mkdtemp(dir=self.directory))
        with self.start(directory, cpus):
            yield directory

    def report(self, part: str, name: str, value: float, unit: str) -> None:
        report(f"{self.key}.{part}", f"{self.name}: {name}", value, unit)


def _run_clients(directory: Path, jobs: int, clients: int, tasks: int) -> tuple[float, float]:
    """Returns when they began and when they ended."""
    submitter = Submitter(directory, _POLL_SECONDS)
    began = time.monotonic()
    submitter.run(jobs, clients, tasks)
    return began, time.monotonic()


def _latency_millis(directory: Path, count: int) -> list[float]:
    submitter = Submitter(directory, _LATENCY_POLL_SECONDS)
    samples = []
    for _ in range(count):
        began = time.perf_counter()
        submitter.run(1)
        samples.append((time.perf_counter() - began) * 1000)
    return samples


def _pool() -> ProcessPoolExecutor:
    """This process never connects, so its children inherit no runtime of the client's."""
    return ProcessPoolExecutor(_PROCESSES, multiprocessing.get_context("fork"))


def _job_rate(subject: _Subject, jobs: int, clients: int, cpus: int) -> float:
    with subject.fresh_server(cpus) as directory, _pool() as pool:
        share = (directory, jobs // _PROCESSES, clients // _PROCESSES, 1)
        futures = [pool.submit(_run_clients, *share) for _ in range(_PROCESSES)]
        starts, ends = zip(*(future.result() for future in futures), strict=True)
    return float(jobs / (max(ends) - min(starts)))


def _task_rate(subject: _Subject, tasks: int, cpus: int) -> float:
    with subject.fresh_server(cpus) as directory, _pool() as pool:
        began, ended = pool.submit(_run_clients, directory, 1, 1, tasks).result()
    return tasks / (ended - began)


def _measure(subject: _Subject, quick: bool) -> None:
    cores = len(os.sched_getaffinity(0))
    count = 25 if quick else 500
    with subject.fresh_server(cores) as directory, _pool() as pool:
        samples = pool.submit(_latency_millis, directory, count).result()
    name = f"submit to finished, back to back, p50 of {count}"
    subject.report("latency", name, percentile(samples, 0.5), "ms")

    jobs = 100 if quick else 2000
    cpu_counts = [cores * each for each in _CPUS_A_CORE]
    rates = {
        (clients, cpus): _job_rate(subject, jobs, clients, cpus)
        for clients, cpus in itertools.product(_CLIENTS, cpu_counts)
    }
    clients, cpus = max(rates, key=rates.__getitem__)
    name = f"jobs run, at its best: {clients} clients, {cpus} CPUs"
    subject.report("jobs", name, rates[clients, cpus], "/s")
    rate, cpus = max((rates[_SLIPWAYS_CLIENTS, each], each) for each in cpu_counts)
    subject.report("jobs.alike", f"jobs run, {_SLIPWAYS_CLIENTS} clients, {cpus} CPUs", rate, "/s")

    rate, cpus = max((_task_rate(subject, jobs, each), each) for each in cpu_counts)
    subject.report("tasks", f"tasks run as one job of {jobs}, {cpus} CPUs", rate, "/s")


def main() -> None:
    given = arguments.parse()
    isolation.prepare()
    # Workers and clients reach the server by its host's name.
    socket.sethostname("localhost")
    embedded = hyperqueue_servers.embedded
    _measure(_Subject("hyperqueue", "no journal", embedded, given.directory), given.quick)
    if program := os.environ.get("SLIPWAY_HQ"):
        journaled = functools.partial(hyperqueue_servers.journaled, os.path.abspath(program))
        _measure(_Subject("hyperqueue.journal", "journal", journaled, given.directory), given.quick)
    else:
        print(
            "tools/bench: *** LEFT OUT: HyperQueue with a journal: set SLIPWAY_HQ to the path of "
            "an `hq` program of the version in tools/packages/hyperqueue.pip ***",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
