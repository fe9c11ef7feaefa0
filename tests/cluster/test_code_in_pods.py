"""Code in pods. The fetcher runs this machine's git."""

import json

import yaml

from support.api import pb
from support.archives import archive
from support.client import refused
from support.cluster import HOST_IMAGE, host_files
from support.git_server import PASSWORD
from support.history import reasons
from support.waiting import wait_until

NODE = "10.244.0.1"


def start(tenant, git, url_in_pods, *flags):
    """Pods cannot reach this machine's loopback, so their git is told of another address."""
    volumes, mounts = host_files()
    settings = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{url_in_pods}.insteadOf",
        "GIT_CONFIG_VALUE_0": git["url"],
    }
    env = [{"name": name, "value": value} for name, value in settings.items()]
    fetcher = {"name": "slipway-code", "volumeMounts": mounts, "env": env}
    patch = yaml.safe_dump({"spec": {"volumes": volumes, "initContainers": [fetcher]}})
    return tenant.start("--git-image", HOST_IMAGE, "--pod-patch", patch, *flags)


def serve_on_node(tenant, repository):
    """Returns the address at which pods reach the repository."""
    program = ["/usr/bin/python3", "support/git_server.py", repository.path, NODE]
    tenant.cluster.start_on_node("git", *program)
    noted = repository.path / "port"
    port = wait_until(lambda: noted.exists() and noted.read_text(), "the git server")
    return f"http://{NODE}:{port}/code.git"


def test_every_pod_gets_the_commit_and_only_a_secret_holds_the_password(tenant, repository, git):
    commit = repository.commit("one")
    client = start(tenant, git, serve_on_node(tenant, repository))
    cmd = "cat /code/current/version; echo $CODE_PATH $FETCH_PASSWORD"

    created = client.create(tenant.job(cmd, roles={"Worker": 2}) | {"code": {"git": git}})

    pods = wait_until(lambda: tenant.pods(created.id), "a pod")
    done = client.wait(created.id, pb.PHASE_SUCCEEDED)
    assert PASSWORD[:7] not in json.dumps(pods).replace("$$", "$")
    assert sorted(client.logs(done.id)) == ["/code", "/code", "one", "one"]
    assert done.status.code_commit == commit
    assert tenant.kube.list("secrets") == []
    assert "goes with its pod" in created.warnings[0].description


def test_a_checkout_is_kept_where_the_target_has_a_storage(tenant, repository, git, tmp_path):
    repository.commit("one")
    storage = ["--storage-root", tmp_path / "storage"]
    client = start(tenant, git, serve_on_node(tenant, repository), *storage)
    cmd = "cd $CODE_PATH/current; cat version >>tries; [ $SLIPWAY_ATTEMPT = 2 ]"

    done = client.run(tenant.job(cmd) | {"code": {"git": git}})

    assert [output.path for output in client.outputs(done.id).outputs] == ["tries"]
    assert client.download(done.id, "tries") == b"one\none\n"


def test_a_fetch_that_fails_in_a_pod_is_told_in_gits_words(tenant, repository, git):
    repository.commit("one")
    client = start(tenant, git, f"http://{NODE}:1/code.git")

    failed = client.run(tenant.job(backoffLimit=0) | {"code": {"git": git}}, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["CODE_UNAVAILABLE"]
    assert "unable to access" in failed.status.message


def test_a_snapshot_is_refused_where_no_storage_can_carry_it(kubernetes):
    client = kubernetes.start("--storages", "{name: far, nfs: 'filer:/ml'}")
    code = {"snapshot": client.upload(archive({"a": ""})).id}

    with refused("INVALID_ARGUMENT") as error:
        client.create(kubernetes.job() | {"code": code})

    assert "code.snapshot: reaches pods through a storage" in error.value.details()
