"""Update, cancel and delete, and how a program learns that it must stop."""

import pytest

from support.api import pb
from support.client import phases, refused
from support.history import assert_attempts_take_turns, reasons, replica_states
from support.specs import FOREVER, job
from support.waiting import wait_until

# A program below the job's shell, as `python train.py` is, that needs a moment to save its work.
CHECKPOINTING = """
    sh -c 'trap "echo saw SIGTERM; sleep 1; echo saved; exit 0" TERM; echo ready; sleep 3600 & wait'
    exit $?
"""


def start(client, spec, first_line):
    created = client.create(spec)
    client.wait_for_log(created.id, first_line)
    return client.wait(created.id, pb.PHASE_RUNNING)


def test_a_new_command_stops_the_old_one_and_runs_free_of_charge(client):
    running = start(client, job(CHECKPOINTING, backoffLimit=0), "ready")

    client.update(running.id, job("echo the new one", backoffLimit=0), etag=running.etag)

    done = client.wait(running.id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["UPDATED", "UNSPECIFIED"]
    assert_attempts_take_turns(done)
    old_log = [line for line in client.logs(done.id, attempt=1) if line != "Terminated"]
    assert old_log == ["ready", "saw SIGTERM", "saved"]
    assert client.logs(done.id, attempt=2) == ["the new one"]
    events = client.events(done.id)
    assert phases(events) == ["PENDING", "RUNNING", "RESTARTING", "RUNNING", "SUCCEEDED"]


def test_an_update_leaves_the_whole_retry_budget(client):
    running = start(client, job(FOREVER, backoffLimit=1), "started")

    client.update(running.id, job("exit 1", backoffLimit=1))

    failed = client.wait(running.id, pb.PHASE_FAILED)
    assert reasons(failed) == ["UPDATED", "EXIT_CODE", "EXIT_CODE"]


def test_new_tags_do_not_restart_a_job(client):
    running = start(client, job(FOREVER), "started")

    client.update(running.id, job(FOREVER, meta={"tags": ["best"]}))
    client.cancel(running.id)

    cancelled = client.wait(running.id, pb.PHASE_CANCELLED)
    assert cancelled.spec.meta.tags == ["best"]
    assert reasons(cancelled) == ["CANCELLED"]


def test_cancel_lets_the_program_save_and_keeps_record_and_logs(client):
    running = start(client, job(CHECKPOINTING), "ready")

    client.cancel(running.id)

    cancelled = client.wait(running.id, pb.PHASE_CANCELLED)
    assert cancelled.status.reason == pb.REASON_CANCELLED
    assert replica_states(cancelled.status.attempts[0]) == {"Worker/0": "STOPPED"}
    assert "saved" in client.logs(running.id)
    assert client.cancel(running.id).status == cancelled.status


SAVER = "python3 $PROGRAMS/save_with_helper.py"


@pytest.mark.parametrize(
    "cmd",
    [
        SAVER,
        f"{SAVER} 2>&1 | tee /dev/null | cat; echo went on",
        f"exec > >(cat); while :; do echo; sleep 0.1; done 2>/dev/null | {SAVER}",
        f"timeout 1h sh -c '{SAVER}; echo went on'",
        f"trap 'echo cleaned up' EXIT; {SAVER} & wait",
        f"sleep 3600 & {SAVER} $!",
    ],
    ids=["alone", "tee", "between pipes", "wrapped", "background", "beside a helper"],
)
def test_a_stop_reaches_the_program_first_and_its_helpers_after_it(host_client, cmd):
    running = start(host_client, job(cmd), "ready")

    host_client.cancel(running.id)

    host_client.wait(running.id, pb.PHASE_CANCELLED)
    lines = [line for line in host_client.logs(running.id) if "Terminated" not in line]
    expected = ["ready", "saved after 1 signal", *["cleaned up"] * ("EXIT" in cmd)]
    assert [line for line in lines if line != "helper stopped"] == expected
    assert lines.count("helper stopped") == 1


def test_a_helper_in_the_background_outlives_the_command_in_the_foreground(client):
    def script(name, pause):
        on_term = f"sleep {pause}; echo {name} stopped; exit"
        return f"sh -c 'trap \"{on_term}\" TERM; echo ready; sleep 3600 & wait'"

    created = client.create(job(f"{script('helper', 0)} &\n{script('main', 1)}\necho went on"))
    client.wait_for_log(created.id, "ready", count=2)

    client.cancel(created.id)

    client.wait(created.id, pb.PHASE_CANCELLED)
    lines = [line for line in client.logs(created.id) if line != "Terminated"]
    assert lines == ["ready", "ready", "main stopped", "helper stopped"]


def test_a_program_that_ignores_sigterm_is_killed_after_the_grace(deploy):
    client = deploy("--stop-grace", "1s").client
    running = start(client, job(f"trap '' TERM; {FOREVER}"), "started")

    client.cancel(running.id)

    cancelled = client.wait(running.id, pb.PHASE_CANCELLED)
    assert replica_states(cancelled.status.attempts[0]) == {"Worker/0": "STOPPED"}


def test_cancel_between_attempts_starts_no_other(client):
    created = client.create(job("exit 1", retryDelay="300s"))
    client.wait(created.id, pb.PHASE_RESTARTING)

    client.cancel(created.id)

    assert reasons(client.wait(created.id, pb.PHASE_CANCELLED)) == ["EXIT_CODE"]


def test_delete_hides_at_once_then_frees_resources_and_logs(backend, slipwayd, client, occupant):
    client.wait_for_log(occupant.id, "started")
    subscriber = client.watch(experiment_id=occupant.id)

    def files():
        return list(slipwayd.data_dir.glob(f"submitter/logs/{occupant.id}*"))

    assert files()

    client.delete(occupant.id)

    for call in (client.get, client.logs, client.delete):
        with refused("NOT_FOUND"):
            call(occupant.id)
    assert client.list() == []
    assert list(subscriber)[-1].type == pb.EVENT_TYPE_DELETED
    client.run(job(roles={"Worker": {"resources": backend.most_of_the_machine}}))
    wait_until(lambda: not files(), "the logs to be removed")
