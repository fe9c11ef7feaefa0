"""A real Slurm, from tools/test-slurm."""

import os
import subprocess

from support.paths import ROOT
from support.waiting import TIMEOUT, wait_until

# A site's are 2 s and 30 s.
FLAGS = ("--backend", "slurm", "--slurm-poll-interval", "200ms")
# Replicas that ask for this take a node each.
WHOLE_NODE = "gpu=2"

_TOOL = ROOT / "tools" / "test-slurm"


def why_no_slurm():
    """Empty if a cluster can start on this machine."""
    return subprocess.run([_TOOL, "check"], capture_output=True, text=True).stderr.strip()


def _output_of(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)
    assert done.returncode == 0, done
    return done.stdout


class Slurm:
    """Call it to run one of Slurm's commands, as in `slurm("scancel", "7")`."""

    def __init__(self, directory):
        self.directory = directory
        self.bin = directory / "bin"
        # A program that is put here is found before the real one.
        self.stand_ins = directory.with_name(f"{directory.name}-stand-ins")
        # For a server outside the cluster.
        self.env = {"PATH": f"{self.stand_ins}:{self.bin}:/usr/bin:/bin"}

    def __call__(self, command, *words):
        return _output_of([self.bin / command, *words])

    def up(self, **settings):
        lines = [f"--set={name}={value}" for name, value in settings.items()]
        self.stand_ins.mkdir(exist_ok=True)
        self._tool("up", f"--owner={os.getpid()}", *lines)
        return self

    def down(self):
        self._tool("down")

    def stop(self, part):
        """`part` is "controller", or a node, which loses its power."""
        self._tool("stop", part)

    def start(self, part):
        self._tool("start", part)

    def on(self, host):
        """The words that run a command on "login" or a node."""
        return [_TOOL, "--dir", self.directory, "exec", host]

    def stand_in(self, name, script):
        """`script` is sh, in which $REAL is the real command and $HERE a place for its files."""
        draft = self.stand_ins / "draft"
        draft.write_text(f"#!/bin/sh\nREAL={self.bin / name} HERE={self.stand_ins}\n{script}\n")
        draft.chmod(0o755)
        draft.replace(self.stand_ins / name)

    def jobs(self, experiment_id="", *fields):
        """For each job of the experiment that Slurm remembers: its id, state and these fields."""
        columns = ",".join(f"{each}:|" for each in ("Name", "JobID", "State", *fields))
        text = self("squeue", "--noheader", "--states=all", "--sort=i", f"--Format={columns}")
        rows = [line.split("|")[:-1] for line in text.splitlines()]
        return [tuple(row[1:]) for row in rows if row[0].startswith(experiment_id)]

    def job_of(self, experiment_id, attempt=1):
        """Waits for the job, and returns its id."""
        name = f"{experiment_id}.{attempt}."
        return wait_until(lambda: self.jobs(name), f"a job named {name}")[0][0]

    def wait_until_idle(self):
        wait_until(lambda: not self("squeue", "--noheader"), lambda: f"an end of {self.jobs()}")

    def _tool(self, *words):
        _output_of([_TOOL, "--dir", self.directory, *words])
