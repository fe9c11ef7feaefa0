"""Starting, finding and waiting for the processes of a test bed."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


class ClusterError(Exception):
    """A failure whose message is all that the user needs."""


def children_of(pid: int) -> list[int]:
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def module_command(module: str, *arguments: object) -> list[str]:
    """Runs a module below `testbeds`, from any working directory."""
    start = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r}); "
        f"from testbeds.{module} import main; main()"
    )
    return [sys.executable, "-c", start, *map(str, arguments)]


def run(*command: str | os.PathLike[str], stdin: bytes = b"") -> None:
    """Runs a command, which is heard only if it fails."""
    result = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if result.returncode != 0:
        output = (result.stdout + result.stderr).decode(errors="replace")
        raise ClusterError(f"{' '.join(map(str, command))} failed:\n{output}")


def wait_for(what: str, condition: Callable[[], object], seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise ClusterError(f"gave up waiting for {what} after {seconds:g} s")
        time.sleep(0.1)
