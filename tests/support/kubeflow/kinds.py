"""The kinds of job, and a minimal CRD for each."""

import dataclasses

from support.control_loop import loose_crd

LABEL = "training.kubeflow.org/"


@dataclasses.dataclass(frozen=True)
class Kind:
    name: str
    replica_field: str
    container: str
    port: int
    default_restart_policy: str
    # Fields of the spec that only this kind has, with their types.
    own_fields: dict

    @property
    def plural(self):
        return f"{self.name.lower()}s"

    @property
    def port_name(self):
        return f"{self.name.lower()}-port"


_TF_FIELDS = {"successPolicy": "string", "enableDynamicWorker": "boolean"}
KINDS = {
    kind.name: kind
    for kind in (
        Kind("TFJob", "tfReplicaSpecs", "tensorflow", 2222, "Never", _TF_FIELDS),
        Kind(
            "PyTorchJob",
            "pytorchReplicaSpecs",
            "pytorch",
            23456,
            "OnFailure",
            {"nprocPerNode": "string"},
        ),
        Kind("XGBoostJob", "xgbReplicaSpecs", "xgboost", 9999, "Never", {}),
        Kind("JAXJob", "jaxReplicaSpecs", "jax", 6666, "Never", {}),
    )
}


def replica_specs(job):
    return job["spec"][KINDS[job["kind"]].replica_field]


def counts(job):
    """Replica type to number of replicas."""
    return {name: spec.get("replicas", 1) for name, spec in replica_specs(job).items()}


def _object(**properties):
    schemas = {
        name: {"type": each} if isinstance(each, str) else each for name, each in properties.items()
    }
    return {"type": "object", "properties": schemas}


def minimal_crd(kind):
    """It knows the fields of a job, but takes any pod template and any status."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    replica = _object(replicas="integer", restartPolicy="string", template=anything)
    run_policy = _object(
        activeDeadlineSeconds="integer",
        backoffLimit="integer",
        cleanPodPolicy="string",
        managedBy="string",
        schedulingPolicy=anything,
        suspend="boolean",
        ttlSecondsAfterFinished="integer",
    )
    replicas = {kind.replica_field: {"type": "object", "additionalProperties": replica}}
    spec = _object(runPolicy=run_policy, **replicas, **kind.own_fields)
    spec["required"] = [kind.replica_field]
    return loose_crd("kubeflow.org", "v1", kind.name, spec)
