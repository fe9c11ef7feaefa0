"""The admin's storage settings, and a job directory's files through every entrance."""

import os
import random
import subprocess

import pytest

from support.api import pb
from support.client import refused
from support.paths import BIN
from support.rest import Rest
from support.specs import job

MODEL = random.Random(1).randbytes(2_500_000)


@pytest.fixture
def slipwayd(deploy, tmp_path):
    return deploy("--storage-root", tmp_path / "storage")


@pytest.fixture
def experiment_id(client, tmp_path):
    """An experiment whose job directory holds files, links and a pipe."""
    done = client.run(job() | {"storage": {}})
    directory = tmp_path / "storage/users/admin/jobs" / done.id
    (directory / "a/deep").mkdir(parents=True)
    (directory / "a/deep/model 模型&.bin").write_bytes(MODEL)
    for name in ("a.txt", "a/empty", "b"):
        (directory / name).touch()
    (tmp_path / "secret").write_text("secret")
    (directory / "absolute").symlink_to(tmp_path / "secret")
    (directory / "relative").symlink_to("../../../../../secret")
    os.mkfifo(directory / "pipe")
    return done.id


def test_outputs_are_listed_in_order_at_any_page_size(client, experiment_id):
    for size in (1, 3, 1000):
        found, token = [], ""
        while not found or token:
            page = client.outputs(experiment_id, page_size=size, page_token=token)
            found += [output.path for output in page.outputs]
            token = page.next_page_token
        assert found == ["a.txt", "a/deep/model 模型&.bin", "a/empty", "b"]


def test_only_regular_files_inside_the_directory_can_be_read(client, experiment_id):
    for path, code in [
        ("absolute", "PERMISSION_DENIED"),
        ("relative", "PERMISSION_DENIED"),
        ("../../../../../secret", "PERMISSION_DENIED"),
        ("pipe", "INVALID_ARGUMENT"),
        ("a", "INVALID_ARGUMENT"),
        ("missing", "NOT_FOUND"),
    ]:
        with refused(code):
            client.download(experiment_id, path)


def test_rest_serves_a_file_as_it_is_and_submarine_lists_one_level(slipwayd, experiment_id):
    rest = Rest.of(slipwayd)
    download = f"/v1/experiments/{experiment_id}/outputs:download?path="

    answer = rest.send("GET", download + "a/deep/model%20%E6%A8%A1%E5%9E%8B%26.bin")

    assert (answer.status, answer.body) == (200, MODEL)
    assert answer.headers["Content-Type"] == "application/octet-stream"
    assert rest.send("GET", download + "b").body == b""
    assert rest.send("GET", download + "missing").status == 404
    location = f"default:users/admin/jobs/{experiment_id}"
    artifacts = rest.call("GET", f"/api/v1/experiment/artifacts/{experiment_id}")["result"]
    assert artifacts == [f"{location}/a.txt", f"{location}/a/", f"{location}/b"]
    assert rest.call("GET", "/api/v1/experiment/artifacts/x-unknown")["result"] == []


def test_the_cli_prints_and_saves_files(slipwayd, experiment_id, tmp_path):
    def outputs(*words):
        server = ["--server", slipwayd.address(), "--token", slipwayd.token]
        command = [BIN / "slipway", *server, "outputs", experiment_id, *words]
        return subprocess.run(command, capture_output=True, check=True).stdout

    assert b"2500000" in outputs()
    assert outputs("a/deep/model 模型&.bin") == MODEL
    outputs("--download", tmp_path / "saved")
    assert (tmp_path / "saved/a/deep/model 模型&.bin").read_bytes() == MODEL
    assert sorted(path.name for path in (tmp_path / "saved").iterdir()) == ["a", "a.txt", "b"]
    for number, folder in enumerate(["a", "a/", "./a"]):
        saved = tmp_path / f"folder-{number}"
        outputs(folder, "--download", saved)
        files = [str(path.relative_to(saved)) for path in saved.rglob("*") if path.is_file()]
        assert sorted(files) == ["a/deep/model 模型&.bin", "a/empty"]
    with pytest.raises(subprocess.CalledProcessError):
        outputs("pipe", "--download", tmp_path / "none")


@pytest.mark.parametrize(
    ("storage", "words"),
    [
        ({"work": {"subPath": "a/../../b"}}, 'storage.work.subPath: "a/../../b" holds ".."'),
        ({"data": {"subPath": "/etc"}}, "storage.data.subPath"),
        ({"job": {"mountPath": "/work/"}}, "is also where work is mounted"),
        ({"data": {"readOnly": False}}, "storage.data.readOnly"),
        ({"name": "fast"}, 'there is no storage "fast"; this target has default'),
    ],
)
def test_a_bad_storage_section_is_refused_by_field(client, storage, words):
    with refused("INVALID_ARGUMENT") as error:
        client.create(job() | {"storage": storage})
    assert words in error.value.details()


def test_with_no_storage_set_up_asking_for_it_is_a_clear_error(deploy):
    client = deploy().client
    with refused("INVALID_ARGUMENT") as error:
        client.create(job() | {"storage": {}})
    assert "this target has no storage" in error.value.details()


def test_a_config_file_sets_up_storages_and_presets(deploy, tmp_path):
    (tmp_path / "config.yaml").write_text(f"""
storages:
  - {{name: shared, description: The team's disk, nfs: "filer:/ml", localPath: {tmp_path}}}
presets:
  - name: small
    title: 1 CPU, 1 GiB
    resources: memory=1Gi, cpu=1
defaultImages:
  pytorch: train:1
""")
    client = deploy("--config", tmp_path / "config.yaml").client
    stub = pb.TargetSourceServiceStub(client.channel("submitter"))

    target = client.call(stub.DescribeTarget, pb.DescribeTargetRequest())

    assert target == pb.Target(
        backend="local",
        storages=[{"name": "shared", "kind": "nfs", "description": "The team's disk"}],
        presets=[{"name": "small", "title": "1 CPU, 1 GiB", "resources": "cpu=1,memory=1Gi"}],
        default_images={"PyTorch": "train:1"},
    )
