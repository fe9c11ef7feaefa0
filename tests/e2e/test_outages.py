"""With one service down, the others say so, and the work goes on once it is back."""

from support.api import pb
from support.client import phases, refused
from support.history import reasons
from support.specs import FOREVER, job


def names_the_submitter(status):
    return "submitter" in status.message


def test_with_the_submitter_down_a_job_waits_and_says_why(services):
    client = services.client
    services.servers["submitter"].kill()

    created = client.create(job("echo ran"))

    waiting = client.wait_for(created.id, names_the_submitter)
    assert waiting.status.phase == pb.PHASE_PENDING
    assert 'target "default"' in waiting.status.message
    services.servers["submitter"].start()
    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    assert client.logs(created.id) == ["ran"]


def test_a_job_cancelled_while_the_submitter_is_down_never_starts(services, tmp_path):
    client = services.client
    services.servers["submitter"].kill()
    created = client.create(job("touch ran"), launch_context={"working_directory": str(tmp_path)})

    client.cancel(created.id)
    client.wait(created.id, pb.PHASE_CANCELLED)
    services.servers["submitter"].start()

    client.run(job())
    assert phases(client.events(created.id)) == ["PENDING", "CANCELLED"]
    assert not (tmp_path / "ran").exists()


def test_a_running_job_is_not_called_cancelled_before_it_is_gone(services):
    client = services.client
    created = client.create(job(FOREVER))
    client.wait(created.id, pb.PHASE_RUNNING)
    services.servers["submitter"].kill()
    client.wait_for(created.id, names_the_submitter)

    assert client.cancel(created.id).status.phase == pb.PHASE_RUNNING

    with refused("UNAVAILABLE"):
        client.logs(created.id)
    services.servers["submitter"].start()
    client.wait(created.id, pb.PHASE_CANCELLED)
    services.wait_for_no_job_processes()


def test_with_the_validator_down_only_new_specs_are_refused(services):
    client = services.client
    created = client.create(job('[ "$SLIPWAY_ATTEMPT" = 2 ]', retryDelay="1s"))
    services.servers["validator"].kill()

    with refused("UNAVAILABLE") as caught:
        client.create(job())

    assert "validator" in caught.value.details()
    client.wait(created.id, pb.PHASE_SUCCEEDED)
    assert len(client.list()) == 1


def test_a_result_waits_in_the_submitter_for_the_experiment_service(services, tmp_path):
    client = services.client
    spec = job("until [ -e go ]; do sleep 0.05; done; exit 4", backoffLimit=0)
    created = client.create(spec, launch_context={"working_directory": str(tmp_path)})
    client.wait(created.id, pb.PHASE_RUNNING)

    services.servers["experiment"].kill()
    (tmp_path / "go").touch()
    services.wait_for_no_job_processes()
    services.servers["submitter"].restart()
    services.servers["experiment"].start()

    failed = client.wait(created.id, pb.PHASE_FAILED)
    assert failed.status.attempts[0].cause.exit_code == 4
