"""A submitted job, and what can be done with it."""

from __future__ import annotations

import io
import math
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from slipway import _logs, _outputs, v1
from slipway._errors import (
    DeadlineExceededError,
    InvalidArgumentError,
    UnavailableError,
    show_warnings,
    warn,
)
from slipway._phase import Phase
from slipway._settings import StrPath
from slipway._specs import to_overrides
from slipway._transport import ONCE, USUAL, Limits, Transport, until
from slipway._watch import Watch


class Experiment:
    """Its attributes are as of the last answer about it, which `refresh` and `wait` renew."""

    def __init__(self, transport: Transport, proto: v1.Experiment, *, whole: bool = True) -> None:
        self._transport = transport
        self._service = transport.stubs.experiments
        self._proto = proto
        # A large batch is answered with only a part of each experiment.
        self._whole = whole

    @property
    def proto(self) -> v1.Experiment:
        """The API's own message, with the spec, the status and every attempt."""
        if not self._whole:
            self.refresh()
        return self._proto

    @property
    def id(self) -> str:
        return self._proto.id

    @property
    def name(self) -> str:
        return self.proto.spec.meta.name

    @property
    def phase(self) -> Phase:
        return Phase(self._proto.status.phase)

    @property
    def message(self) -> str:
        """For people: what it waits for, or what ended it."""
        return self.proto.status.message

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.proto.spec.meta.labels)

    @property
    def annotations(self) -> dict[str, str]:
        return dict(self.proto.spec.meta.annotations)

    @property
    def latest(self) -> dict[str, float]:
        """From `Client.list`: the last value of each metric that was asked for, if it has one."""
        return dict(self._proto.status.metrics)

    def __repr__(self) -> str:
        return f"<Experiment {self.id} {self._proto.spec.meta.name!r}: {self.phase}>"

    def refresh(self) -> Experiment:
        return self._fetch(USUAL)

    def wait(self, timeout: float | None = None) -> Experiment:
        """Returns once it has ended, in whichever phase. The job outlives a timeout."""
        limits = until(timeout)
        try:
            if not self._fetch(limits).phase.is_final:
                request = v1.WatchExperimentsRequest(experiment_id=self.id)
                with Watch(self._transport, request, limits) as events:
                    for event in events:
                        if event.sequence > self._proto.status.sequence:
                            self._proto.status.phase = event.phase
                            self._proto.status.message = event.message
                self._fetch(limits)
        except DeadlineExceededError:
            if timeout is None:
                raise
            status = self._proto.status
            standing = f"{self.phase}: {status.message}" if status.message else self.phase
            raise DeadlineExceededError(
                f"timed out after {timeout:g} s; {self.id} is {standing}"
            ) from None
        return self

    def watch(self, *, after: int | None = None, timeout: float | None = None) -> Watch:
        """Its events from the first, or after the sequence `after`, until it ends."""
        request = v1.WatchExperimentsRequest(experiment_id=self.id, after_sequence=after)
        return Watch(self._transport, request, until(timeout))

    def logs(
        self,
        *,
        follow: bool = False,
        role: str = "",
        index: int | None = None,
        attempt: int | None = None,
        tail: int | None = None,
    ) -> Iterator[_logs.LogLine]:
        """The lines of the latest attempt, or of `attempt`.

        With `follow` and no `attempt`, it starts at the latest attempt that this object knows of,
        and goes on through retries until the experiment ends.
        """
        if attempt is not None and attempt < 1:
            raise InvalidArgumentError("attempt: attempts count from 1")
        request = v1.StreamLogsRequest(
            id=self.id, role=role, index=index, attempt=attempt or 0, follow=follow, tail_lines=tail
        )
        if follow and attempt is None:
            request.attempt = max(len(self._proto.status.attempts), 1)
            return _logs.follow_attempts(self._transport, request)
        return _logs.read_attempt(self._transport, request, until(None) if follow else USUAL)

    def metrics(self, *, latest_only: bool = False) -> dict[str, list[tuple[float, float]]]:
        """The name of each training curve, and its (step, value) points so far."""
        request = v1.GetMetricsRequest(id=self.id, latest_only=latest_only)
        metrics = self._transport.call(self._transport.stubs.metrics.GetMetrics, request)
        for warning in metrics.warnings:
            warn(f"metrics: {warning}")
        return {
            series.name: list(zip(series.steps, series.values, strict=True))
            for series in metrics.series
        }

    def resources(self) -> list[v1.ReplicaUse]:
        """What each running replica uses now. An ended one has its `use` in `proto`."""
        method = self._transport.stubs.inspection.GetResourceUse
        return list(self._transport.call(method, v1.GetResourceUseRequest(id=self.id)).replicas)

    def stacks(self) -> v1.StackReport:
        """The Python stacks of its running replicas, with equal ones folded."""
        method = self._transport.stubs.inspection.GetStacks
        return self._transport.call(method, v1.GetStacksRequest(id=self.id))

    def exec(
        self,
        command: Sequence[str],
        *,
        replica: str = "",
        input: bytes = b"",
        timeout: float | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs a program, with no shell, in a replica such as "worker-1". It is tried only once."""
        if isinstance(command, str) or not command:
            raise InvalidArgumentError('command: give a list of words, such as ["ls", "-l"]')
        request = v1.RunCommandRequest(id=self.id, replica=replica, command=command, input=input)
        limits = Limits(0, math.inf if timeout is None else time.monotonic() + timeout)
        method = self._transport.stubs.inspection.RunCommand
        pieces = list(self._transport.stream(method, request, limits))
        if not pieces or not pieces[-1].HasField("exit_code"):
            raise UnavailableError("the command's exit code did not arrive")
        return subprocess.CompletedProcess(
            list(command),
            pieces[-1].exit_code,
            b"".join(piece.output for piece in pieces),
            b"".join(piece.error_output for piece in pieces),
        )

    def outputs(self) -> list[v1.Output]:
        """The files of its job directory, in order of path."""
        return _outputs.list_outputs(self._transport, self.id)

    def read_output(self, path: str) -> bytes:
        contents = io.BytesIO()
        _outputs.copy_output(self._transport, self.id, path, contents)
        return contents.getvalue()

    def download(self, directory: StrPath, *paths: str) -> list[Path]:
        """Saves these files and folders of its job directory, or all, and returns the files."""
        return _outputs.download_outputs(self._transport, self.id, Path(directory), paths)

    def cancel(self, reason: str = "") -> Experiment:
        """Asks it to stop. `wait` returns once its replicas are gone."""
        request = v1.CancelExperimentRequest(id=self.id, reason=reason)
        return self._keep(self._transport.call(self._service.CancelExperiment, request))

    def delete(self) -> None:
        """Stops it, and removes its record and logs."""
        request = v1.DeleteExperimentRequest(id=self.id)
        self._keep(self._transport.call(self._service.DeleteExperiment, request))

    def update(
        self,
        overrides: Mapping[str, Any] | None = None,
        *,
        labels: Mapping[str, str | None] | None = None,
        annotations: Mapping[str, str | None] | None = None,
        etag: str = "",
    ) -> Experiment:
        """Changes these fields and keys, and removes those that are None.

        It is tried only once, because a repeat could undo someone else's update.
        """
        request = v1.UpdateExperimentRequest(
            id=self.id, overrides=to_overrides(overrides, labels, annotations), etag=etag
        )
        updated = self._transport.call(self._service.UpdateExperiment, request, ONCE)
        if overrides:
            show_warnings([updated])
        return self._keep(updated)

    def clone(
        self, overrides: Mapping[str, Any] | None = None, *, name: str = "", request_id: str = ""
    ) -> Experiment:
        """Submits its spec again, with the directory and the environment that it had."""
        request = v1.CloneExperimentRequest(
            id=self.id,
            name=name,
            overrides=to_overrides(overrides),
            request_id=request_id or uuid.uuid4().hex,
        )
        clone = self._transport.call(self._service.CloneExperiment, request)
        show_warnings([clone])
        return Experiment(self._transport, clone)

    def resume(
        self, overrides: Mapping[str, Any] | None = None, *, request_id: str = ""
    ) -> Experiment:
        """Continues it, once it has ended, as a new experiment with its job directory and code."""
        request = v1.ResumeExperimentRequest(
            id=self.id, overrides=to_overrides(overrides), request_id=request_id or uuid.uuid4().hex
        )
        resumed = self._transport.call(self._service.ResumeExperiment, request)
        show_warnings([resumed])
        return Experiment(self._transport, resumed)

    def _fetch(self, limits: Limits) -> Experiment:
        request = v1.GetExperimentRequest(id=self.id)
        return self._keep(self._transport.call(self._service.GetExperiment, request, limits))

    def _keep(self, proto: v1.Experiment) -> Experiment:
        self._proto, self._whole = proto, True
        return self
