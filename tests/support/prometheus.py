"""Debian's Prometheus and promtool, which `tools/setup deploy` unpacks."""

import json
import os
import re
import signal
import subprocess

import pytest

from support.paths import CACHE, ROOT
from support.waiting import wait_until

ALERTS = ROOT / "deploy/prometheus/alerts.yaml"


def _program(name):
    path = CACHE / "debian/deploy/usr/bin" / name
    if not path.exists():
        pytest.skip(f"{path} is missing: run `tools/setup deploy`")
    return path


def promtool(*arguments, stdin=None):
    command = [_program("promtool"), *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Prometheus:
    """A server with Slipway's rules. `prefix` is a command that runs another somewhere else."""

    def __init__(self, directory, scrape_configs, prefix=()):
        self._prefix = prefix
        config = directory / "prometheus.json"
        intervals = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        settings = {"global": intervals, "rule_files": [str(ALERTS)]}
        config.write_text(json.dumps(settings | {"scrape_configs": scrape_configs}))
        log = directory / "prometheus.log"
        flags = [f"--config.file={config}", f"--storage.tsdb.path={directory / 'tsdb'}"]
        with log.open("w") as output:
            command = [*prefix, _program("prometheus"), *flags, "--web.listen-address=127.0.0.1:0"]
            self._process = subprocess.Popen(command, stdout=output, stderr=output, process_group=0)
        wait_until(lambda: "Server is ready" in log.read_text(), log.read_text)
        [self._address] = re.findall(r'"Listening on" address=(\S+)', log.read_text())

    def get(self, path, **parameters):
        """The `data` of /api/v1/PATH."""
        command = [*self._prefix, "curl", "--silent", "--noproxy", "*", "--get"]
        for name, value in parameters.items():
            command += ["--data-urlencode", f"{name}={value}"]
        output = subprocess.check_output([*command, f"http://{self._address}/api/v1/{path}"])
        answer = json.loads(output)
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def query(self, expression):
        return self.get("query", query=expression)["result"]

    def wait_for_jobs(self, targets):
        """Waits until each job has so many targets that are up."""

        def up():
            counts = self.query("sum by (job) (up)")
            return {each["metric"]["job"]: int(each["value"][1]) for each in counts}

        wait_until(lambda: up() == targets, lambda: f"{targets}: {self.get('targets')}")

    def close(self):
        # A prefix may not pass signals on.
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
