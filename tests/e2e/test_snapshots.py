"""`--code DIR`, and the uploads behind it."""

import gzip
import hashlib
import random
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.api import pb
from support.archives import archive, entry
from support.client import refused
from support.specs import FOREVER, job
from support.waiting import wait_until

LIST = "find . -name .slipway -prune -o ! -type d -print | LC_ALL=C sort"


def fill(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def run_git(directory, *words):
    subprocess.run(["git", "-C", directory, *words], check=True, capture_output=True)


def files_of(cli, client, directory):
    experiment_id = cli.submit(job(LIST), "--code", directory)
    client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    return [line.removeprefix("./") for line in client.logs(experiment_id)]


@pytest.fixture
def cli(cli, slipwayd):
    cli.use(slipwayd)
    return cli


def test_gitignore_is_honoured_outside_a_repository(cli, client, tmp_path):
    deep = "d" * 90 + "/" + "é" * 60 + ".py"
    kept = {".gitignore": "*.pt\r\n/data/\r\n!best.pt\r\n", "best.pt": "", deep: ""}
    kept |= {"lib/.gitignore": "tmp", "lib/data/$(x) 'y'": "", "-n": ""}
    source = fill(tmp_path / "a $dir", kept | {"data/big": "", "lib/tmp": "", "lib/last.pt": ""})

    assert files_of(cli, client, source) == sorted(kept, key=str.encode)
    assert not (source / ".git").exists()


def test_in_a_repository_it_takes_what_git_would_with_all_edits(cli, client, tmp_path):
    names = ["old.py", "new.py", "removed.py", "forced.env", "secret.env", "vendored/lib.py"]
    source = fill(tmp_path / "repository/src", dict.fromkeys(names, ""))
    fill(source.parent, {".gitignore": "*.env", "outside.py": ""})
    run_git(source.parent, "init")
    run_git(source / "vendored", "init")
    run_git(source, "add", "--force", "old.py", "removed.py", "forced.env")
    (source / "removed.py").unlink()
    cli.env |= {"GIT_DIR": str(source.parent / ".git"), "GIT_INDEX_FILE": ".git/index"}  # A hook's.

    assert files_of(cli, client, source) == ["forced.env", "new.py", "old.py", "vendored/lib.py"]


def test_what_the_job_will_miss_is_said(cli, client, tmp_path):
    source = fill(tmp_path / "src", {"data/rows": "", "train.py": ""})
    run_git(source, "init")
    run_git(source, "add", ".")
    run_git(source, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (source / "module").mkdir()
    (source / "data").rename(tmp_path / "moved")
    (source / "data").symlink_to("../moved")
    (source / "main.py").symlink_to("train.py")

    said = cli("submit", cli.write(job()), "--code", source).stderr

    assert "data is sent as a link, without ../moved" in said
    assert "the submodule module is not checked out" in said
    assert "main.py" not in said
    assert files_of(cli, client, source) == ["data", "main.py", "train.py"]


def test_later_edits_change_no_job_until_they_are_sent(cli, client, tmp_path):
    source = fill(tmp_path / "src", {"v": "one\n"})
    first = cli.submit(job(f"cat v; {FOREVER}"), "--code", source, "--request-id", "once")
    client.wait_for_log(first, "one")
    (source / "v").touch()
    assert cli.submit(job(f"cat v; {FOREVER}"), "--code", source, "--request-id", "once") == first
    fill(source, {"v": "two\n"})

    client.wait_for_log(cli("clone", first).stdout.strip(), "one")
    client.wait_for_log(cli("clone", first, "--code", source).stdout.strip(), "two")
    cli("update", first, "--code", source)
    client.wait_for_log(first, "two", attempt=2)
    cli("update", first, cli.write(job(f"echo again $(cat v); {FOREVER}")))
    client.wait_for_log(first, "again two", attempt=3)
    assert "two" in cli("template", "run", "single-task", "command=cat v", "--code", source).stdout
    assert f"snapshot {client.get(first).spec.code.snapshot[:12]}" in cli("get", first).stdout


def test_a_directory_that_cannot_be_sent_is_told_why(cli, client, tmp_path):
    source = fill(tmp_path / "src", {"train.py": ""})
    spec = cli.write(job())

    def refusal(*flags):
        return cli("submit", spec, "--code", *flags, code=2).stderr

    (source / "model.pt").write_bytes(random.Random(1).randbytes(16 << 20))
    assert "more than 15 MiB, compressed; the largest file is model.pt" in refusal(source)
    with open(source / "data.bin", "wb") as sparse:
        sparse.truncate(1 << 40)
    assert "more than 256 MiB; the largest file is data.bin" in refusal(source)
    assert "no file that git would not ignore" in refusal(fill(source, {".gitignore": "*"}))
    assert "--code nowhere: No such file" in refusal("nowhere")
    assert "not a directory" in refusal(spec)
    assert "keep one" in refusal(source, "-C", source)
    assert client.list() == []


def test_an_archive_is_refused_unless_it_unpacks_inside_its_directory(client):
    good = archive({"./a/b": "xyz"}, entry(".", tarfile.DIRTYPE))
    huge = entry("huge", tarfile.REGTYPE)
    huge.size = 1 << 30
    faults = [
        (b"", "not a tar file in gzip"),
        (archive({"a": ""}, mode="w"), "not a tar file in gzip"),
        (archive({"a": random.Random(1).randbytes(200_000).hex()})[:150_000], "is damaged"),
        (archive({}), "no files"),
        (archive({"a/../../b": ""}), "leads out"),
        (archive({"/b": ""}), "leads out"),
        (archive({"a//b": ""}, entry("./a", tarfile.SYMTYPE, "..")), "below a file or a link"),
        (archive({"a": ""}, entry("a", tarfile.SYMTYPE, "../b")), "twice"),
        (archive({}, entry("a", tarfile.LNKTYPE, "../b")), "hard link"),
        (archive({}, entry("a", tarfile.CHRTYPE)), "is not a file"),
        (gzip.compress(huge.tobuf()), "more than 256 MiB"),
        (bytes((15 << 20) + 1), "larger than 15 MiB"),
    ]

    assert client.upload(good) == pb.Snapshot(id=hashlib.sha256(good).hexdigest(), files=1, size=3)
    for bad, words in faults:
        with refused("INVALID_ARGUMENT") as error:
            client.upload(bad)
        assert words in error.value.details()


def test_a_spec_must_name_one_snapshot_that_is_there(client):
    running = client.create(job(FOREVER)).id
    absent = "0" * 64
    for code, words in [
        ({"snapshot": absent}, "has not been uploaded"),
        ({"snapshot": "./src"}, "--code DIR"),
        ({"snapshot": absent, "git": {"url": "https://git.example/a"}}, "keep one"),
    ]:
        for dry_run in (False, True):
            with refused("INVALID_ARGUMENT") as created:
                client.create(job() | {"code": code}, validate_only=dry_run)
            with refused("INVALID_ARGUMENT") as updated:
                client.update(running, job() | {"code": code}, validate_only=dry_run)
            assert words in created.value.details()
            assert words in updated.value.details()


def test_a_large_snapshot_waits_in_the_store_and_its_job_outlives_the_submitter(services, tmp_path):
    client, submitter = services.client, services.server("submitter")
    submitter.kill()
    text = random.Random(1).randbytes(12 << 20).hex()
    code = {"snapshot": client.upload(archive({"blob": text})).id}
    cmd = f"echo started; until [ -e {tmp_path}/go ]; do sleep 0.05; done; sha256sum blob"
    created = client.create(job(cmd) | {"code": code})
    services.server("experiment").kill()
    services.server("experiment").start()
    submitter.start()
    client.wait(created.id, pb.PHASE_RUNNING)

    submitter.kill()
    submitter.start()
    (tmp_path / "go").touch()

    assert len(client.wait(created.id, pb.PHASE_SUCCEEDED).status.attempts) == 1
    digest = hashlib.sha256(text.encode()).hexdigest()
    assert client.logs(created.id) == ["started", f"{digest}  blob"]


def test_deleting_an_experiment_removes_its_code_and_keeps_what_it_wrote(cli, client, tmp_path):
    source = fill(tmp_path / "src", {"lib/model.py": "", "out/readme": "", "config": ""})
    experiment_id = cli.submit(job("echo 1 >out/weights; echo 2 >config"), "--code", source)
    kept = Path(client.wait(experiment_id, pb.PHASE_SUCCEEDED).status.job_directory)

    client.delete(experiment_id)

    def left():
        return sorted(str(path.relative_to(kept)) for path in kept.rglob("*"))

    wait_until(lambda: left() == ["config", "out", "out/weights"], left)
