"""The pod and the service that the operator makes for each replica."""

import copy
import json

from support.control_loop import owner_reference
from support.kubeflow.kinds import KINDS, LABEL, counts, replica_specs

_INIT_IMAGE = "alpine:3.10"


def name_of(job, role, index):
    return f"{job['metadata']['name']}-{role.lower()}-{index}"


def _main_container(job, template):
    wanted = KINDS[job["kind"]].container
    return next(each for each in template["spec"]["containers"] if each["name"] == wanted)


def _port(job, role):
    kind = KINDS[job["kind"]]
    ports = _main_container(job, replica_specs(job)[role]["template"]).get("ports", [])
    named = (each["containerPort"] for each in ports if each.get("name") == kind.port_name)
    return next(named, kind.port)


def _tensorflow_variables(job, role, index):
    if sum(counts(job).values()) == 1:
        return {}
    namespace = job["metadata"]["namespace"]
    cluster = {
        each.lower(): [
            f"{name_of(job, each, i)}.{namespace}.svc:{_port(job, each)}" for i in range(count)
        ]
        for each, count in sorted(counts(job).items())
    }
    task = {"type": role.lower(), "index": index}
    config = {"cluster": cluster, "task": task, "environment": "cloud"}
    return {"TF_CONFIG": json.dumps(config, separators=(",", ":"))}


def _master_variables(job, role, index):
    return {
        "MASTER_ADDR": name_of(job, "Master", 0),
        "MASTER_PORT": _port(job, "Master"),
        "RANK": 0 if role == "Master" else index + 1,
    }


def _pytorch_variables(job, role, index):
    pods = sum(counts(job).values())
    processes = job["spec"].get("nprocPerNode", "auto")
    variables = {"PYTHONUNBUFFERED": 1, "PET_NPROC_PER_NODE": processes, "PET_NNODES": pods}
    if "Master" in counts(job):
        variables |= _master_variables(job, role, index)
        variables |= {
            "PET_MASTER_ADDR": variables["MASTER_ADDR"],
            "PET_MASTER_PORT": variables["MASTER_PORT"],
            "PET_NODE_RANK": variables["RANK"],
            "WORLD_SIZE": pods * (int(processes) if processes.isdigit() else 1),
        }
    return variables


def _xgboost_variables(job, role, index):
    variables = _master_variables(job, role, index)
    variables |= {"PYTHONUNBUFFERED": 1, "WORLD_SIZE": sum(counts(job).values())}
    if workers := counts(job).get("Worker"):
        variables["WORKER_PORT"] = _port(job, "Worker")
        variables["WORKER_ADDRS"] = ",".join(name_of(job, "Worker", i) for i in range(workers))
    return variables


def _jax_variables(job, role, index):
    return {
        "PYTHONUNBUFFERED": 1,
        "COORDINATOR_ADDRESS": name_of(job, role, 0),
        "COORDINATOR_PORT": _port(job, role),
        "NUM_PROCESSES": counts(job)[role],
        "PROCESS_ID": index,
    }


_VARIABLES = {
    "JAXJob": _jax_variables,
    "TFJob": _tensorflow_variables,
    "PyTorchJob": _pytorch_variables,
    "XGBoostJob": _xgboost_variables,
}


def _wait_for_master(job):
    master = name_of(job, "Master", 0)
    script = f"for i in $(seq 100); do nslookup {master} && exit; sleep 2; done; exit 1"
    resources = {
        "limits": {"cpu": "100m", "memory": "20Mi"},
        "requests": {"cpu": "50m", "memory": "10Mi"},
    }
    return {
        "name": "init-pytorch",
        "image": _INIT_IMAGE,
        "command": ["sh", "-c", script],
        "resources": resources,
    }


def _labels(job, role, index):
    return {
        f"{LABEL}job-name": job["metadata"]["name"],
        f"{LABEL}operator-name": f"{job['kind'].lower()}-controller",
        f"{LABEL}replica-type": role.lower(),
        f"{LABEL}replica-index": str(index),
    }


def _metadata(job, role, index):
    return {
        "name": name_of(job, role, index),
        "labels": _labels(job, role, index),
        "ownerReferences": [owner_reference(job)],
    }


def pod(job, role, index):
    template = copy.deepcopy(replica_specs(job)[role]["template"])
    spec = template["spec"] | {"restartPolicy": "Never"}
    variables = _VARIABLES[job["kind"]](job, role, index)
    given = [_main_container(job, template)] if job["kind"] == "TFJob" else spec["containers"]
    for container in given:
        entries = [{"name": name, "value": str(value)} for name, value in variables.items()]
        container["env"] = [*container.get("env", []), *entries]
    if job["kind"] == "PyTorchJob" and role == "Worker" and "Master" in counts(job):
        spec["initContainers"] = [*spec.get("initContainers", []), _wait_for_master(job)]

    own = template.get("metadata", {})
    metadata = _metadata(job, role, index)
    metadata["labels"] = own.get("labels", {}) | metadata["labels"]
    metadata |= {key: own[key] for key in ("annotations", "finalizers") if key in own}
    leader = next((each for each in ("Chief", "Master") if each in counts(job)), "Worker")
    if (role, index) == (leader, 0):
        metadata["labels"][f"{LABEL}job-role"] = "master"
    return {"metadata": metadata, "spec": spec}


def service(job, role, index):
    """Its name resolves only while the pod is ready."""
    declared = _main_container(job, replica_specs(job)[role]["template"]).get("ports", [])
    ports = [{"name": each.get("name", ""), "port": each["containerPort"]} for each in declared]
    ports = ports or [{"name": KINDS[job["kind"]].port_name, "port": _port(job, role)}]
    spec = {"clusterIP": "None", "selector": _labels(job, role, index), "ports": ports}
    return {"metadata": _metadata(job, role, index), "spec": spec}
