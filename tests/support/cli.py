"""The `slipway` command, run as a user would: in a directory and a data directory of their own."""

import contextlib
import json
import os
import subprocess

from support.paths import BIN
from support.waiting import TIMEOUT, wait_until


def until_file(name):
    """A piece of a job's command, which waits until the test makes this file."""
    return f"until [ -e {name} ]; do sleep 0.05; done"


class Background:
    """A command that is still running. Its standard output and error go to one file."""

    def __init__(self, process, path):
        self.process = process
        self._path = path

    @property
    def output(self):
        return self._path.read_text(errors="replace")

    def wait_for(self, text):
        wait_until(lambda: text in self.output, lambda: f"{text!r} in:\n{self.output}")

    def finish(self):
        return self.process.wait(TIMEOUT)


class Cli:
    """With no server named in `env`, it uses a server of its own, which `close` stops."""

    def __init__(self, directory):
        self.directory = directory
        self.bin_dir = BIN
        self.home = directory / "home"
        self.env = {key: value for key, value in os.environ.items() if "SLIPWAY" not in key}
        self.env["SLIPWAY_HOME"] = str(self.home)
        self._processes = []

    def use(self, deployment):
        self.env["SLIPWAY_SERVER"] = deployment.address()
        self.env["SLIPWAY_WATCHER"] = deployment.address("watcher")
        self.env["SLIPWAY_TOKEN"] = deployment.token

    def write(self, *specs, name="job.yaml"):
        """Writes a file with a document for each dict, and returns its name."""
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n---\n".join(json.dumps(spec, indent=1) for spec in specs))
        return name

    def __call__(self, *words, code=0, text=True, **options):
        """Runs a command to its end, and checks its exit code unless `code` is None."""
        result = subprocess.run(
            [self.bin_dir / "slipway", *words],
            cwd=self.directory,
            env=self.env,
            capture_output=True,
            text=text,
            timeout=TIMEOUT,
            check=False,
            **options,
        )
        assert code in (None, result.returncode), result
        return result

    def json(self, *words, **options):
        return json.loads(self(*words, "-o", "json", **options).stdout)

    def submit(self, spec, *flags):
        return self("submit", self.write(spec), *flags).stdout.strip()

    def phase(self, experiment_id):
        return self.json("get", experiment_id)["status"]["phase"]

    def spawn(self, *words, **options):
        process = subprocess.Popen(
            [self.bin_dir / "slipway", *words], cwd=self.directory, env=self.env, **options
        )
        self._processes.append(process)
        return process

    def start(self, *words):
        path = self.directory / f"output-{len(self._processes)}"
        with open(path, "wb") as file:
            process = self.spawn(*words, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        return Background(process, path)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        if not (self.home / "slipwayd.json").exists():
            return
        for name in ("SLIPWAY_SERVER", "SLIPWAY_WATCHER", "SLIPWAY_TOKEN"):
            self.env.pop(name, None)
        with contextlib.ExitStack() as stack:
            stack.callback(self, "server", "stop")
            if ids := [each["id"] for each in self.json("list", "--all")["experiments"]]:
                # It reports those that have ended, and cancels the rest.
                self("cancel", *ids, code=None)
