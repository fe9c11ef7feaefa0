"""tools/test-cluster leaves its host as it found it."""

import json
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from support.cluster import BUSYBOX, Cluster


def host_settings():
    sysctls = ["vm/overcommit_memory", "kernel/panic", "kernel/keys/root_maxkeys"]
    return {
        "sysctls": [Path("/proc/sys", name).read_text() for name in sysctls],
        "mounts": Path("/proc/mounts").read_text(),
        "links": socket.if_nameindex(),
        "hostname": socket.gethostname(),
    }


@pytest.mark.usefixtures("cluster")
def test_a_second_cluster_runs_a_pod_and_leaves_no_trace(own_cluster):
    before = host_settings()
    second = own_cluster(with_controllers=False)
    second.kubectl("run", "sleeper", "--image", BUSYBOX, "--", "sleep", "600")
    second.kubectl("wait", "--for=condition=Ready", "--timeout=120s", "pod/sleeper")
    assert "default" not in second.run("exec", "ip", "route")
    assert host_settings() == before
    record = json.loads((second.directory / "cluster.json").read_text())
    processes = psutil.Process(record["keeper_pid"]).children(recursive=True)
    assert ["sleep", "600"] in [process.cmdline() for process in processes]

    second.down()

    assert not [each for each in processes if each.is_running() and each.status() != "zombie"]
    assert not [group for group in record["cgroups"] if Path(group).exists()]
    assert not second.directory.exists()


@pytest.mark.usefixtures("cluster")
def test_a_directory_with_other_files_is_neither_used_nor_removed(tmp_path):
    (tmp_path / "notes").write_text("mine")

    refusal = subprocess.run(Cluster(tmp_path).command("up"), capture_output=True, text=True)
    Cluster(tmp_path).down()

    assert refusal.returncode == 1
    assert "is not empty" in refusal.stderr
    assert (tmp_path / "notes").read_text() == "mine"
