"""What the directory of every kind of cluster holds."""

import fcntl
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class ClusterDirectory:
    """Paths within a cluster's directory, and what its record says."""

    root: Path

    @property
    def record(self) -> Path:
        return self.root / "cluster.json"

    @property
    def lock(self) -> Path:
        """Locked by the keeper for as long as it lives."""
        return self.root / "lock"

    @property
    def ready(self) -> Path:
        return self.root / "ready"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def scratch(self) -> Path:
        """Configuration and bulky data, removed when the cluster ends."""
        return self.root / "scratch"

    def read(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self.record.read_text())
        return values

    def update(self, **values: object) -> None:
        known = self.read() if self.record.exists() else {}
        draft = self.record.with_suffix(".new")
        draft.write_text(json.dumps(known | values))
        draft.replace(self.record)

    def is_up(self) -> bool:
        """True while the keeper lives, so that the recorded pids are ours."""
        if not self.lock.exists():
            return False
        with self.lock.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False
