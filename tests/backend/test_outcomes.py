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


@pytest.mark.parametrize(
    ("framework", "leader"), [("PyTorch", "Master"), ("XGBoost", "Master"), ("TensorFlow", "Chief")]
)
def test_a_worker_is_waited_for_by_name_after_its_leader_has_exited(deploy, framework, leader):
    client = deploy("--finish-grace", "0s").client
    roles = {leader: 1, "Worker": {"cmd": "echo half; sleep 4; echo whole"}}

    done = client.run(job(framework=framework, roles=roles))

    assert client.logs(done.id, role="Worker") == ["half", "whole"]
    assert set(replica_states(done.status.attempts[0]).values()) == {"SUCCEEDED"}
    messages = [event.message for event in client.events(done.id)]
    assert any(each.startswith("waiting for worker-0 to finish") for each in messages), messages


def test_a_worker_that_fails_after_its_master_has_exited_fails_the_job(client):
    roles = {"Master": 1, "Worker": {"cmd": "sleep 3; exit 1"}}

    failed = client.run(
        job(framework="PyTorch", roles=roles, backoffLimit=0), expect=pb.PHASE_FAILED
    )

    assert failed.status.message.startswith("worker-0 exited with code 1")


@pytest.mark.parametrize(
    ("framework", "roles", "stopped"),
    [
        ("Generic", {"train": 1, "cache": {"cmd": FOREVER, "background": True}}, "cache-0"),
        ("PyTorch", {"Worker": 1, "Master": {"cmd": FOREVER, "background": True}}, "master-0"),
        (
            "TensorFlow",
            {"Chief": 1, "Worker": {"cmd": FOREVER}, "Ps": {"cmd": FOREVER}},
            "worker-0 and ps-0",
        ),
    ],
    ids=["background", "background leader", "serving workers"],
)
def test_what_a_job_does_not_wait_for_is_stopped_and_named(client, framework, roles, stopped):
    done = client.run(job(framework=framework, roles=roles))

    assert done.status.message == f"stopped {stopped}, which the job does not wait for"


def test_a_background_role_that_fails_early_fails_the_job(client):
    roles = {"train": 1, "cache": {"cmd": "exit 3", "background": True}}

    failed = client.run(job(FOREVER, roles=roles, backoffLimit=0), expect=pb.PHASE_FAILED)

    assert failed.status.message.startswith("cache-0 exited with code 3")


@pytest.mark.parametrize(
    ("cmd", "policy", "message"),
    [
        ("sleep 3", {}, ""),
        (FOREVER, {"evaluatorGraceSeconds": 2}, "stopped evaluator-0, which had not finished"),
    ],
    ids=["ends", "endless"],
)
def test_an_evaluator_gets_the_grace_that_the_spec_sets(client, cmd, policy, message):
    roles = {"Chief": 1, "Evaluator": {"cmd": cmd}}

    done = client.run(job(framework="TensorFlow", roles=roles, **policy))

    assert done.status.message == message


def test_processes_that_a_command_leaves_are_stopped_gently_and_named(client):
    uploader = "sh -c 'trap \"echo saved; exit\" TERM; echo up; tail -f /dev/null & wait'"

    done = client.run(job(f"{uploader} &\nsleep 1"))

    assert done.status.message == "worker-0 left processes running, which were stopped: sh, tail"
    assert client.logs(done.id)[-1] == "saved"


def test_a_short_job_whose_connections_leave_no_sign_is_not_said_to_have_worked_alone(client):
    done = client.run(job(framework="JAX", roles={"Worker": 2}))

    assert done.status.message == ""


def test_replicas_that_never_meet_are_told_so(client):
    done = client.run(job(framework="PyTorch", roles={"Master": 1, "Worker": 1}))

    assert done.status.message.startswith("master-0 never met the other replicas")


def test_the_replica_that_raised_is_the_cause_though_its_peer_exits_first(client):
    traceback = 'Traceback (most recent call last):\\n  File "a.py", line 1, in <module>\\n%s\\n'
    roles = {
        "Master": {"cmd": f"printf '{traceback}' 'RuntimeError: Connection reset by peer'; exit 1"},
        "Worker": {"cmd": f"sleep 1; printf '{traceback}' \"KeyError: 'label'\"; sleep 2; exit 1"},
    }

    failed = client.run(
        job(framework="PyTorch", roles=roles, backoffLimit=0), expect=pb.PHASE_FAILED
    )

    assert failed.status.message.startswith("worker-0 raised KeyError: 'label'; ")
    cause = failed.status.attempts[0].cause
    assert (cause.role, cause.exception) == ("Worker", "KeyError: 'label'")


@pytest.mark.parametrize("framework", ["TensorFlow", "PyTorch", "JAX", "XGBoost", "Generic"])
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
