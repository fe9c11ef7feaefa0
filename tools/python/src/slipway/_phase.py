"""The steps of an experiment's lifecycle."""

import enum

from slipway import v1
from slipway._errors import InvalidArgumentError

FINAL_PHASES = (v1.PHASE_SUCCEEDED, v1.PHASE_FAILED, v1.PHASE_CANCELLED)


class Phase(enum.IntEnum):
    """Each member equals its `v1.PHASE_*`."""

    UNSPECIFIED = v1.PHASE_UNSPECIFIED
    PENDING = v1.PHASE_PENDING
    RUNNING = v1.PHASE_RUNNING
    RESTARTING = v1.PHASE_RESTARTING
    SUCCEEDED = v1.PHASE_SUCCEEDED
    FAILED = v1.PHASE_FAILED
    CANCELLED = v1.PHASE_CANCELLED

    @property
    def is_final(self) -> bool:
        return self.value in FINAL_PHASES

    def __str__(self) -> str:
        return self.name.capitalize()

    def __format__(self, format_spec: str) -> str:
        return format(str(self), format_spec)


def phase_field(phase: Phase | str | None) -> v1.Phase.ValueType:
    """The value of a request's field `phase`."""
    if isinstance(phase, str):
        name = phase.upper().removeprefix("PHASE_")
        if name not in Phase.__members__:
            known = ", ".join(each.name.lower() for each in Phase if each)
            raise InvalidArgumentError(f'phase: "{phase}" is no phase; write one of {known}')
        phase = Phase[name]
    return v1.Phase.ValueType(phase or Phase.UNSPECIFIED)
