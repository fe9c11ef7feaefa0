"""The operator's control loop."""

import json

from support.control_loop import ControlLoop
from support.kube import ApiError, ignoring
from support.kubeflow import ABSENT, MODE, SILENT, replicas, status
from support.kubeflow.kinds import KINDS, LABEL, counts


def _owner(item):
    owners = item["metadata"].get("ownerReferences", [])
    return next((each for each in owners if each["kind"] in KINDS), None)


def _owned(kube, plural, job):
    items = kube.list(plural, f"{LABEL}job-name={job['metadata']['name']}")
    return [each for each in items if _owner(each)["uid"] == job["metadata"]["uid"]]


def _warn(kube, job, reason, message):
    metadata = job["metadata"]
    subject = {key: metadata[key] for key in ("name", "namespace", "uid")}
    event = {
        "metadata": {"generateName": f"{metadata['name']}."},
        "involvedObject": {"apiVersion": "kubeflow.org/v1", "kind": job["kind"], **subject},
        "type": "Warning",
        "reason": reason,
        "message": message,
        "lastTimestamp": status.now(),
    }
    kube.create("events", event)


def _create_missing(kube, job, plural, present, make):
    names = {each["metadata"]["name"] for each in present}
    for role, count in counts(job).items():
        for index in range(count):
            if replicas.name_of(job, role, index) in names:
                continue
            try:
                kube.create(plural, make(job, role, index))
            except ApiError as error:
                reason = f"FailedCreate{plural.title().removesuffix('s')}"
                _warn(kube, job, reason, f"Error creating: {json.loads(error.message)['message']}")
                raise


def reconcile(kube, job, writes_status):
    pods = _owned(kube, "pods", job)
    old = job.get("status", {})
    new = status.next_status(job, pods) if writes_status else old
    if status.is_finished(old) or "Suspended" in status.holding(new):
        doomed = status.phases_to_clean(job, new)
        for pod in pods:
            if pod["status"]["phase"] in doomed:
                for plural in ("pods", "services"):
                    with ignoring(404):
                        kube.delete(plural, pod["metadata"]["name"])
    else:
        # A refusal leaves the job with no status.
        _create_missing(kube, job, "pods", pods, replicas.pod)
        _create_missing(kube, job, "services", _owned(kube, "services", job), replicas.service)
    if new != old:
        name = f"{job['metadata']['name']}/status"
        with ignoring(404, 409):
            kube.replace(KINDS[job["kind"]].plural, name, job | {"status": new})


class Controller:
    def __init__(self, kube):
        self._kube = kube
        # Its keys are (namespace, kind, name). With no kind: all of the namespace.
        self._loop = ControlLoop(kube, self._look_at)

    def run(self):
        loop = self._loop
        for kind in KINDS.values():
            loop.follow(kind.plural, "", self._on_job)
        loop.follow("pods", f"{LABEL}job-name", self._on_pod)
        loop.follow("namespaces", MODE, lambda it: loop.add((it["metadata"]["name"], None, None)))
        loop.run()

    def _on_job(self, job):
        self._loop.add((job["metadata"]["namespace"], job["kind"], job["metadata"]["name"]))

    def _on_pod(self, pod):
        if owner := _owner(pod):
            self._loop.add((pod["metadata"]["namespace"], owner["kind"], owner["name"]))

    def _look_at(self, namespace, kind, name):
        kube = self._kube.within(namespace)
        if kind is None:
            for each in KINDS.values():
                for job in kube.list(each.plural):
                    self._on_job(job)
            return
        with ignoring(404):
            job = kube.get(KINDS[kind].plural, name)
            mode = self._kube.get("namespaces", namespace)["metadata"]["labels"].get(MODE)
            if mode != ABSENT and "deletionTimestamp" not in job["metadata"]:
                reconcile(kube, job, writes_status=mode != SILENT)
