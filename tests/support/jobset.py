"""A stand-in for JobSet's controller, v0.12. Run it under `tools/test-cluster exec`.

It models a JobSet with one Job for each replicated job, a Service of its own, and no policies.
"""

import copy
import os

from support.control_loop import ControlLoop, loose_crd, owner_reference
from support.kube import Kube, ignoring
from support.kubeflow.status import holding, now

CRD = loose_crd("jobset.x-k8s.io", "v1alpha2", "JobSet")
_NAME_LABEL = "jobset.sigs.k8s.io/jobset-name"


def _new_job(job_set, replicated, name):
    spec = copy.deepcopy(replicated["template"]["spec"])
    spec["suspend"] = job_set["spec"].get("suspend", False)
    labels = {_NAME_LABEL: job_set["metadata"]["name"]}
    spec["template"]["metadata"]["labels"] |= labels
    return {
        "metadata": {"name": name, "labels": labels, "ownerReferences": [owner_reference(job_set)]},
        "spec": spec,
    }


def _status(jobs):
    """`jobs` maps each replicated job to its Job."""
    ends = {name: holding(job.get("status", {})) for name, job in jobs.items()}
    counts = [
        {"name": name, "succeeded": int("Complete" in end), "failed": int("Failed" in end)}
        for name, end in ends.items()
    ]
    status = {"replicatedJobsStatus": counts}
    if any(each["failed"] for each in counts):
        end, message = "Failed", "jobset failed due to one or more job failures"
    elif all(each["succeeded"] for each in counts):
        end, message = "Completed", "jobset completed successfully"
    else:
        return status
    condition = {"type": end, "status": "True", "message": message, "lastTransitionTime": now()}
    return status | {"conditions": [condition], "terminalState": end}


def reconcile(kube, job_set):
    name = job_set["metadata"]["name"]
    present = {job["metadata"]["name"]: job for job in kube.list("jobs", f"{_NAME_LABEL}={name}")}
    if "terminalState" in job_set.get("status", {}):
        for job_name, job in present.items():
            if not holding(job["status"]) & {"Complete", "Failed"}:
                with ignoring(404):
                    kube.delete("jobs", job_name, propagationPolicy="Foreground")
        return
    jobs, suspend = {}, job_set["spec"].get("suspend", False)
    for replicated in job_set["spec"]["replicatedJobs"]:
        job_name = f"{name}-{replicated['name']}-0"
        job = present.get(job_name) or kube.create("jobs", _new_job(job_set, replicated, job_name))
        if job["spec"]["suspend"] != suspend:
            kube.patch("jobs", job_name, {"spec": {"suspend": suspend}})
        jobs[replicated["name"]] = job
    if (status := _status(jobs)) != job_set.get("status"):
        with ignoring(409):
            kube.replace("jobsets", f"{name}/status", job_set | {"status": status})


def main():
    cluster = Kube(os.environ["KUBECONFIG"])

    def look_at(namespace, name):
        kube = cluster.within(namespace)
        with ignoring(404):
            job_set = kube.get("jobsets", name)
            if "deletionTimestamp" not in job_set["metadata"]:
                reconcile(kube, job_set)

    def on_change(item):
        metadata = item["metadata"]
        loop.add((metadata["namespace"], metadata["labels"].get(_NAME_LABEL, metadata["name"])))

    loop = ControlLoop(cluster, look_at)
    loop.follow("jobsets", "", on_change)
    loop.follow("jobs", _NAME_LABEL, on_change)
    loop.run()


if __name__ == "__main__":
    main()
