"""PostgreSQL as the store, and several replicas of the services on it."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest

from support.api import pb
from support.checker import witnessed_job
from support.client import phases, refused
from support.paths import BIN
from support.postgres import PASSWORD, Postgres
from support.replicated import Replicated, paused
from support.search_kills import SEEDS, check_kills_change_nothing
from support.server import refusal
from support.specs import job
from support.waiting import wait_until

pytestmark = pytest.mark.xdist_group("postgres")


@pytest.fixture(scope="module")
def postgres():
    with contextlib.closing(Postgres(megabytes=256 if os.geteuid() == 0 else None)) as server:
        yield server


@pytest.fixture
def replicated(tmp_path, postgres, show_logs_of):
    with contextlib.closing(Replicated(tmp_path, postgres)) as deployment:
        show_logs_of(deployment)
        deployment.start()
        yield deployment


def held_job(deployment, client):
    """Starts a job that notes its start, and runs until `release` is called."""
    spec = job("echo started >> starts; until [ -e go ]; do sleep 0.05; done")
    context = pb.LaunchContext(working_directory=str(deployment.directory))
    experiment_id = client.create(spec, launch_context=context).id
    client.wait(experiment_id, pb.PHASE_RUNNING)
    return experiment_id, (deployment.directory / "go").touch


def test_slipwayd_keeps_its_experiments_there_and_shares_it_with_nobody(deploy, postgres, tmp_path):
    url = postgres.url(postgres.new_database(), password=None)
    deployment = deploy("--database", url, env={"PGPASSWORD": PASSWORD})
    done = deployment.client.run(job('echo "[$PGPASSWORD]"'))
    deployment.servers["slipwayd"].restart()

    assert deployment.client.get(done.id) == done
    assert deployment.client.logs(done.id) == ["[]"]
    assert not (deployment.data_dir / "experiment" / "experiments.db").exists()
    second = refusal("slipwayd", tmp_path / "second", "--database", f"{url}&password={PASSWORD}")
    assert "another server is using this database" in second
    assert PASSWORD not in second


def test_a_restored_database_starts_nothing_twice_and_ends_old_cursors(deploy, postgres, tmp_path):
    database = postgres.new_database()
    url = postgres.url(database)
    deployment = deploy("--database", url, "--max-running=0")
    client, server = deployment.client, deployment.servers["slipwayd"]
    held = client.create(job(f"touch {tmp_path}/ran"))
    dump = postgres.run("pg_dump", "--clean", database)
    mark = [BIN / "slipway-experiment", "--database", url, "--mark-restored"]
    assert b"another server" in subprocess.run(mark, capture_output=True).stderr
    server.stop()
    postgres.sql(dump, database)
    shutil.rmtree(deployment.data_dir / "submitter")

    subprocess.run(mark, check=True)
    server.flags = ["--database", url]
    server.start()

    assert client.wait(held.id).status.reason == pb.REASON_LOST
    client.run(job())
    assert not (tmp_path / "ran").exists()
    with refused("OUT_OF_RANGE"):
        client.watch(after_sequence=held.status.sequence + 1)


def test_a_wrong_password_is_named_and_not_repeated(postgres, tmp_path):
    url = postgres.url(postgres.new_database(), password="not-the-one")

    said = refusal("slipwayd", tmp_path, "--database", url)

    assert "password authentication failed" in said
    assert "not-the-one" not in said


def test_what_a_follower_accepts_is_run_and_seen_by_every_replica(replicated):
    leader = replicated.leader()
    follower = replicated.client_of(replicated.peers_of(leader)[0])

    done = follower.run(job("echo hello"))

    assert replicated.client_of(leader).get(done.id) == done
    assert follower.logs(done.id) == ["hello"]
    for watcher in replicated.replicas["watcher"]:
        events = replicated.client_of(watcher).events(done.id)
        assert phases(events) == ["PENDING", "RUNNING", "SUCCEEDED"]


def test_a_paused_leader_is_replaced_and_does_nothing_when_it_wakes(replicated):
    old = replicated.leader()
    (new,) = replicated.peers_of(old)
    client = replicated.client_of(new)
    experiment_id, release = held_job(replicated, client)

    with paused(old):
        replicated.leader(among=[new])
        release()
        done = client.wait(experiment_id, pb.PHASE_SUCCEEDED)

    assert replicated.leader() is new
    assert replicated.client_of(old).get(experiment_id) == done
    assert (replicated.directory / "starts").read_text() == "started\n"


def test_a_commit_whose_answer_is_lost_runs_once_when_it_is_repeated(replicated):
    (follower,) = replicated.peers_of(replicated.leader())
    client = replicated.client_of(follower)
    context = pb.LaunchContext(working_directory=str(replicated.directory))
    request = {"request_id": "only-once", "launch_context": context}
    # Its spec passes on the way to the database only in the commit.
    replicated.proxies[follower].lose_answer(b"a-name-to-look-for", b"COMMIT")

    # The server looks for the request again, and finds that its commit went through.
    stored = client.create(witnessed_job("quick", name="a-name-to-look-for"), **request)
    assert replicated.proxies[follower].tripped.is_set()
    done = client.run(witnessed_job("quick", name="a-name-to-look-for"), **request)

    assert [done.id] == [stored.id] == [each.id for each in client.list()]
    starts = (replicated.directory / "starts").read_text().splitlines()
    assert sorted(starts) == [f"{done.id} 1 0", f"{done.id} 1 1"]


def test_a_writer_that_falls_silent_in_its_turn_does_not_stop_the_others(replicated):
    leader = replicated.leader()
    (follower,) = replicated.peers_of(leader)
    proxy = replicated.proxies[follower]
    proxy.stall_at(b"never-committed")
    stalled = replicated.client_of(follower)
    request = pb.CreateExperimentRequest(
        text="meta: {name: never-committed, framework: Generic, cmd: x}\nspec: {Worker: {}}"
    )
    call = stalled.call(stalled.experiments.CreateExperiment.future, request)
    wait_until(proxy.tripped.is_set, "the writer to have its turn")

    done = replicated.client_of(leader).run(job("true"))

    assert call.code().name == "UNAVAILABLE"
    assert [each.id for each in stalled.list()] == [done.id]


def test_webhooks_secrets_and_batches_outlast_the_leader(replicated, receiver):
    leader = replicated.leader()
    (follower,) = replicated.peers_of(leader)
    client = replicated.client_of(follower)
    receiver.answer = lambda _: 503
    client.secret("Create", name="hub", value="hunter2")
    client.webhook("Create", name="hook", url=receiver.url, filter="type != UPDATED")
    spec = json.dumps(job('[ "${#TOKEN}" = 7 ]', meta={"secrets": {"TOKEN": "hub"}}))
    batch = client.batch("Create", requests=[pb.CreateExperimentRequest(text=spec)] * 20)
    wait_until(lambda: client.webhook("Get", name="hook").status.error, "a failed delivery")

    leader.kill()
    receiver.answer = lambda _: 200

    for each in batch.experiments:
        assert receiver.wait_for(each.id, "succeeded") == ["created", "running", "succeeded"]


def test_a_store_moves_there_whole_under_a_running_job(deploy, postgres, receiver):
    deployment = deploy()
    client, server = deployment.client, deployment.servers["slipwayd"]
    client.secret("Create", name="hub", value="hunter2")
    done = client.run(job("echo kept", meta={"labels": {"a": "b"}}), request_id="once")
    client.delete(client.run(job(), request_id="deleted").id)
    client.webhook("Create", name="hook", url=receiver.url)
    running, release = held_job(deployment, client)
    client.set_queue("later", paused=True)
    spec = job('[ "$TOKEN" = hunter2 ]', meta={"secrets": {"TOKEN": "hub"}})
    text = json.dumps(job(meta={"namespace": "later", "annotations": {"a": "x" * 5000}}))
    queued = client.batch("Create", requests=[pb.CreateExperimentRequest(text=text)] * 300)
    before = client.list_page(filter="labels.a = b")
    url = postgres.url(postgres.new_database())

    def move(to=url):
        argv = [BIN / "slipwayd", "--data-dir", deployment.data_dir, "--move-to", to]
        return subprocess.run(argv, capture_output=True, text=True)

    assert move().returncode == 1
    server.kill()
    taken = postgres.url(postgres.new_database())
    deploy("--database", taken).servers["slipwayd"].stop()
    assert "holds a store already" in move(taken).stderr
    for _ in range(2):
        assert "experiments: 302" in move().stdout
    assert "has been moved to PostgreSQL" in refusal("slipwayd", deployment.data_dir)
    server.flags = [*server.flags, "--database", url]
    server.start()

    assert client.list_page(filter="labels.a = b").experiments == before.experiments
    assert client.logs(done.id) == ["kept"]
    assert (
        client.create(job("echo kept", meta={"labels": {"a": "b"}}), request_id="once").id
        == done.id
    )
    client.waits(queued.experiments[-1].id, "QUEUE_PAUSED")
    watch = client.watch(after_sequence=before.sequence)
    release()
    events = watch.until(lambda event: event.phase == pb.PHASE_SUCCEEDED)
    assert [event.sequence - before.sequence for event in events] == list(range(1, len(events) + 1))
    assert events[-1].experiment_id == running
    assert (deployment.directory / "starts").read_text() == "started\n"
    receiver.wait_for(running, "succeeded")
    client.run(spec)


@pytest.mark.parametrize("seed", SEEDS)
def test_killing_leaders_changes_no_result_of_a_sweep_or_a_pipeline(replicated, seed):
    check_kills_change_nothing(replicated, seed, lambda _: replicated.leader().restart())
