"""A real Kubernetes cluster, from tools/test-cluster."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

from support import controllers, jobset
from support.control_loop import loose_crd
from support.kube import Kube
from support.kubeflow.kinds import KINDS, minimal_crd
from support.paths import ROOT
from support.waiting import wait_until

# The first also runs the control plane, and what `Cluster.start_on_node` starts.
NODES = ["test-node", "test-node-2", "test-node-3"]
NODE = NODES[0]
# BusyBox, with an entrypoint that runs its first argument as a script.
ENTRYPOINT_IMAGE = "localhost/entrypoint:1"
POD_GROUPS = {
    "volcano": ("scheduling.volcano.sh", "v1beta1"),
    "coscheduling": ("scheduling.x-k8s.io", "v1alpha1"),
}
BUSYBOX = "localhost/busybox:1"
# Runs this machine's programs, in a pod that has `host_files()`.
HOST_IMAGE = "localhost/host:1"

_TOOL = ROOT / "tools" / "test-cluster"


def why_no_cluster():
    """Empty if a cluster can start on this machine."""
    return subprocess.run([_TOOL, "check"], capture_output=True, text=True).stderr.strip()


def host_files(*more):
    """Volumes, and their mounts, of this machine's programs and of `more` paths."""
    paths = ["/usr", "/etc/alternatives", "/etc/ld.so.cache", *map(str, more)]
    named = {f"host-{number}": path for number, path in enumerate(paths)}
    volumes = [{"name": name, "hostPath": {"path": path}} for name, path in named.items()]
    mounts = [{"name": name, "mountPath": path, "readOnly": True} for name, path in named.items()]
    return volumes, mounts


class Cluster:
    def __init__(self, directory):
        self.directory = directory
        self.kubeconfig = directory / "kubeconfig"
        self.pki = directory / "pki"

    @property
    def kube(self):
        return Kube(self.kubeconfig)

    def command(self, *arguments):
        return [_TOOL, "--dir", self.directory, *map(str, arguments)]

    def run(self, *arguments, stdin=None):
        """A command of tools/test-cluster. Returns its output."""
        done = subprocess.run(self.command(*arguments), input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def kubectl(self, *arguments, stdin=None):
        return self.run("kubectl", *arguments, stdin=stdin)

    def up(self, owner, with_controllers, *flags):
        """It lasts until `down`, or until the process `owner` ends. `flags` are those of `up`."""
        create = [f"--create={path}" for path in self.crds()] if with_controllers else []
        self.run("up", "--owner", owner, *create, *flags)
        if with_controllers:
            self._start_controllers()

    def down(self):
        self.run("down")

    def crds(self):
        """Paths of the real ones, where those have been given, and of loose ones for the rest."""
        loose = [loose_crd(group, version, "PodGroup") for group, version in POD_GROUPS.values()]
        if controllers.directory():
            real = controllers.crds()
        else:
            given = os.environ.get("SLIPWAY_KUBEFLOW_CRDS")
            real = sorted(Path(given).glob("*.yaml")) if given else []
            lacking = [
                kind
                for kind in KINDS.values()
                if not any(kind.plural in path.name for path in real)
            ]
            loose += [jobset.CRD, *map(minimal_crd, lacking)]
        path = self.directory.with_suffix(".crds.json")
        path.write_text("\n".join(map(json.dumps, loose)))
        return [*real, path]

    def start_on_node(self, name, *command):
        """Starts a process that ends with the cluster, and logs to its logs/NAME.log."""
        with open(self.directory / "logs" / f"{name}.log", "ab") as log:
            return subprocess.Popen(
                self.command("exec", *command),
                cwd=ROOT / "tests",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def add_controllers(self):
        self.kubectl("create", "--validate=false", *(f"--filename={path}" for path in self.crds()))
        wait = self.command("kubectl", "wait", "--for=condition=Established", "crd", "--all")
        # It fails on a CRD that has no conditions yet.
        wait_until(lambda: subprocess.run(wait, capture_output=True).returncode == 0, "the CRDs")
        self._start_controllers()

    def _start_controllers(self):
        if controllers.directory():
            controllers.start(self)
            return
        self.start_on_node("operator", sys.executable, "-m", "support.kubeflow")
        self.start_on_node("jobset", sys.executable, "-m", "support.jobset")
        wait_until(lambda: self.kube.list("validatingwebhookconfigurations"), "the stand-in")

    def new_namespace(self, labels=None):
        """A client for a new namespace, in which pods can be made."""
        body = {"metadata": {"generateName": "test-", "labels": labels or {}}}
        kube = self.kube.within(self.kube.create("namespaces", body)["metadata"]["name"])
        wait_until(lambda: kube.list("serviceaccounts"), "the default service account")
        return kube

    def new_resource(self, stem, amount):
        """Gives the first node an extended resource that no other test knows. Returns its name."""
        name = f"test.slipway.io/{stem}-{secrets.token_hex(4)}"
        self.set_resource(name, amount)
        return name

    def set_resource(self, name, amount, node=NODE):
        amounts = {name: str(amount)}
        status = {"capacity": amounts, "allocatable": amounts}
        self.kube.patch("nodes", f"{node}/status", {"status": status})
