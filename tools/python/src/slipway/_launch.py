"""What a job on the local backend inherits from its caller."""

import os
import re
import resource
from pathlib import Path

from slipway import v1
from slipway._errors import InvalidArgumentError
from slipway._settings import StrPath, is_loopback

# By the names of prlimit(1). The module `resource` lacks Linux's RLIMIT_LOCKS, which is 10.
_LIMITS = {"locks": 10} | {
    name: getattr(resource, f"RLIMIT_{name.upper()}")
    for name in (
        *("as", "core", "cpu", "data", "fsize", "memlock", "msgqueue", "nice", "nofile"),
        *("nproc", "rss", "rtprio", "rttime", "sigpending", "stack"),
    )
    if hasattr(resource, f"RLIMIT_{name.upper()}")
}


def launch_context(server: str, usual: Path, chosen: StrPath | None) -> v1.LaunchContext:
    """`server` is empty for the user's own.

    Only that one is trusted with their environment, which holds their secrets. Only a server on
    this machine can use the `usual` directory.
    """
    directory = os.fspath(chosen or "")
    if not server or is_loopback(server):
        directory = str(Path(directory).absolute() if directory else usual)
    try:
        context = v1.LaunchContext(working_directory=directory)
    except ValueError:
        raise InvalidArgumentError(
            f"directory: a job cannot run in {directory!r}, as the name is not UTF-8"
        ) from None
    if server:
        context.working_directory_optional = bool(directory) and not chosen
        return context
    environment = {**os.environb, b"PWD": os.fsencode(directory)}
    for name in (b"SLIPWAY_TOKEN", b"SLIPWAY_WEBHOOK_SECRET"):
        environment.pop(name, None)
    context.environment.extend(name + b"=" + value for name, value in environment.items())
    context.process.CopyFrom(_process_settings())
    return context


def _process_settings() -> v1.ProcessSettings:
    settings = v1.ProcessSettings(
        niceness=os.getpriority(os.PRIO_PROCESS, 0), cpus=sorted(os.sched_getaffinity(0))
    )
    # os.umask tells the mask only by changing it, which would race with other threads.
    if umask := re.search(rb"\nUmask:\t([0-7]+)", Path("/proc/self/status").read_bytes()):
        settings.umask = int(umask[1], 8)
    for name, number in _LIMITS.items():
        soft, hard = (
            None if value == resource.RLIM_INFINITY else value % 2**64
            for value in resource.getrlimit(number)
        )
        settings.limits[name].CopyFrom(v1.ResourceLimit(soft=soft, hard=hard))
    return settings
