"""Runs the code blocks of a page of the docs in one shell, as its reader would."""

import contextlib
import json
import os
import shutil
import signal
import subprocess

from support import markdown
from support.cli import Cli
from support.paths import BIN, CACHE, ROOT
from support.waiting import TIMEOUT, wait_until

# What the pages call a server's addresses. The tests' servers take free ports instead.
_DEFAULT_ADDRESSES = {
    "grpc": "127.0.0.1:50051",
    "http": "127.0.0.1:8080",
    "metrics": "127.0.0.1:9464",
}


def _make_checkout(checkout):
    """A copy of the examples and scripts, whose tools/build links to the programs under test."""
    shutil.copytree(ROOT / "examples", checkout / "examples")
    shutil.copytree(ROOT / "tools/packages", checkout / "tools/packages")
    for script in ("common.sh", "run", "setup"):
        shutil.copy(ROOT / "tools" / script, checkout / "tools")
    (checkout / "build").mkdir()
    build = checkout / "tools/build"
    build.write_text(f"#!/bin/sh\nln -sfn '{BIN.resolve()}' '{checkout}/build/bin'\n")
    build.chmod(0o755)


class Reader:
    """Takes a page's blocks in order. Each call names the next block by a part of its text.

    Variables and the working directory carry over from block to block. Any command that fails
    fails the test, and so does a block that `assert_finished` finds left over.
    """

    def __init__(self, page, directory):
        self.home = directory
        self.checkout = directory / "checkout"
        _make_checkout(self.checkout)
        self._blocks = markdown.blocks(ROOT / page)
        self._own_server = Cli(directory)
        self._env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(directory),
            "SLIPWAY_HOME": str(self._own_server.home),
            "XDG_CACHE_HOME": str(CACHE.parent),
        }
        self._server = None
        self._addresses = {}
        self._last_block = None
        self._output = directory / "output"
        self._shell = self._start_shell(self._output, "-euo", "pipefail", stdin=subprocess.PIPE)

    def run(self, part, timeout=TIMEOUT):
        """Runs the next block, and returns its standard output and error."""
        self._last_block = self._take(part)
        return self.run_again(timeout)

    def run_again(self, timeout=TIMEOUT):
        script, done = self.home / "block.sh", self.home / "block.done"
        script.write_text(self._with_real_addresses(self._last_block))
        done.unlink(missing_ok=True)
        start = self._output.stat().st_size

        def output():
            return self._output.read_bytes()[start:].decode()

        self._shell.stdin.write(f"source '{script}' </dev/null; : >'{done}'\n".encode())
        self._shell.stdin.flush()
        wait_until(
            lambda: done.exists() or self._shell.poll() is not None,
            lambda: f"{self._last_block}\n{output()}",
            timeout,
        )
        assert done.exists(), f"this failed:\n{self._last_block}\n{output()}"
        return output()

    def serve(self, part, data_dir):
        """Starts the next block, a slipwayd command, in a second shell and on free ports."""
        free_ports = " ".join(f"--{name}-listen 127.0.0.1:0" for name in _DEFAULT_ADDRESSES)
        log, endpoints = self.home / "slipwayd.log", data_dir / "slipwayd.json"
        self._server = self._start_shell(log, "-c", f"exec {self._take(part).strip()} {free_ports}")
        wait_until(lambda: endpoints.exists() or self._server.poll() is not None, log.read_text)
        assert endpoints.exists(), log.read_text()
        self._addresses = json.loads(endpoints.read_text())

    def leave_out(self, text):
        """Passes over the next block, which must be exactly this text."""
        assert self._take(text).strip() == text

    def assert_finished(self):
        assert not self._blocks, f"no test runs these blocks: {self._blocks}"

    def close(self):
        # SIGINT is the reader's Ctrl-C, on which `slipway run` cancels its job.
        with contextlib.closing(self._own_server):
            for process in filter(None, (self._shell, self._server)):
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGINT)
                process.communicate(timeout=TIMEOUT)

    def _take(self, part):
        assert self._blocks, f"the page has no further block, with {part!r}"
        block = self._blocks.pop(0)
        assert block.language == "sh" and part in block.text, f"{part!r} is not in {block}"
        return block.text

    def _with_real_addresses(self, text):
        for name, default in _DEFAULT_ADDRESSES.items():
            if default in text:
                assert self._addresses, f"the page has started no server at {default}"
                text = text.replace(default, self._addresses[name])
        return text

    def _start_shell(self, log_path, *arguments, stdin=subprocess.DEVNULL):
        with open(log_path, "ab") as log:
            return subprocess.Popen(
                ["bash", *arguments],
                cwd=self.checkout,
                env=self._env,
                stdin=stdin,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
