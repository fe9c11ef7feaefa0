"""The Debian package, installed on a minimal system, and its units under a real systemd.

The emulator is slow, so this file is not named as pytest's tests are, and runs only through
`tools/test systemd`.
"""

import contextlib
import json
import os
import shlex
import subprocess

import pytest

from support.cli import until_file
from support.paths import BUILD
from support.specs import job
from support.virtual_machine import VirtualMachine

SLIPWAY = "SLIPWAY_SERVER=127.0.0.1:50051 SLIPWAY_TOKEN=$(cat /var/lib/slipway/token) slipway"
SERVER_PID = "systemctl show --value --property=MainPID slipwayd"
INSTALL = "dpkg --install /srv/slipway_*.deb"


@pytest.fixture
def machine(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("making the machine's disk takes root")
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path], check=True)
    [package] = tmp_path.glob("slipway_*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    names = [each.split()[0] for each in depends.split(",")]
    with contextlib.closing(VirtualMachine(tmp_path, names, [package])) as new:
        new.wait_for_boot()
        yield new


def submit(machine, cmd):
    spec = job(cmd, backoffLimit=0)
    spec["spec"]["Worker"] = {"replicas": 1, "resources": "memory=64Mi"}
    machine.wait_for(f"{SLIPWAY} list")
    machine.run(f"printf %s {shlex.quote(json.dumps(spec))} > /run/job.json")
    return machine.run(f"{SLIPWAY} submit /run/job.json 2> /dev/null")


def outcome(machine, experiment_id):
    machine.try_to(f"{SLIPWAY} wait {experiment_id}")
    return json.loads(machine.run(f"{SLIPWAY} get {experiment_id} -o json"))["status"]


def test_a_job_keeps_its_cgroup_and_outlasts_a_restart_a_crash_and_an_upgrade(machine):
    machine.run(INSTALL)
    assert machine.try_to("systemctl is-active slipwayd")[1] == "inactive"
    machine.run("systemctl enable --now slipwayd")
    limit = 'cat "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/memory.max"'
    lasting = submit(machine, f"id -un; {limit}; {until_file('/run/go')}; {limit}")
    machine.wait_for(f"{SLIPWAY} logs {lasting} | grep -q {64 << 20}")

    for disturbance in (
        "systemctl restart slipwayd",
        "systemctl kill --kill-whom=main --signal=KILL slipwayd",
        f"echo 'logLevel: info' >> /etc/slipway/slipwayd.yaml; {INSTALL}",
    ):
        before = machine.run(SERVER_PID)
        machine.run(disturbance)
        machine.wait_for(f"{SERVER_PID} | grep -qvx -e 0 -e {before} && {SLIPWAY} list")
    greedy = submit(machine, "tail /dev/zero")
    assert outcome(machine, greedy)["reason"] == "REASON_OOM_KILLED"
    machine.run("touch /run/go")

    status = outcome(machine, lasting)
    assert (status["phase"], len(status["attempts"])) == ("PHASE_SUCCEEDED", 1)
    lines = machine.run(f"{SLIPWAY} logs {lasting}").splitlines()
    assert [line.split()[-1] for line in lines] == ["slipway", str(64 << 20), str(64 << 20)]
    # It was the kernel that killed, and not the sampling that stands in for cgroups.
    machine.run("dmesg | grep 'Memory cgroup out of memory'")
    machine.run("grep logLevel /etc/slipway/slipwayd.yaml")

    machine.run("dpkg --purge slipway")
    assert machine.try_to("systemctl is-active slipwayd")[1] == "inactive"
    machine.run("test ! -e /etc/slipway; test -s /var/lib/slipway/experiment/experiments.db")
