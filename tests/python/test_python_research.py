"""Sweeps, dependencies, resumes and a look inside a job, with the Python package."""

import pytest

from support.specs import FOREVER, job, named, report

pytestmark = pytest.mark.xdist_group("python")


def test_a_sweep_gives_its_best_and_its_trials_sort_by_their_metric(python):
    def program(spec):
        import slipway

        client = slipway.Client()
        search = {
            "parameters": {"X": [3, 1e-5, 2]},
            "goal": {"metric": "loss", "direction": "minimize"},
        }
        sweep = client.sweep(spec, search).wait(timeout=100)
        assert sweep.phase == slipway.Phase.SUCCEEDED
        assert [each.id for each in client.sweeps()] == [client.get_sweep(sweep.id).id]
        ranked = client.list(order_by="metrics.loss", metrics=["loss"])
        assert ranked[0].id == sweep.best.experiment_id
        values = [[trial.value for trial in sweep.trials()], [x.latest["loss"] for x in ranked]]
        sweep.delete()
        assert client.sweeps() == []
        return values

    assert python(program, job(report(1, loss="$X"))) == [[3, 1e-5, 2], [1e-5, 2, 3]]


def test_a_job_is_looked_into_and_resumed_and_another_follows_it(python):
    def program(first, second):
        import slipway

        client = slipway.Client()
        job = client.submit(first)
        next(each for each in job.watch() if each.phase == slipway.Phase.RUNNING)
        ran = job.exec(["sh", "-c", 'cat > "$SLIPWAY_JOB_DIR/note"; exit 3'], input=b"hello")
        assert job.resources()[0].use.memory_bytes > 0
        assert "no Python process" in job.stacks().warnings[0]
        resumed = job.cancel().wait().resume({"meta.cmd": "true"})
        later = client.submit(second, after=[resumed]).wait()
        return [ran.returncode, *map(str, later.logs())]

    second = named("second", 'cat "$SLIPWAY_AFTER_FIRST_DIR/note"')
    assert python(program, named("first", FOREVER), second) == [3, "hello"]
