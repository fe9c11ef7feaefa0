"""What a local replica's processes are given, and that none is left behind."""

import os
import signal

import psutil
import pytest

from support.api import pb
from support.history import reasons
from support.specs import FOREVER, job
from support.waiting import wait_until

# A grandchild that leaves its parent, its process group and its session.
DAEMON = "(setsid sh -c '{}; touch up; sleep 3600' &); until [ -e up ]; do sleep 0.05; done"


def supervisor_of(client, spec):
    """Starts a job of one replica. Returns its id and its supervisor."""
    created = client.create(spec)
    client.wait_for_log(created.id, "started")
    [replica] = client.wait(created.id, pb.PHASE_RUNNING).status.attempts[0].replicas
    # The replica's program may be a child of its shell. The fork server is further up.
    [supervisor, *_] = [
        ancestor
        for ancestor in psutil.Process(replica.pid).parents()
        if "slipway-supervisor" in "".join(ancestor.cmdline()[:1])
    ]
    return created.id, supervisor


def commands(deployment):
    """What is left of its jobs, but for supervisors, which exit just after they have told."""
    found = [process.info["cmdline"] for process in deployment.job_processes()]
    return [argv for argv in found if argv and not argv[0].endswith("slipway-supervisor")]


def test_a_daemon_that_a_finished_job_leaves_is_gone_before_it_succeeds(deploy):
    deployment = deploy("--stop-grace", "0.5s")

    deployment.client.run(job(DAEMON.format('trap "" TERM')))

    assert commands(deployment) == []


def test_a_stop_reaches_a_daemon(slipwayd, client):
    created = client.create(job(DAEMON.format('trap "echo saved" TERM') + f"; {FOREVER}"))
    client.wait_for_log(created.id, "started")

    client.cancel(created.id)

    client.wait(created.id, pb.PHASE_CANCELLED)
    assert "saved" in client.logs(created.id)
    assert commands(slipwayd) == []


def test_a_job_starts_with_clean_signals_and_only_three_descriptors(client):
    roles = {
        "signals": {"command": ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]},
        "files": {"cmd": "ls /proc/$$/fd; readlink /proc/$$/fd/0"},
    }

    done = client.run(job(roles=roles))

    # The C library keeps signals 32 and 33 to itself.
    masks = [int(line.split()[1], 16) & ~(3 << 31) for line in client.logs(done.id, role="signals")]
    assert masks == [0, 0]
    assert client.logs(done.id, role="files") == ["0", "1", "2", "/dev/null"]


def test_a_job_inherits_none_of_the_servers_own_variables(deploy):
    client = deploy(env={"DATABASE_PASSWORD": "secret"}).client

    lines = client.logs(client.run(job("env")).id)

    assert f"PATH={os.environ['PATH']}" in lines
    assert "DATABASE_PASSWORD=secret" not in lines


def test_a_launch_context_gives_the_directory_and_the_environment(client, tmp_path):
    entries = [b"PATH=/usr/bin:/bin", b"VENV=a=b", b"SEED=theirs", b"SLIPWAY_TOKEN=secret"]
    context = pb.LaunchContext(working_directory=str(tmp_path), environment=entries)
    spec = job('pwd; echo "$VENV $SEED ${SLIPWAY_TOKEN-none}"', meta={"envVars": {"SEED": "ours"}})

    done = client.run(spec, launch_context=context)

    assert client.logs(done.id) == [str(tmp_path), "a=b ours none"]


def test_a_lone_tensorflow_replica_does_not_inherit_the_callers_tf_config(client):
    context = pb.LaunchContext(environment=[b"TF_CONFIG=stale", b"TF_OTHER=kept"])
    spec = job('echo "${TF_CONFIG-unset} $TF_OTHER"', framework="TensorFlow")

    assert client.logs(client.run(spec, launch_context=context).id) == ["unset kept"]


