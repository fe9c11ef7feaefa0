"""When a job has succeeded or failed, and whose fault it was."""

import pytest

from support.api import pb
from support.client import phases
from support.history import assert_attempts_take_turns, assert_unbroken, reasons, replica_states
from support.specs import FOREVER, job


def test_the_shortest_job_still_shows_running(client):
    done = client.run(job("true"))

    events = client.events(done.id)
    assert phases(events) == ["PENDING", "RUNNING", "SUCCEEDED"]
    assert_unbroken(events)
    assert done.status.sequence == events[-1].sequence
    [attempt] = done.status.attempts
    [replica] = attempt.replicas
    assert replica.state == pb.REPLICA_STATE_SUCCEEDED
    assert replica.HasField("exit_code") and replica.exit_code == 0
    assert replica.pid or (replica.pod and replica.node)


def test_running_means_that_every_replica_has_started(client):
    created = client.create(job(FOREVER, framework="PyTorch", roles={"Master": 1, "Worker": 2}))

    running = client.wait(created.id, pb.PHASE_RUNNING)

    assert replica_states(running.status.attempts[0]) == dict.fromkeys(
        ["Master/0", "Worker/0", "Worker/1"], "RUNNING"
    )


def test_a_worker_that_exits_1_takes_its_peers_down_and_is_the_cause(client):
    # The peers fail too when they are stopped, as those blocked in an all-reduce do.
    cmd = """
        trap 'echo lost my peer; exit 2' TERM
        if [ "$SLIPWAY_ROLE/$SLIPWAY_INDEX" = worker/1 ]; then
            sleep 2; echo loss is NaN >&2; exit 1
        fi
        sleep 3600 & wait
    """
    spec = job(cmd, framework="PyTorch", roles={"Master": 1, "Worker": 2}, backoffLimit=0)

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert failed.status.reason == pb.REASON_EXIT_CODE
    assert "worker" in failed.status.message.lower()
    [attempt] = failed.status.attempts
    assert (attempt.cause.role, attempt.cause.index, attempt.cause.exit_code) == ("Worker", 1, 1)
    assert attempt.cause.last_log_lines == ["loss is NaN"]
    assert replica_states(attempt) == {
        "Master/0": "STOPPED",
        "Worker/0": "STOPPED",
        "Worker/1": "FAILED",
    }


@pytest.mark.parametrize(
    "task",
    [
        pytest.param({"cmd": "no-such-program --fast"}, id="cmd"),
        pytest.param({"command": ["no-such-program", "--fast"]}, id="command"),
        pytest.param({"cmd": "/dev/null"}, id="not executable"),
    ],
)
def test_a_command_that_cannot_run_fails_once(client, task):
    failed = client.run(job(roles={"Worker": task}), expect=pb.PHASE_FAILED)

    assert failed.status.reason == pb.REASON_COMMAND_NOT_FOUND
    assert reasons(failed) == ["COMMAND_NOT_FOUND"]
    assert failed.status.attempts[0].cause.exit_code in (126, 127)


@pytest.mark.parametrize("leader", ["Chief", "Worker"])
def test_a_parameter_server_that_never_exits_does_not_keep_a_job_alive(client, leader):
    spec = job(framework="TensorFlow", roles={leader: 1, "Ps": {"cmd": FOREVER}})

    done = client.run(spec)

    assert replica_states(done.status.attempts[0]) == {
        f"{leader}/0": "SUCCEEDED",
        "Ps/0": "STOPPED",
    }


def test_a_parameter_server_that_fails_ends_the_attempt(client):
    roles = {"Worker": 1, "Ps": {"cmd": "exit 3"}}

    failed = client.run(
        job(FOREVER, framework="TensorFlow", roles=roles, backoffLimit=0), expect=pb.PHASE_FAILED
    )

    cause = failed.status.attempts[0].cause
    assert (cause.role, cause.exit_code) == ("Ps", 3)


def test_after_the_master_a_late_worker_may_finish_and_an_endless_one_is_stopped(client):
    worker = (
        'echo began; if [ "$SLIPWAY_INDEX" = 0 ]; then sleep 1; else sleep 3600; fi; echo ended'
    )
    roles = {"Master": 1, "Worker": {"replicas": 2, "cmd": worker}}

    done = client.run(job(framework="PyTorch", roles=roles))

    assert replica_states(done.status.attempts[0]) == {
        "Master/0": "SUCCEEDED",
        "Worker/0": "SUCCEEDED",
        "Worker/1": "STOPPED",
    }
    assert client.logs(done.id, role="Worker", index=0) == ["began", "ended"]
    assert client.logs(done.id, role="Worker", index=1)[0] == "began"


@pytest.mark.parametrize("framework", ["TensorFlow", "PyTorch", "XGBoost", "Generic"])
def test_without_a_leader_every_worker_must_succeed(client, framework):
    cmd = '[ "$SLIPWAY_INDEX" = 0 ] || { sleep 1; exit 5; }'
    spec = job(cmd, framework=framework, roles={"Worker": 2}, backoffLimit=0)

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    cause = failed.status.attempts[0].cause
    assert (cause.index, cause.exit_code) == (1, 5)


def test_a_retry_runs_the_whole_group_again(client):
    cmd = """
        echo attempt "$SLIPWAY_ATTEMPT"
        [ "$SLIPWAY_ATTEMPT" = 2 ] && exit 0
        [ "$SLIPWAY_INDEX" = 0 ] && exit 1
        sleep 3600
    """

    done = client.run(job(cmd, roles={"Worker": 2}))

    assert reasons(done) == ["EXIT_CODE", "UNSPECIFIED"]
    assert_attempts_take_turns(done)
    assert client.logs(done.id) == ["attempt 2", "attempt 2"]
    assert client.logs(done.id, attempt=1, index=0) == ["attempt 1"]


@pytest.mark.parametrize("limit", [0, 2])
def test_the_backoff_limit_counts_retries(client, limit):
    failed = client.run(job("exit 7", backoffLimit=limit), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["EXIT_CODE"] * (limit + 1)


def test_exit_code_137_alone_is_not_called_out_of_memory(client):
    spec = job("sh -c 'kill -9 $$'; exit $?", backoffLimit=0)
    spec["spec"]["Worker"]["resources"] = "memory=64Mi"

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["EXIT_CODE"]
    assert failed.status.attempts[0].cause.exit_code == 137
