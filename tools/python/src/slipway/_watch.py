"""Events in order, with no gap and no repeat, across restarts of the server."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from slipway import v1
from slipway._phase import FINAL_PHASES
from slipway._transport import Limits, Transport


def is_last(event: v1.Event) -> bool:
    """Whether a watch of the event's experiment ends with it."""
    return event.type == v1.EVENT_TYPE_DELETED or event.phase in FINAL_PHASES


class Watch(Iterator[v1.Event]):
    """An iterator of events. It holds from when it is made, and not from its first `next`."""

    def __init__(
        self, transport: Transport, request: v1.WatchExperimentsRequest, limits: Limits
    ) -> None:
        self._request = request
        self._events: deque[v1.Event] = deque()
        self._responses = transport.stream(
            transport.stubs.watcher.WatchExperiments, request, limits
        )
        self._receive()

    @property
    def sequence(self) -> int:
        """The `after` with which another watch would go on from here."""
        return self._events[0].sequence - 1 if self._events else self._request.after_sequence

    def close(self) -> None:
        self._responses.close()

    def __next__(self) -> v1.Event:
        while not self._events:
            if not self._receive():
                raise StopIteration
        return self._events.popleft()

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self) -> bool:
        response = next(self._responses, None)
        if response is None:
            return False
        self._events.extend(response.events)
        self._request.after_sequence = response.sequence
        if self._request.experiment_id and response.events and is_last(response.events[-1]):
            self.close()
        return True
