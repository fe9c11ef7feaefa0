"""Jobs that follow from others: dependencies, resumes and the trials of a sweep."""

import pytest

from support.api import pb
from support.specs import named, report, sweep


@pytest.fixture
def slipwayd(deploy, tmp_path):
    return deploy("--storage-root", tmp_path / "storage")


def stored(name, cmd, **meta):
    return named(name, cmd, **meta) | {"storage": {}}


def test_a_job_waits_for_its_dependency_and_reads_its_directory(client):
    read = 'cat "$SLIPWAY_AFTER_MAKE_DATA_DIR/rows" "$SLIPWAY_AFTER_DIRS/rows"'
    second, first = client.create_all(
        stored("use", read, after=["make-data"]),
        stored("make-data", 'sleep 1; echo 42 > "$SLIPWAY_JOB_DIR/rows"'),
    )

    assert f"make-data ({first.id})" in second.status.message
    client.wait(second.id, pb.PHASE_SUCCEEDED)
    assert client.logs(second.id) == ["42", "42"]


def test_a_resume_has_the_directory_and_continues_the_curve(client):
    script = f"""cd "$SLIPWAY_JOB_DIR"; step=$(($(cat step || echo 0) + 1)); echo $step > step
        {report("$step", loss="$LOSS")}; echo "from [$SLIPWAY_RESUMED_FROM]"; [ $step = 2 ]"""
    failed = client.run(stored("train", script, envVars={"LOSS": "9"}), expect=pb.PHASE_FAILED)

    resumed = client.resume(failed.id, overrides=["meta.envVars.LOSS=4"])

    client.wait(resumed.id, pb.PHASE_SUCCEEDED)
    assert client.logs(resumed.id)[-1] == f"from [{failed.id}]"
    assert client.download(resumed.id, "step") == b"2\n"
    assert client.curves(resumed.id) == {"loss": [(1, 9), (2, 4)]}
    assert client.curves(failed.id) == {"loss": [(1, 9)]}


def test_a_sweep_stops_the_trial_whose_goal_is_nan_and_names_the_best(client):
    script = f"{report(1, loss='$X')}; [ $X != NaN ] || sleep 3600"
    created = client.sweep("Create", spec=sweep(script, {"X": [3, "NaN", 2]}))

    status = client.wait_sweep(created.id).status

    assert (status.phase, status.succeeded, status.stopped) == (pb.PHASE_SUCCEEDED, 2, 1)
    assert (status.best.number, status.best.value) == (3, 2)
    stopped = client.get(client.trials(created.id)[1].experiment_id).status
    assert (stopped.phase, stopped.reason) == (pb.PHASE_CANCELLED, pb.REASON_STOPPED_EARLY)
    assert len(stopped.attempts) == 1
    assert "NaN" in stopped.message
