"""Storage as pods mount it. NFS and claims are checked by the API server, and not mounted."""

import json

import pytest

from support.api import pb
from support.client import refused
from support.cluster import BUSYBOX
from support.waiting import wait_until


def start(tenant, storage, *flags):
    return tenant.start("--storages", json.dumps({"name": "shared", **storage}), *flags)


def test_the_kubelet_makes_the_directories_and_data_is_read_only(tenant, tmp_path):
    images = json.dumps({"TensorFlow": BUSYBOX})
    client = start(tenant, {"host": str(tmp_path / "storage")}, "--default-images", images)
    script = "echo $SLIPWAY_WORK_DIR > /job/where && touch /mine/file && ! touch /data/file"
    storage = {"work": {"subPath": "a/b", "mountPath": "/mine"}}

    done = client.run(tenant.job(script, image="") | {"storage": storage})

    home = tmp_path / "storage/users/admin"
    assert (home / "jobs" / done.id / "where").read_text() == "/mine\n"
    assert (home / "a/b/file").exists()
    assert list((tmp_path / "storage/data").iterdir()) == []
    with refused("FAILED_PRECONDITION"):
        client.outputs(done.id)


def test_the_kubelet_keeps_a_link_inside_the_area_of_a_storage_out_of_reach(tenant, tmp_path):
    (tmp_path / "storage/users/other").mkdir(parents=True)
    (tmp_path / "storage/users/admin").mkdir()
    (tmp_path / "storage/users/admin/door").symlink_to("../other")
    client = start(tenant, {"host": str(tmp_path / "storage")})

    spec = tenant.job("touch /work/file") | {"storage": {"work": {"subPath": "door"}}}
    experiment_id = client.create(spec).id

    tenant.wait_for_message(experiment_id, "subPath")
    assert client.get(experiment_id).status.phase != pb.PHASE_SUCCEEDED
    assert list((tmp_path / "storage/users/other").iterdir()) == []


@pytest.mark.parametrize(
    ("storage", "source"),
    [
        ({"nfs": "127.0.0.1:/ml"}, {"nfs": {"server": "127.0.0.1", "path": "/ml"}}),
        ({"pvc": "ml"}, {"persistentVolumeClaim": {"claimName": "ml"}}),
        ({"pvc": "ml", "localPath": "TMP"}, {"persistentVolumeClaim": {"claimName": "ml"}}),
    ],
)
def test_the_api_server_takes_native_volumes_with_no_privilege(tenant, storage, source, tmp_path):
    client = start(
        tenant, {key: text.replace("TMP", str(tmp_path)) for key, text in storage.items()}
    )
    # No node has the label, so nothing tries to mount.
    spec = tenant.job(kubernetes={"nodeSelector": {"has": "storage"}})

    experiment_id = client.create(spec | {"storage": {}}).id

    [pod] = wait_until(lambda: tenant.pods(experiment_id), "a pod")
    assert {"name": "slipway-work", **source} in pod["spec"]["volumes"]
    [container] = pod["spec"]["containers"]
    assert "securityContext" not in container
    assert [
        (mount["mountPath"], mount["subPath"], mount.get("readOnly", False))
        for mount in container["volumeMounts"]
        if mount["name"] == "slipway-work"
    ] == [
        ("/work", "users/admin/work", False),
        ("/data", "data", True),
        ("/job", f"users/admin/jobs/{experiment_id}", False),
    ]
    with refused("INVALID_ARGUMENT"):
        client.create(spec | {"storage": {"work": {"subPath": "work/door"}}})
