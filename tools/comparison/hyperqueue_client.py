"""Runs `true` through HyperQueue's Python client, and learns of each end as soon as it can."""

import contextlib
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from hyperqueue import Client, Job

_PATIENCE_SECONDS = 120


class _AnsweredError(Exception):
    """Leaves the client's own wait, which would sleep for a second before it asks again."""


class Submitter:
    """One connection. The client holds the GIL while it calls, so a process should have one."""

    def __init__(self, directory: Path, poll_seconds: float) -> None:
        self._client = Client(directory)
        self._directory = directory
        self._poll_seconds = poll_seconds

    def run(self, jobs: int, at_once: int = 1, tasks: int = 1) -> None:
        """Acts as `at_once` clients, each of which submits a job when its last has finished."""
        unfinished: set[int] = set()
        while jobs or unfinished:
            while jobs and len(unfinished) < at_once:
                unfinished.add(self._submit(tasks))
                jobs -= 1
            unfinished -= self._wait_for_any(unfinished)

    def _submit(self, tasks: int) -> int:
        job = Job(default_workdir=self._directory)
        for _ in range(tasks):
            job.program(["true"])
        return int(self._client.submit(job).id)

    def _wait_for_any(self, job_ids: Collection[int]) -> set[int]:
        finished: set[int] = set()

        def take(statuses: Mapping[int, Mapping[str, int]]) -> None:
            for job_id, status in statuses.items():
                if status["finished"] == status["total"]:
                    finished.add(job_id)
                elif status["completed"]:
                    raise RuntimeError(f"HyperQueue's job {job_id} ended so: {status}")
            raise _AnsweredError

        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not finished:
            if time.monotonic() > deadline:
                raise TimeoutError(f"HyperQueue finished no job in {_PATIENCE_SECONDS} s")
            time.sleep(self._poll_seconds)
            with contextlib.suppress(_AnsweredError):
                self._client.connection.wait_for_jobs(list(job_ids), take)
        return finished
