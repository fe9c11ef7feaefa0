"""Where `tools/setup cluster` leaves the cluster's programs."""

import os
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slipway"
_CONDA = CACHE / "conda/cluster"
_DEBIAN = CACHE / "debian/cluster"
BUSYBOX = _DEBIAN / "bin/busybox"
CNI_PLUGINS = _DEBIAN / "usr/lib/cni"


def installed() -> bool:
    return BUSYBOX.exists() and (_CONDA / "bin/kubelet").exists()


def search_path() -> str:
    """A PATH with the cluster's programs first."""
    ours = [_CONDA / "bin", _DEBIAN / "usr/bin", _DEBIAN / "usr/sbin"]
    return os.pathsep.join([*map(str, ours), os.environ["PATH"], "/usr/sbin"])
