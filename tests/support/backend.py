"""What the backend suite needs to know of a backend."""

import dataclasses
import os


@dataclasses.dataclass(frozen=True)
class Backend:
    name: str
    # For slipwayd or slipway-submitter.
    flags: tuple = ()
    env: dict = dataclasses.field(default_factory=dict)
    # An image with busybox's commands, where jobs need one.
    image: str | None = None
    # What a Generic job of Workers alone is sent as, where Generic would bypass the backend's own
    # objects. Such a job means the same in every framework.
    workers_framework: str | None = None
    # A command that holds {mebibytes} MiB for a moment, and exits 0.
    memory_hog: str = "dd if=/dev/zero of=/dev/null bs={mebibytes}M count=1"
    # Resources that one replica can have, but not two at once.
    most_of_the_machine: str = f"cpu={len(os.sched_getaffinity(0)) * 600}m"
