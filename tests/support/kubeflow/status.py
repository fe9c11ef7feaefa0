"""The status that the operator writes, as a function of a job and its pods."""

import collections
import copy
import time

from support.kubeflow.kinds import LABEL, counts
from support.kubeflow.replicas import name_of

BACKOFF_LIMIT = "it has reached the specified backoff limit"


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def condition(job, kind_of_condition, message="", holds=True, reason=None):
    return {
        "type": kind_of_condition,
        "status": str(holds),
        "reason": f"{job['kind']}{reason or kind_of_condition}",
        "message": f"{job['kind']} {job['metadata']['name']} {message}",
        "lastUpdateTime": now(),
        "lastTransitionTime": now(),
    }


def holding(status):
    return {each["type"] for each in status.get("conditions", []) if each["status"] == "True"}


def is_finished(status):
    return bool(holding(status) & {"Succeeded", "Failed"})


def _set(status, new):
    """A changed condition moves to the end of the list, which Failed freezes."""
    conditions = status.setdefault("conditions", [])
    unchanged = any(
        (each["type"], each["status"]) == (new["type"], new["status"]) for each in conditions
    )
    if unchanged or "Failed" in holding(status):
        return
    conditions[:] = [*(each for each in conditions if each["type"] != new["type"]), new]
    if new["status"] == "True" and new["type"] in ("Succeeded", "Failed", "Suspended"):
        for each in conditions:
            if each["type"] == "Running":
                each["status"] = "False"
    if is_finished(status):
        status.setdefault("completionTime", now())


def _tally(pods, role):
    tally = collections.Counter()
    for pod in pods:
        if pod["metadata"]["labels"][f"{LABEL}replica-type"] == role.lower():
            running = "failed" if "deletionTimestamp" in pod["metadata"] else "active"
            counters = {"Running": running, "Succeeded": "succeeded", "Failed": "failed"}
            if counter := counters.get(pod["status"]["phase"]):
                tally[counter] += 1
    return tally


def _has_succeeded(job, pods, role, tally):
    if tally["succeeded"] == counts(job)[role]:
        return True
    if job["kind"] != "TFJob" or role != "Worker":
        return False
    return job["spec"].get("successPolicy") != "AllWorkers" and any(
        pod["metadata"]["name"] == name_of(job, role, 0) and pod["status"]["phase"] == "Succeeded"
        for pod in pods
    )


def _follow_pods(status, job, pods):
    roles = counts(job)
    deciding = next((each for each in ("Chief", "Master") if each in roles), "Worker")
    # The deciding role comes first, so that one pass can set Succeeded and then Failed.
    for role in sorted(roles, key=lambda each: each != deciding):
        tally = _tally(pods, role)
        status["replicaStatuses"][role] = dict(tally)
        if role == deciding and _has_succeeded(job, pods, role, tally):
            _set(status, condition(job, "Succeeded", "successfully completed."))
        elif role == deciding and tally["active"]:
            _set(status, condition(job, "Running", "is running."))
        if failed := tally["failed"]:
            message = f"has failed because {failed} {role} replica(s) failed."
            _set(status, condition(job, "Failed", message))


def next_status(job, pods):
    status = copy.deepcopy(job.get("status", {}))
    policy = job["spec"].get("runPolicy", {})
    if is_finished(status):
        if "Succeeded" in holding(status):
            for tally in status.get("replicaStatuses", {}).values():
                if active := tally.pop("active", 0):
                    tally["succeeded"] = tally.get("succeeded", 0) + active
        return status

    status.setdefault("replicaStatuses", {})
    _set(status, condition(job, "Created", "is created."))
    if policy.get("suspend"):
        _set(status, condition(job, "Suspended", "is suspended."))
        return status
    if "Suspended" in holding(status):
        _set(status, condition(job, "Suspended", "is resumed.", holds=False, reason="Resumed"))
        status["startTime"] = now()
    status.setdefault("startTime", now())

    if policy.get("backoffLimit") == 0 and any(p["status"]["phase"] == "Failed" for p in pods):
        _set(status, condition(job, "Failed", f"has failed because {BACKOFF_LIMIT}"))
    else:
        _follow_pods(status, job, pods)
    return status


def phases_to_clean(job, status):
    """The phases of the pods that a finished or suspended job loses."""
    every = {"Pending", "Running", "Succeeded", "Failed"}
    # Up to v1.9.3, which most clusters run, the backoff limit overrides the policy.
    at_limit = any(BACKOFF_LIMIT in each["message"] for each in status["conditions"])
    if at_limit or not is_finished(status):
        return every
    policy = job["spec"].get("runPolicy", {}).get("cleanPodPolicy", "None")
    return {"None": set(), "Running": {"Pending", "Running"}}.get(policy, every)
