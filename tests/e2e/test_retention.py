"""What expires, and what is said of it afterwards."""

import grpc

from support.api import pb
from support.client import phases, refused
from support.identity import log_lines
from support.specs import FOREVER, job
from support.waiting import wait_until


def error_of(call):
    """Waits until `call` fails."""

    def look():
        try:
            call()
        except grpc.RpcError as error:
            return error
        return None

    return wait_until(look, "the call to fail")


def test_old_events_and_logs_expire_and_the_experiment_stays(deploy, cli):
    slipwayd = deploy("--keep-events", "1s", "--keep-logs", "1s")
    client = slipwayd.client
    cli.use(slipwayd)
    running = client.create(job(FOREVER))
    client.wait_for_log(running.id, "started")
    done = client.run(job("""echo 'slipway-metrics {"loss": 1}' | tee result"""))

    error = error_of(lambda: client.logs(done.id))
    assert error.code().name == "FAILED_PRECONDITION"
    assert "have expired" in error.details()
    assert "have expired" in cli("logs", done.id, code=None).stderr
    assert "expired" in client.metrics(done.id).warnings[0]
    kept = slipwayd.data_dir / "submitter/logs" / done.id
    wait_until(lambda: [path.name for path in kept.iterdir()] == ["1.expired"], "the files to go")
    assert not client.metrics(done.id).series
    assert (slipwayd.data_dir / "submitter/backend/work" / done.id / "result").exists()
    assert client.logs(running.id) == ["started"]

    cursor = done.status.sequence - 1
    error = error_of(lambda: client.watch(after_sequence=cursor).stream.cancel())
    assert error.code().name == "OUT_OF_RANGE"
    assert phases(client.events(done.id)) == ["PENDING", "RUNNING", "SUCCEEDED"]
    all_that_is_kept = client.watch(after_sequence=0)
    client.cancel(running.id)
    assert next(all_that_is_kept).sequence > done.status.sequence


def test_a_finished_experiment_expires_and_its_files_stay(deploy):
    slipwayd = deploy("--keep-experiments", "1s")
    client = slipwayd.client
    submitter = slipwayd.data_dir / "submitter"
    watch = client.watch()
    running = client.create(job(FOREVER))
    writing = job("echo weights | tee model")
    writer = client.create(writing, request_id="once")
    idler = client.create(job("echo nothing"))

    ends = [watch.until(lambda event: event.type == pb.EVENT_TYPE_DELETED)[-1] for _ in range(2)]

    assert {event.experiment_id for event in ends} == {writer.id, idler.id}
    assert ends[0].phase == pb.PHASE_SUCCEEDED and "expired" in ends[0].message
    assert [each.id for each in client.list()] == [running.id]

    def audited():
        lines = log_lines(slipwayd.server("slipwayd"), "audit")
        return {line["resource"] for line in lines if line["action"] == "ExpireExperiment"}

    wait_until(lambda: audited() == {writer.id, idler.id}, "their audit lines")
    with refused("ALREADY_EXISTS"):
        client.create(writing, request_id="once")
    # Purges are done in turn, so once this one is, so are those two.
    client.wait_for_log(running.id, "started")
    client.delete(running.id)
    wait_until(lambda: not (submitter / "backend/work" / running.id).exists(), "the purge")
    assert not list((submitter / "logs").iterdir())
    assert [path.name for path in (submitter / "backend/work").iterdir()] == [writer.id]
    assert (submitter / "backend/work" / writer.id / "model").read_text() == "weights\n"


def test_a_delete_keeps_what_a_job_wrote_in_its_own_directory(slipwayd, client):
    work = slipwayd.data_dir / "submitter/backend/work"
    writer, idler = client.run(job("echo weights > model")), client.run(job())

    client.delete(writer.id)
    client.delete(idler.id)

    # Purges are done in turn.
    wait_until(lambda: not (work / idler.id).exists(), "the purge")
    assert (work / writer.id / "model").read_text() == "weights\n"
