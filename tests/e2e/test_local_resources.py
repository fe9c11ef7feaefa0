"""How the local backend shares out the machine."""

import pytest

from support.api import pb
from support.client import refused
from support.history import reasons
from support.specs import FOREVER, job

HOG = "python3 -c 'import time; held = b\"x\" * (200 << 20); time.sleep({seconds})'"


def asking(resources, cmd=FOREVER, replicas=1, **run_policy):
    return job(cmd, roles={"Worker": {"replicas": replicas, "resources": resources}}, **run_policy)


def queued(client, spec, resource):
    created = client.create(spec)
    return client.wait_for(created.id, lambda status: f"waiting for {resource}:" in status.message)


def test_a_group_starts_whole_or_not_at_all(deploy):
    deployment = deploy("--local-memory", "1Gi")
    client = deployment.client
    first = client.wait(client.create(asking("memory=512Mi")).id, pb.PHASE_RUNNING)

    second = queued(client, asking("memory=384Mi", "echo ran", replicas=2), "memory")

    assert second.status.phase == pb.PHASE_PENDING
    assert "needs 768Mi of memory" in second.status.message
    assert client.queues().queues[0].waiting_count == 1
    client.run(job("true"))
    assert client.logs(second.id) == []
    client.cancel(first.id)
    client.wait(second.id, pb.PHASE_SUCCEEDED)


def test_jobs_that_request_nothing_queue_for_replica_slots(deploy):
    client = deploy("--local-max-replicas", "2").client
    client.wait(client.create(job(FOREVER, roles={"Worker": 2})).id, pb.PHASE_RUNNING)

    assert queued(client, job(), "replica slots").status.phase == pb.PHASE_PENDING


@pytest.mark.parametrize(
    ("resources", "words"),
    [("memory=600Mi", "needs 1200Mi of memory"), ("nvidia.com/gpu=1", "needs 2 GPUs")],
)
def test_what_can_never_fit_is_refused(deploy, resources, words):
    client = deploy("--local-memory", "1Gi", "--local-gpus", "1").client

    with refused("INVALID_ARGUMENT") as error:
        client.create(asking(resources, replicas=2))

    assert "spec.Worker.resources" in error.value.details()
    assert words in error.value.details()


def test_too_much_cpu_and_unused_fields_are_only_warnings(deploy):
    spec = asking("cpu=3", "true")
    spec |= {"environment": {"image": "train:1"}, "kubernetes": {"priorityClassName": "high"}}

    done = deploy("--local-cpus", "2").client.run(spec)

    fields = {warning.field for warning in done.warnings}
    assert fields >= {"spec.Worker.resources", "environment.image", "kubernetes"}


def test_no_gpu_is_given_twice_even_across_a_restart(deploy):
    deployment = deploy(env={"CUDA_VISIBLE_DEVICES": "4,5,6"})
    client = deployment.client
    tell = 'echo "gpus=${CUDA_VISIBLE_DEVICES-all}"'
    first = client.create(asking("nvidia.com/gpu=1", f"{tell}; sleep 3600", replicas=2))
    assert sorted(client.wait_for_log(first.id, "gpus=", count=2)) == ["gpus=4", "gpus=5"]

    deployment.server("submitter").restart()

    assert client.logs(client.run(asking("nvidia.com/gpu=1", tell)).id) == ["gpus=6"]
    large = queued(client, asking("nvidia.com/gpu=2", tell), "GPUs")
    assert client.logs(client.run(job(tell)).id) == ["gpus="]
    client.cancel(first.id)
    assert client.logs(large.id, follow=True) == ["gpus=4,5"]


def test_the_queue_keeps_its_order_across_a_restart(deploy, tmp_path):
    deployment = deploy("--local-cpus", "1")
    client = deployment.client
    first = client.wait(client.create(asking("cpu=1")).id, pb.PHASE_RUNNING)
    order = tmp_path / "order"
    waiting = [queued(client, asking("cpu=1", f"echo {n} >> {order}"), "CPU") for n in range(4)]

    deployment.server("submitter").restart()
    client.cancel(first.id)

    client.wait(waiting[-1].id, pb.PHASE_SUCCEEDED)
    assert order.read_text().split() == ["0", "1", "2", "3"]


def test_without_cgroups_memory_is_sampled_and_everyone_is_told(deploy):
    deployment = deploy("--local-cgroups", "off")
    spec = asking("memory=64Mi", HOG.format(seconds=3600), backoffLimit=0)

    failed = deployment.client.run(spec, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["OOM_KILLED"]
    assert any("sampling" in warning.description for warning in failed.warnings)
    server = deployment.server("submitter")
    assert "cgroups cannot be used" in server.log()
    assert server.metrics()["slipway_local_memory_limits_degraded"] == 1


@pytest.mark.parametrize("cgroups", ["auto", "off"])
def test_the_limit_is_the_request_times_the_factor(deploy, cgroups):
    client = deploy("--memory-limit-factor", "5", "--local-cgroups", cgroups).client

    client.run(asking("memory=64Mi", HOG.format(seconds=1), backoffLimit=0))
