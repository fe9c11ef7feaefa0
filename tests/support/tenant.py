"""A Slipway with a cluster backend, and a namespace that is its alone."""

import contextlib
from pathlib import Path

from support import specs
from support.api import pb
from support.cluster import BUSYBOX
from support.kube import ignoring
from support.waiting import wait_until

# Runs until `Tenant.release`.
GATED = "echo started; until [ -e /tmp/go ]; do sleep 0.3; done; echo finished"
# Only the first attempt waits to be disturbed.
ONCE = 'echo started; [ "$SLIPWAY_ATTEMPT" = 2 ] || sleep 3600'

JOB_KINDS = ("jobs", "tfjobs", "pytorchjobs", "xgboostjobs", "jaxjobs", "jobsets")


def names(items):
    return sorted(each["metadata"]["name"] for each in items)


class Tenant:
    """`kube` acts in the namespace. `start` gives it a `deployment` and a `client`."""

    def __init__(self, cluster, backend, deploy, labels=None):
        self.cluster = cluster
        self.backend = backend
        self.kube = cluster.new_namespace(labels)
        self.namespace = self.kube.namespace
        self.deployment = None
        self.client = None
        self._deploy = deploy

    def flags(self, kubeconfig=None):
        kubeconfig = kubeconfig or self.cluster.kubeconfig
        access = ["--kubeconfig", kubeconfig, "--allowed-namespaces", self.namespace]
        return ["--backend", self.backend, *access]

    def start(self, *flags, kubeconfig=None, **options):
        """`flags` go to the submitter, and `options` to the fixture `deploy`."""
        flags_of = {"submitter": [*self.flags(kubeconfig), *flags]}
        self.deployment = self._deploy(flags_of=flags_of, **options)
        self.client = self.deployment.client
        return self.client

    def job(self, cmd="true", *, image=BUSYBOX, kubernetes=None, meta=None, **rest):
        """Like `specs.job`, but for this namespace, and of a framework that Kubeflow has."""
        meta = {"namespace": self.namespace, **(meta or {})}
        spec = specs.job(cmd, meta=meta, **{"framework": "TensorFlow", **rest})
        return spec | {"environment": {"image": image}, "kubernetes": kubernetes or {}}

    def running(self, cmd=GATED, **options):
        """The id of a new experiment, once each replica has logged "started"."""
        experiment_id = self.client.create(self.job(cmd, **options)).id
        self.wait_until_started(experiment_id)
        return experiment_id

    def wait_until_started(self, experiment_id, attempt=1):
        def runs(status):
            return status.phase == pb.PHASE_RUNNING and len(status.attempts) == attempt

        replicas = self.client.wait_for(experiment_id, runs).status.attempts[-1].replicas
        self.client.wait_for_log(experiment_id, "started", len(replicas), attempt=attempt)

    def wait_for_message(self, experiment_id, text):
        return self.client.wait_for(experiment_id, lambda status: text in status.message)

    def set_quota(self, hard):
        self.kube.create("resourcequotas", {"metadata": {"name": "budget"}, "spec": {"hard": hard}})
        wait_until(lambda: self.kube.get("resourcequotas", "budget").get("status"), "the quota")

    def new_account(self, name, role):
        """A service account that has `role` in the namespace. Returns it as a binding's subject."""
        self.kube.create("serviceaccounts", {"metadata": {"name": name}})
        subject = {"kind": "ServiceAccount", "name": name, "namespace": self.namespace}
        binding = {"metadata": {"name": name}, "roleRef": role, "subjects": [subject]}
        self.kube.create("rolebindings", binding)
        return subject

    def token_of_new_account(self, name):
        """One that may do anything in the namespace, and nothing outside it."""
        self.new_account(name, {"kind": "ClusterRole", "name": "cluster-admin"})
        return self.kube.create("serviceaccounts", {}, name=f"{name}/token")["status"]["token"]

    def enforce(self, level):
        """A level of Pod Security."""
        labels = {"pod-security.kubernetes.io/enforce": level}
        self.cluster.kube.patch("namespaces", self.namespace, {"metadata": {"labels": labels}})

    def release(self, experiment_id):
        """Lets GATED replicas finish. It needs neither Slipway nor the API server."""
        for process in self.deployment.job_processes():
            if (process.info["environ"] or {}).get("SLIPWAY_EXPERIMENT_ID") == experiment_id:
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    Path(f"/proc/{process.pid}/root/tmp/go").touch()

    def pods(self, experiment_id, **labels):
        labels = {"experiment": experiment_id, **labels}
        selector = ",".join(f"slipway.io/{key}={value}" for key, value in labels.items())
        return self.kube.list("pods", selector)

    def wait_for_pods(self, experiment_id, phase, count):
        def phases():
            return [pod["status"]["phase"] for pod in self.pods(experiment_id)]

        wait_until(lambda: phases().count(phase) == count, lambda: f"{phase} pods: {phases()}")

    def objects(self, kinds=(*JOB_KINDS, "pods", "services", "configmaps")):
        """All that jobs have in the namespace, as PLURAL/NAME."""
        found = []
        for plural in kinds:
            with ignoring(404):
                found += [f"{plural}/{name}" for name in names(self.kube.list(plural))]
        return [each for each in found if each != "configmaps/kube-root-ca.crt"]

    def kubectl(self, *arguments, stdin=None):
        return self.cluster.kubectl("--namespace", self.namespace, *arguments, stdin=stdin)

    def wait_until_empty(self):
        wait_until(lambda: not self.objects(), lambda: f"these to go: {self.objects()}")
