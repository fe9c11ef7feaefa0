"""A HyperQueue server with one worker, inside the namespaces of `isolation`."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from testbeds.processes import wait_for

_EMBEDDED = """
import signal, sys
from hyperqueue.cluster import LocalCluster, WorkerConfig
cluster = LocalCluster(sys.argv[1], WorkerConfig(cores=int(sys.argv[2])))
open(sys.argv[3], "w").close()
signal.pause()
"""


@contextlib.contextmanager
def _running(command: list[str], log_path: Path) -> Iterator[None]:
    with log_path.open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=log_path.parent)
    try:
        yield
    except Exception:
        print(f"{log_path.name} ends so:\n{log_path.read_text()[-2000:]}", file=sys.stderr)
        raise
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def embedded(directory: Path, cpus: int) -> Iterator[None]:
    """The wheel's own, which keeps its jobs only in memory. `directory` is the server's."""
    ready = directory / "ready"
    command = [sys.executable, "-c", _EMBEDDED, str(directory), str(cpus), str(ready)]
    with _running(command, directory / "server.log"):
        wait_for("HyperQueue's embedded server", ready.exists)
        yield


@contextlib.contextmanager
def journaled(program: str, directory: Path, cpus: int) -> Iterator[None]:
    """That of an `hq` program, which syncs its journal before it answers a submit."""
    hq = [program, f"--server-dir={directory}"]
    server = [*hq, "server", "start", f"--journal={directory}/journal"]
    # The embedded worker sends no overviews either.
    worker = [*hq, "worker", "start", f"--cpus={cpus}", "--overview-interval=0s"]
    worker.append(f"--work-dir={directory}/worker")

    def succeeds(*words: str) -> bool:
        return subprocess.run([*hq, *words], capture_output=True, check=False).returncode == 0

    with _running(server, directory / "server.log"):
        wait_for("HyperQueue's server", lambda: succeeds("server", "info"))
        with _running(worker, directory / "worker.log"):
            wait_for("HyperQueue's worker", lambda: succeeds("worker", "info", "1"))
            yield
