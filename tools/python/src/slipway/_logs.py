"""Reads logs as whole lines, across restarts of the server and retries of the job."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from slipway import v1
from slipway._errors import NotFoundError, warn
from slipway._phase import Phase
from slipway._transport import Limits, Transport, until
from slipway._watch import Watch, is_last

# A line with no end in sight is handed over in pieces of about this size.
_LONGEST_LINE_BYTES = 1 << 20


@dataclass(frozen=True)
class LogLine:
    """One line of a replica's output, without its line feed. `str` gives its text."""

    role: str
    index: int
    attempt: int
    time: datetime.datetime
    # As the replica wrote it.
    raw: bytes

    @property
    def text(self) -> str:
        return self.raw.decode(errors="replace")

    @property
    def replica(self) -> str:
        """Such as "worker-1"."""
        return f"{self.role.lower()}-{self.index}"

    def __str__(self) -> str:
        return self.text


class _ReplicaLog:
    """Joins the pieces of one replica's lines, and keeps its position in the request."""

    def __init__(self, position: v1.LogPosition, attempt: int) -> None:
        self._position = position
        self._attempt = attempt
        self._unfinished = bytearray()
        self._time: datetime.datetime | None = None

    def take(self, response: v1.StreamLogsResponse) -> Iterator[LogLine]:
        self._position.offset = response.offset
        if response.dropped_bytes:
            yield from self.flush()
            warn(
                f"{response.dropped_bytes} bytes are missing from the log of "
                f"{response.role.lower()}-{response.index}: "
                f"{v1.DropReason.Name(response.drop_reason)}"
            )
        for piece in response.lines:
            self._time = self._time or piece.time.ToDatetime(datetime.timezone.utc)
            self._unfinished += piece.raw or piece.text.encode()
            if not piece.partial or len(self._unfinished) >= _LONGEST_LINE_BYTES:
                yield from self.flush()

    def flush(self) -> Iterator[LogLine]:
        if self._time is not None:
            role, index = self._position.role, self._position.index
            yield LogLine(role, index, self._attempt, self._time, bytes(self._unfinished))
        self._unfinished.clear()
        self._time = None


def read_attempt(
    transport: Transport, wanted: v1.StreamLogsRequest, limits: Limits
) -> Iterator[LogLine]:
    request = v1.StreamLogsRequest()
    request.CopyFrom(wanted)
    logs: dict[tuple[str, int], _ReplicaLog] = {}
    for response in transport.stream(transport.stubs.experiments.StreamLogs, request, limits):
        # By the time the stream is resumed, the latest attempt may be another.
        request.attempt = response.attempt
        replica = (response.role, response.index)
        if replica not in logs:
            position = request.after.add(role=response.role, index=response.index)
            logs[replica] = _ReplicaLog(position, response.attempt)
        yield from logs[replica].take(response)
    for log in logs.values():
        yield from log.flush()


def follow_attempts(transport: Transport, request: v1.StreamLogsRequest) -> Iterator[LogLine]:
    """Reads the request's attempt and all later ones, until the experiment ends or is deleted."""
    _get(transport, request.id)
    try:
        while _wait_for_output(transport, request.id, request.attempt):
            yield from read_attempt(transport, request, until(None))
            request.attempt += 1
            request.ClearField("tail_lines")
    except NotFoundError:
        if _exists(transport, request.id):
            raise


def _wait_for_output(transport: Transport, experiment_id: str, attempt: int) -> bool:
    """Returns True once the attempt runs or has ended, or False if it never will."""
    status = _get(transport, experiment_id).status
    if not Phase(status.phase).is_final:
        request = v1.WatchExperimentsRequest(experiment_id=experiment_id)
        with Watch(transport, request, until(None)) as events:
            for event in events:
                if event.attempt > attempt or is_last(event):
                    break
                if event.attempt == attempt and event.phase == v1.PHASE_RUNNING:
                    return True
        status = _get(transport, experiment_id).status
    if attempt != len(status.attempts):
        return attempt < len(status.attempts)
    # An experiment can end while its target is out of reach, if its last attempt never ran. That
    # attempt then stays open, and to read its logs would be to wait.
    return status.attempts[-1].HasField("end_time") or status.attempts[-1].HasField("start_time")


def _get(transport: Transport, experiment_id: str) -> v1.Experiment:
    request = v1.GetExperimentRequest(id=experiment_id)
    return transport.call(transport.stubs.experiments.GetExperiment, request, until(None))


def _exists(transport: Transport, experiment_id: str) -> bool:
    try:
        _get(transport, experiment_id)
    except NotFoundError:
        return False
    return True
