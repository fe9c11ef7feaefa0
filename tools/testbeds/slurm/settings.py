"""The files that a cluster has in addition to the host's."""

import secrets
from pathlib import Path

from testbeds.slurm.state import ADDRESSES, LOGIN, State

# In /etc, for those who must know whether they are within a cluster.
MARK = "slipway-test-slurm"

_PLUGINS = {
    "ProctrackType": "proctrack/cgroup",
    "TaskPlugin": "task/cgroup",
    "JobAcctGatherType": "jobacct_gather/cgroup",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CPU_Memory",
    "PreemptType": "preempt/partition_prio",
    "PreemptMode": "CANCEL",
    "GresTypes": "gpu",
    "MpiDefault": "none",
}
# Seconds, where a site has minutes.
_PACE = {
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,bf_interval=1",
    "SlurmctldTimeout": "10",
    "SlurmdTimeout": "300",
    "KillWait": "10",
    "ReturnToService": "2",
}
# The sizes are made up. Only n1 is large, so that one job can leave no room for another like it.
_MACHINES = """\
NodeName=n1 CPUs=32 RealMemory=65536 Gres=gpu:2 Features=large
NodeName=n[2-3] CPUs=8 RealMemory=16384 Gres=gpu:2 Features=small
PartitionName=main Nodes=ALL Default=YES MaxTime=120 PriorityTier=1
PartitionName=brief Nodes=ALL MaxTime=1 PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
"""


def _slurm_conf(state: State) -> str:
    general = {
        "ClusterName": "test",
        "SlurmctldHost": LOGIN,
        "SlurmUser": "root",
        "MailProg": "/bin/true",
        "StateSaveLocation": state.scratch / "controller",
        "SlurmdSpoolDir": "/run/slurmd",
        "SlurmdPidFile": "/run/slurmd/pid",
        "SlurmdParameters": "config_overrides",
        "DefMemPerCPU": 2048,
    }
    values = general | _PLUGINS | _PACE | state.read()["settings"]
    return "".join(f"{name}={value}\n" for name, value in values.items()) + _MACHINES


def write(state: State) -> Path:
    """Returns the directory whose `etc` and `usr` are to lie over the host's."""
    layer = state.scratch / "layer"
    hosts = {"localhost": "127.0.0.1", **ADDRESSES}
    files = {
        MARK: "",
        "hosts": "".join(f"{address} {name}\n" for name, address in hosts.items()),
        "slurm/slurm.conf": _slurm_conf(state),
        "slurm/cgroup.conf": "ConstrainRAMSpace=yes\nConstrainSwapSpace=yes\n",
        # Any device will do for a GPU.
        "slurm/gres.conf": "Name=gpu File=/dev/zero\nName=gpu File=/dev/full\n",
        "munge/munge.key": secrets.token_hex(64),
    }
    for name, text in files.items():
        path = layer / "etc" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (layer / "etc/munge/munge.key").chmod(0o600)
    # Debian's installation would make these links.
    (layer / "usr/sbin").mkdir(parents=True)
    for daemon in ("slurmctld", "slurmd", "slurmstepd"):
        (layer / "usr/sbin" / daemon).symlink_to(f"{daemon}-wlm")
    return layer
