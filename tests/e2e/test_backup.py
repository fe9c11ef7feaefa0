"""Backup and restore of the embedded store, and files that are newer than the program."""

import contextlib
import gzip
import shutil
import sqlite3
import subprocess

import pytest

from support.api import pb
from support.client import phases, refused
from support.identity import log_lines
from support.paths import BIN
from support.server import refusal
from support.specs import FOREVER, job
from support.waiting import TIMEOUT


def command(data_dir, *flags, code=0):
    argv = [BIN / "slipwayd", "--data-dir", data_dir, *flags]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=TIMEOUT, check=False)
    assert result.returncode == code, result
    return result.stderr if code else result.stdout


def execute(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql).fetchall()


def contents(directory):
    """Less SQLite's shared memory, which holds no data."""
    files = [path for path in directory.iterdir() if path.is_file()]
    return {path.name: path.read_bytes() for path in files if not path.name.endswith("-shm")}


def test_a_restore_goes_back_and_starts_nothing_twice(deploy, tmp_path):
    slipwayd = deploy("--max-running", "2")
    client, server, data = slipwayd.client, slipwayd.servers["slipwayd"], slipwayd.data_dir
    backup = tmp_path / "backup.gz"
    note = f"echo $SLIPWAY_EXPERIMENT_ID >> {tmp_path}/started"
    done = client.run(job(note))
    lasting, ended_since, ran_since, runs_since, waiting = (
        client.create(job(f"{note}; {rest}"))
        for rest in (FOREVER, FOREVER, "true", FOREVER, "true")
    )
    for each in (lasting, ended_since):
        client.wait_for_log(each.id, "started")
    assert "experiments: 6" in command(data, "--backup-to", backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    client.cancel(ended_since.id)
    client.wait_for_log(runs_since.id, "started")
    unknown = client.create(job("exec sleep 3600", meta={"namespace": "other"}))
    unknown = client.wait(unknown.id, pb.PHASE_RUNNING)
    cursors = [done.status.sequence, client.list_page().sequence]
    assert "in use" in command(data, "--restore-from", backup, code=1)
    server.kill()
    [(epoch,)] = execute(data / "submitter/ledger.db", "SELECT epoch FROM installations")

    said = command(data, "--restore-from", backup)
    server.start()

    [replaced] = (data / "experiment").glob("replaced-*")
    assert str(replaced) in said
    assert (unknown.id,) in execute(replaced / "experiments.db", "SELECT id FROM experiments")
    for cursor in cursors:
        with refused("OUT_OF_RANGE"):
            client.watch(after_sequence=cursor)
    assert phases(client.events(done.id)) == ["PENDING", "RUNNING", "SUCCEEDED"]
    client.wait(runs_since.id, pb.PHASE_RUNNING)
    client.cancel(runs_since.id)
    client.wait(waiting.id, pb.PHASE_SUCCEEDED)
    for each in (ended_since, ran_since):
        assert client.wait(each.id).status.reason == pb.REASON_LOST
    [lost] = client.get(ended_since.id).status.attempts[0].replicas
    assert (lost.state, lost.reason) == (pb.REPLICA_STATE_FAILED, pb.REASON_LOST)
    assert lost.HasField("end_time")
    assert client.get(lasting.id).status.phase == pb.PHASE_RUNNING
    started = (tmp_path / "started").read_text().split()
    assert len(started) == len(set(started)) == 6
    assert next(client.watch(after_sequence=0)).sequence > cursors[-1]
    assert execute(data / "experiment/experiments.db", "SELECT epoch FROM leader")[0][0] > epoch
    assert server.metrics()["slipway_submitter_restore_detected"] == 1

    with refused("NOT_FOUND"):
        client.get(unknown.id)
    pid = unknown.status.attempts[0].replicas[0].pid
    [line] = log_lines(server, "an attempt that the store does not know is running")
    assert (line["experiment"], line["replicas"]) == (unknown.id, f"worker-0={pid}")
    [survivor] = [process for process in slipwayd.job_processes() if process.pid == pid]
    survivor.terminate()


def test_with_the_ledger_lost_too_a_job_in_doubt_fails(deploy, tmp_path):
    slipwayd = deploy("--max-running", "0")
    client, server, data = slipwayd.client, slipwayd.servers["slipwayd"], slipwayd.data_dir
    held = client.create(job(f"touch {tmp_path}/ran"))
    command(data, "--backup-to", tmp_path / "backup.gz")
    server.kill()
    shutil.rmtree(data / "experiment")
    shutil.rmtree(data / "submitter")

    assert "replaced" not in command(data, "--restore-from", tmp_path / "backup.gz")
    server.flags = []
    server.start()

    assert client.wait(held.id).status.reason == pb.REASON_LOST
    client.run(job())
    assert not (tmp_path / "ran").exists()


def test_a_bad_backup_is_refused_and_changes_nothing(slipwayd, tmp_path):
    data, server = slipwayd.data_dir, slipwayd.servers["slipwayd"]
    done = slipwayd.client.run(job())
    backup = tmp_path / "backup.gz"
    command(data, "--backup-to", backup)
    good = backup.read_bytes()
    assert "exists" in command(data, "--backup-to", backup, code=1)
    assert "cannot read the store" in command(tmp_path, "--backup-to", tmp_path / "none", code=1)
    server.kill()
    before = contents(data / "experiment")

    def altered(sql):
        (tmp_path / "altered.db").write_bytes(gzip.decompress(good))
        execute(tmp_path / "altered.db", sql)
        return gzip.compress((tmp_path / "altered.db").read_bytes())

    middle = len(good) // 2
    for content, words in [
        (b"", "is not a backup"),
        (b"some text", "is not a backup"),
        (gzip.compress(b"some text" * 100), "is not a backup"),
        (altered("PRAGMA application_id = 1"), "is not a backup"),
        (good[:-4], "damaged or cut short"),
        (good[:middle] + bytes([good[middle] ^ 0xFF]) + good[middle + 1 :], "damaged"),
        (gzip.compress(gzip.decompress(good)[:8192] + bytes(200_000)), "damaged"),
        (altered("PRAGMA user_version = 1000"), "format version 1000"),
        (altered("UPDATE leader SET installation_id = 'other'"), "of installation other"),
    ]:
        (tmp_path / "bad.gz").write_bytes(content)
        assert words in command(data, "--restore-from", tmp_path / "bad.gz", code=1)
        assert contents(data / "experiment") == before

    # As an interrupted restore leaves it, with a store that is beyond repair.
    (data / "experiment/restoring.db").touch()
    (data / "experiment/experiments.db").write_bytes(b"ruined" * 1000)
    (data / "experiment/experiments.db-wal").unlink()
    assert "was interrupted" in refusal("slipwayd", data)
    command(data, "--restore-from", backup)
    server.start()
    assert slipwayd.client.get(done.id).status.phase == pb.PHASE_SUCCEEDED
    [ruin] = (data / "experiment").glob("replaced-*/experiments.db")
    assert ruin.read_bytes() == b"ruined" * 1000


@pytest.mark.parametrize("path", ["experiment/experiments.db", "submitter/ledger.db"])
def test_a_newer_file_is_refused_untouched_even_after_a_crash(tmp_path, path):
    newer, crashed = tmp_path / "newer" / path, tmp_path / "crashed" / path
    newer.parent.mkdir(parents=True)
    (newer.parent / "lock").touch()
    with contextlib.closing(sqlite3.connect(newer)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA user_version = 1000; CREATE TABLE future (x)"
        )
        shutil.copytree(newer.parent, crashed.parent)
    before = contents(crashed.parent)
    assert before[crashed.name + "-wal"]

    assert "format version 1000" in refusal("slipwayd", tmp_path / "crashed")
    assert contents(crashed.parent) == before