def test_an_experiments_own_directory_lasts_across_its_attempts_only(client):
    spec = job("[ -e checkpoint ] || { touch checkpoint; exit 1; }")

    for _ in range(2):
        assert reasons(client.run(spec)) == ["EXIT_CODE", "UNSPECIFIED"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_a_lost_supervisor_is_a_free_retry_that_leaves_nothing(slipwayd, client, ending):
    spec = job(f'[ "$SLIPWAY_ATTEMPT" = 2 ] || {{ sleep 3600 & {FOREVER}; }}', backoffLimit=0)
    experiment_id, supervisor = supervisor_of(client, spec)

    supervisor.send_signal(ending)

    assert reasons(client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["PREEMPTED", "UNSPECIFIED"]
    assert commands(slipwayd) == []


def test_a_job_outlives_the_fork_server_and_the_next_job_gets_a_new_one(client, tmp_path):
    gate = tmp_path / "gate"
    spec = job(f"echo started; until [ -e {gate} ]; do sleep 0.05; done", backoffLimit=0)
    experiment_id, supervisor = supervisor_of(client, spec)
    fork_server = supervisor.parent()
    assert fork_server.cmdline()[1] == "--fork-server"
    assert supervisor.cmdline()[2] == "worker-0"

    fork_server.kill()

    assert reasons(client.run(job("true"))) == ["UNSPECIFIED"]
    gate.touch()
    assert reasons(client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


def test_the_fork_server_ends_with_a_killed_server(slipwayd, client):
    _, supervisor = supervisor_of(client, job(FOREVER))
    fork_server = supervisor.parent()

    slipwayd.server("submitter").kill()

    wait_until(lambda: supervisor.ppid() != fork_server.pid, "the fork server to end")
    slipwayd.server("submitter").start()


def test_a_reboot_is_a_free_retry(slipwayd, client):
    spec = job('[ "$SLIPWAY_ATTEMPT" = 2 ] || { echo started; exec sleep 3600; }', backoffLimit=0)
    experiment_id, supervisor = supervisor_of(client, spec)

    slipwayd.server("submitter").kill()
    supervisor.kill()
    slipwayd.wait_for_no_job_processes()
    [allocation] = slipwayd.data_dir.glob("submitter/backend/runs/*/allocation")
    allocation.write_bytes(allocation.read_bytes().replace(b"boot=", b"boot=earlier-"))
    slipwayd.server("submitter").start()

    done = client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["PREEMPTED", "UNSPECIFIED"]
    assert "the machine was restarted" in done.status.attempts[0].message


def test_a_job_outlives_an_orderly_stop_of_the_server(slipwayd, client, tmp_path):
    go = tmp_path / "go"
    spec = job(f"echo started; until [ -e {go} ]; do sleep 0.05; done")
    experiment_id = client.create(spec).id
    client.wait_for_log(experiment_id, "started")

    client.close()
    assert slipwayd.server("submitter").stop() == 0
    slipwayd.server("submitter").start()
    go.touch()

    slipwayd.client = slipwayd.connect(slipwayd.token)
    assert reasons(slipwayd.client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    assert slipwayd.client.logs(experiment_id) == ["started"]
    wait_until(lambda: not [*slipwayd.data_dir.glob("submitter/backend/runs/*")], "its state to go")


def test_the_cause_stays_the_cause_if_the_server_dies_while_it_stops_the_rest(
    slipwayd, client, tmp_path
):
    peer = f"""
        trap 'echo stopping; until [ -e {tmp_path}/go ]; do sleep 0.05; done; exit 0' TERM
        touch up; sleep 3600 & wait
    """
    worker = "until [ -e up ]; do sleep 0.05; done; exit 3"
    roles = {"Master": {"cmd": peer}, "Worker": {"cmd": worker}}
    created = client.create(job(framework="PyTorch", roles=roles, backoffLimit=0))
    client.wait_for_log(created.id, "stopping")

    slipwayd.server("submitter").kill()
    (tmp_path / "go").touch()
    slipwayd.wait_for_no_job_processes()
    slipwayd.server("submitter").start()

    failed = client.wait(created.id, pb.PHASE_FAILED)
    assert failed.status.attempts[0].message == "worker-0 exited with code 3"
