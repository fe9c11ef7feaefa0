"""A search over a spec's variables."""

from __future__ import annotations

from slipway import v1
from slipway._errors import DeadlineExceededError
from slipway._phase import Phase
from slipway._transport import ONCE, USUAL, Limits, Transport, until

# In seconds.
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 2.0


class Sweep:
    """Its attributes are as of the last answer about it, which `refresh` and `wait` renew."""

    def __init__(self, transport: Transport, proto: v1.Sweep) -> None:
        self._transport = transport
        self._service = transport.stubs.sweeps
        self.proto = proto

    @property
    def id(self) -> str:
        return self.proto.id

    @property
    def name(self) -> str:
        return self.proto.name

    @property
    def phase(self) -> Phase:
        return Phase(self.proto.status.phase)

    @property
    def message(self) -> str:
        """For people: what it waits for, or how it ended."""
        return self.proto.status.message

    @property
    def best(self) -> v1.Trial | None:
        """Of the trials that have succeeded."""
        return self.proto.status.best if self.proto.status.HasField("best") else None

    def __repr__(self) -> str:
        return f"<Sweep {self.id} {self.name!r}: {self.phase}>"

    def refresh(self) -> Sweep:
        return self._fetch(USUAL)

    def wait(self, timeout: float | None = None) -> Sweep:
        """Returns once it has ended, in whichever phase. The sweep outlives a timeout."""
        limits, pause = until(timeout), _FIRST_PAUSE
        while not self._fetch(limits).phase.is_final:
            if limits.remaining() <= 0:
                raise DeadlineExceededError(f"timed out after {timeout:g} s; {self.id} goes on")
            self._transport.router.closed.wait(min(pause, limits.remaining()))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
        return self

    def trials(self) -> list[v1.Trial]:
        """Those that have been created, in order of number."""
        request = v1.ListTrialsRequest(id=self.id)
        pages = self._transport.pages(self._service.ListTrials, request)
        return [trial for page in pages for trial in page.trials]

    def cancel(self) -> Sweep:
        """Asks it and its trials to stop. `wait` returns once they have."""
        request = v1.CancelSweepRequest(id=self.id)
        self.proto = self._transport.call(self._service.CancelSweep, request)
        return self

    def delete(self) -> None:
        """Removes it, once it has ended. Its experiments stay."""
        self._transport.call(self._service.DeleteSweep, v1.DeleteSweepRequest(id=self.id), ONCE)

    def _fetch(self, limits: Limits) -> Sweep:
        request = v1.GetSweepRequest(id=self.id)
        self.proto = self._transport.call(self._service.GetSweep, request, limits)
        return self
