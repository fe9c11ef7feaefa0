"""One server process."""

import json
import os
import signal
import subprocess
import urllib.request

from support.paths import BIN
from support.ports import reserve_port
from support.waiting import TIMEOUT, wait_until

_LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    """A program of `bin_dir`. It has the same ports at every start, until `close`."""

    def __init__(self, program, data_dir, log_path, flags, protocols, env, bin_dir=BIN):
        self.program = program
        self.bin_dir = bin_dir
        self.data_dir = data_dir
        self.log_path = log_path
        self.flags = [str(flag) for flag in flags]
        self._reservations = {protocol: reserve_port() for protocol in protocols}
        self.addresses = {
            protocol: f"127.0.0.1:{reservation.getsockname()[1]}"
            for protocol, reservation in self._reservations.items()
        }
        self.process = None
        self.after_start = lambda: None
        self._env = {**os.environ, **env}

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        """Returns once it serves."""
        assert not self.running
        argv = [self.bin_dir / self.program, "--data-dir", self.data_dir, *self.flags]
        for protocol, address in self.addresses.items():
            argv += [f"--{protocol}-listen", address]
        with open(self.log_path, "ab") as log:
            self.process = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._env
            )
        wait_until(self._is_ready, f"{self.program} to be ready")
        self.after_start()

    def stop(self):
        """Sends SIGTERM, and returns the exit code."""
        self.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not self.running, f"{self.program} to stop")
        return self.process.returncode

    def kill(self):
        """kill -9."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        """kill -9, then start."""
        self.kill()
        self.start()

    def close(self):
        """Kills it if it runs, and gives up its ports."""
        if self.running:
            self.kill()
        for reservation in self._reservations.values():
            reservation.close()

    def log(self):
        return self.log_path.read_text(errors="replace")

    def metrics(self):
        """Each sample of /metrics, keyed by its name and labels as they are written there."""
        with _LOOPBACK.open(f"http://{self.addresses['metrics']}/metrics", timeout=TIMEOUT) as page:
            lines = page.read().decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if line and not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def _is_ready(self):
        assert self.running, f"{self.program} exited with {self.process.returncode}:\n{self.log()}"
        # A server removes the file of the one before it, at any moment of its start.
        try:
            endpoints = json.loads((self.data_dir / f"{self.program}.json").read_text())
        except FileNotFoundError:
            return False
        return endpoints["pid"] == self.process.pid


def refusal(program, data_dir, *flags):
    """What a server says as it refuses to start."""
    protocols = ["grpc", "metrics", *(["http"] if program == "slipwayd" else [])]
    free_ports = [
        f"--{protocol}-listen=127.0.0.1:0"
        for protocol in protocols
        if f"--{protocol}-listen" not in flags
    ]
    argv = [BIN / program, "--data-dir", data_dir, *free_ports, *flags]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=TIMEOUT)
    assert result.returncode in (1, 2), result.stderr
    return result.stderr
