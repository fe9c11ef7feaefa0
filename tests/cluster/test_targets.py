"""Several targets under one experiment service, and dry runs."""

from support.api import pb
from support.client import refused
from support.kube import ignoring
from support.tenant import JOB_KINDS
from support.waiting import wait_until


def refuse_jobs(tenant, message):
    """Adds an admission rule that refuses every job of the tenant's namespace."""
    kube, name = tenant.cluster.kube, tenant.namespace
    # A config map, to learn when the rule has come into force.
    resources = [*JOB_KINDS, "configmaps"]
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"]}
    policy = {
        "matchConstraints": {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
            "resourceRules": [rule | {"resources": resources}],
        },
        "validations": [
            {"expression": "object.metadata.name == 'kube-root-ca.crt'", "message": message}
        ],
    }
    binding = {"policyName": name, "validationActions": ["Deny"]}
    kube.create("validatingadmissionpolicies", {"metadata": {"name": name}, "spec": policy})
    kube.create("validatingadmissionpolicybindings", {"metadata": {"name": name}, "spec": binding})

    def in_force():
        with ignoring(422):
            tenant.kube.create("configmaps", {"metadata": {"name": "probe"}}, dryRun="All")
            return False
        return True

    wait_until(in_force, "the admission rule")


def test_one_spec_runs_on_whichever_target_it_names(kubernetes, kubeflow, deploy):
    deployment = deploy(separate=True)
    experiment = deployment.server("experiment")
    for tenant in (kubernetes, kubeflow):
        data_dir = deployment.directory / tenant.backend
        data_dir.mkdir()
        (data_dir / "token").write_text(deployment.token)
        (data_dir / "token").chmod(0o600)
        submitter = deployment.start_server(
            tenant.backend, tenant.flags(), data_dir=data_dir, program="slipway-submitter"
        )
        experiment.flags += ["--target", f"{tenant.backend}={submitter.addresses['grpc']}"]
        tenant.deployment, tenant.client = deployment, deployment.client
    experiment.restart()
    client = deployment.client

    on_cluster = {
        each: each.running(meta={"target": each.backend}) for each in (kubernetes, kubeflow)
    }
    here = client.run(kubernetes.job("echo here"))

    assert here.status.attempts[0].replicas[0].pid
    assert client.logs(here.id) == ["here"]
    assert [each.split("/")[0] for each in kubernetes.objects(JOB_KINDS)] == ["jobs"]
    assert [each.split("/")[0] for each in kubeflow.objects(JOB_KINDS)] == ["tfjobs"]
    for tenant, experiment_id in on_cluster.items():
        tenant.release(experiment_id)
        client.wait(experiment_id, pb.PHASE_SUCCEEDED)
        assert client.logs(experiment_id) == ["started", "finished"]
    with refused("INVALID_ARGUMENT") as refusal:
        client.create(kubernetes.job(meta={"target": "elsewhere"}))
    assert "meta.target" in refusal.value.details()


def test_validate_only_asks_the_cluster_and_stores_nothing(tenant):
    client = tenant.start()
    spec = tenant.job(roles={"Chief": 1, "Worker": 2})

    client.create(spec, validate_only=True)

    # Nothing but the API server knows of this rule.
    refuse_jobs(tenant, "no training on Fridays")
    with refused("INVALID_ARGUMENT") as refusal:
        client.create(spec, validate_only=True)
    assert "no training on Fridays" in refusal.value.details()
    assert client.list() == []
    assert not tenant.objects()

    failed = client.run(spec, expect=pb.PHASE_FAILED)
    assert failed.status.reason == pb.REASON_REJECTED
    assert "no training on Fridays" in failed.status.message
    tenant.wait_until_empty()
