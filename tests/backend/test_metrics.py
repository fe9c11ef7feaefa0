"""Training curves, from the leader's output."""

import itertools
import math

from support.client import refused
from support.waiting import wait_until


def job(cmd, roles=("Master", "Worker")):
    return {
        "meta": {"name": "curves", "framework": "PyTorch", "cmd": cmd},
        "spec": {role: {} for role in roles},
        "runPolicy": {"retryDelay": "0s"},
    }


def points(found):
    return {one.name: list(zip(one.steps, one.values, strict=True)) for one in found.series}


def test_the_leaders_lines_become_series_and_a_retry_replaces_the_steps_it_repeats(client):
    script = """
        say() { echo "slipway-metrics {\\"step\\": $1, \\"loss\\": $2}"; }
        if [ $SLIPWAY_ROLE = worker ]; then say 9 99; exit; fi
        if [ $SLIPWAY_ATTEMPT = 1 ]; then say 1 0.5; say 2 0.4; say 3 0.3; exit 1; fi
        say 2 0.25
        echo 'a bar |###| slipway-metrics {"step": 4, "loss": 0.125, "note": "best"}'
    """
    experiment = client.run(job(script))
    found = client.metrics(experiment.id)
    assert points(found) == {"loss": [(1, 0.5), (2, 0.25), (4, 0.125)]}
    assert found.warnings == ['"note" was left out: it is not a number']
    assert points(client.metrics(experiment.id, latest_only=True)) == {"loss": [(4, 0.125)]}
    client.delete(experiment.id)
    with refused("NOT_FOUND"):
        client.metrics(experiment.id)


def test_a_series_is_there_while_the_job_runs_and_may_hold_nan(client):
    experiment = client.create(
        job("""echo 'slipway-metrics {"loss": NaN}'; sleep 600""", roles=["Worker"])
    )
    wait_until(lambda: client.metrics(experiment.id).series, "a series")
    [(step, value)] = points(client.metrics(experiment.id))["loss"]
    assert step == 1
    assert math.isnan(value)


def test_a_long_series_is_thinned_evenly_and_a_rare_one_is_kept_whole(client):
    script = """
        seq 20000 | sed 's/.*/slipway-metrics {"step": &, "loss": &}/;
                         /"step": [0-9]*000,/s/}/, "accuracy": 1}/'
    """
    found = points(client.metrics(client.run(job(script, roles=["Worker"])).id))
    steps = [step for step, _ in found["loss"]]
    assert 500 <= len(steps) <= 1000
    assert (steps[0], steps[-1]) == (1, 20000)
    assert max(b - a for a, b in itertools.pairwise(steps)) <= 100
    assert all(step == value for step, value in found["loss"])
    assert [step for step, _ in found["accuracy"]] == list(range(1000, 20001, 1000))


def test_hundreds_of_series_in_one_long_line_are_all_kept(client):
    script = """
        printf 'slipway-metrics {"loss": 0.5'
        seq 800 | sed 's/.*/, "grad_norm.of.the.layer.&": &/' | tr -d '\\n'
        echo '}'
    """
    found = client.metrics(client.run(job(script, roles=["Worker"])).id)
    assert (len(found.series), points(found)["loss"], found.warnings) == (801, [(1, 0.5)], [])


def test_an_evaluator_has_its_own_series_and_a_workers_are_not_dropped_in_silence(client):
    spec = job(
        """echo "slipway-metrics {\\"of_$SLIPWAY_ROLE\\": 1}" """, ["Chief", "Worker", "Evaluator"]
    )
    spec["meta"]["framework"] = "TensorFlow"
    found = client.metrics(client.run(spec).id)
    assert list(points(found)) == ["evaluator/of_evaluator", "of_chief"]
    assert found.warnings == ['"of_worker" of worker-0 was left out: print it on chief-0']
