"""The examples train, as their spec files have them."""

import json
import os
import re
import signal
import subprocess

import pytest

from support.api import pb
from support.history import reasons
from support.paths import ROOT, conda_program
from support.waiting import wait_until

EXAMPLES = ROOT / "examples"
TRAINING_TIMEOUT = 600

# Each example fills the machine, so they take turns.
pytestmark = pytest.mark.xdist_group("examples")


@pytest.fixture
def submit(client, tmp_path):
    """Submits a spec file from its own directory, as `slipway run` does."""

    def submit(name, *overrides, packages=None):
        path = "/usr/bin:/bin"
        if packages:
            path = f"{conda_program(packages, 'python3').parent}:{path}"
        env = {"PATH": path, "HOME": tmp_path, "TMPDIR": tmp_path}
        context = {
            "working_directory": str((EXAMPLES / name).parent),
            "environment": [os.fsencode(f"{key}={value}") for key, value in env.items()],
        }
        text = (EXAMPLES / name).read_text()
        return client.create(text, overrides=overrides, launch_context=context).id

    return submit


def numbers_after(prefix, lines):
    return [float(found) for found in re.findall(rf"{prefix} ([\d.]+)", "\n".join(lines))]


def assert_trains(client, experiment_id):
    done = client.wait(experiment_id, timeout=TRAINING_TIMEOUT)
    lines = client.logs(experiment_id)
    assert done.status.phase == pb.PHASE_SUCCEEDED, "\n".join([done.status.message, *lines])
    [accuracy] = numbers_after("test accuracy:", lines)
    assert accuracy > 0.9
    [loss] = [series for series in client.metrics(experiment_id).series if series.name == "loss"]
    assert len(loss.steps) > 0
    return done, lines


@pytest.mark.parametrize(
    ("name", "packages", "ranks"),
    [
        ("accelerate-digits/experiment.yaml", "frameworks", 3),
        ("jax-digits/experiment.yaml", "frameworks", 3),
        ("lightning-digits/experiment.yaml", "frameworks", 3),
        ("pytorch-digits/experiment.yaml", None, 3),
        ("pytorch-digits/torchrun.yaml", None, 4),
        ("tensorflow-digits/experiment.yaml", "tensorflow", 0),
        ("tensorflow-ps-digits/experiment.yaml", "tensorflow", 0),
        ("xgboost-digits/experiment.yaml", None, 3),
        ("xgboost-digits/experiment.yaml", "frameworks", 3),
    ],
)
def test_an_example_trains_at_its_first_attempt(client, submit, name, packages, ranks):
    """With no `packages` it runs on Debian's."""
    files = set(EXAMPLES.rglob("*"))

    done, lines = assert_trains(client, submit(name, packages=packages))

    assert reasons(done) == ["UNSPECIFIED"]
    assert "never met" not in done.status.message
    announced = re.findall(r"rank (\d+) of (\d+)", "\n".join(lines))
    assert sorted(announced) == [(str(rank), str(ranks)) for rank in range(ranks)]
    assert set(EXAMPLES.rglob("*")) == files


def test_the_json_example_is_the_same_spec_as_the_yaml(client):
    folder = EXAMPLES / "xgboost-digits"

    verdicts = [client.validate((folder / f"experiment.{x}").read_text()) for x in ("json", "yaml")]

    assert verdicts[0].spec.meta.name == "xgboost-digits"
    assert verdicts[0].spec == verdicts[1].spec


def test_pytorch_resumes_from_its_checkpoint_after_a_crash_and_after_an_update(client, submit):
    train = "meta.cmd=python3 train.py --steps"
    experiment_id = submit("pytorch-digits/experiment.yaml", f"{train} 100000000")

    def master_says(prefix, attempt):
        return numbers_after(prefix, client.logs(experiment_id, role="Master", attempt=attempt))

    client.wait_for_log(experiment_id, "loss", role="Master")
    running = client.wait(experiment_id, pb.PHASE_RUNNING)
    worker = next(each for each in running.status.attempts[0].replicas if each.role == "Worker")
    os.killpg(worker.pid, signal.SIGKILL)
    client.wait_for_log(experiment_id, "loss", role="Master", attempt=2)
    client.update(experiment_id, overrides=[f"{train} 200"])

    done, _ = assert_trains(client, experiment_id)
    assert reasons(done) == ["EXIT_CODE", "UPDATED", "UNSPECIFIED"]
    cause = done.status.attempts[0].cause
    assert (cause.role, cause.index) == ("Worker", worker.index)
    [first_stop], [second_stop] = (master_says("stopped at step", n) for n in (1, 2))
    assert 40 <= first_stop < second_stop
    assert master_says("resumed from step", 2) == [first_stop]
    assert master_says("resumed from step", 3) == [second_stop]


@pytest.fixture
def debian_cli(cli):
    """Its jobs find Debian's Python first."""
    cli.env["PATH"] = "/usr/bin:/bin"
    return cli


def run_to_the_end(cli, *words):
    """What a command that trains prints with -o json."""
    process = cli.spawn(*words, "-o", "json", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    output, errors = process.communicate(timeout=TRAINING_TIMEOUT)
    assert process.returncode == 0, errors.decode()
    return json.loads(output)


def test_stopping_early_finds_a_model_as_good_as_the_full_grids_in_half_the_steps(debian_cli):
    spec = EXAMPLES / "sweep-digits/sweep.yaml"

    early = run_to_the_end(debian_cli, "run", spec)
    full = run_to_the_end(debian_cli, "run", spec, "--set", "sweep.earlyStopping=null")

    assert len(early["trials"]) == full["status"]["succeeded"] == 27
    best, steps = (
        [each["status"]["best"]["value"] for each in (early, full)],
        [sum(trial["step"] for trial in each["trials"]) for each in (early, full)],
    )
    print(f"best accuracies: {best}; epochs: {steps}")
    assert best[0] >= best[1] - 0.01 > 0.95
    assert steps[0] <= steps[1] / 2


def test_a_pipeline_prepares_trains_and_evaluates(debian_cli):
    output = debian_cli("run", EXAMPLES / "pipeline-digits/pipeline.yaml").stdout

    [accuracy] = numbers_after("test accuracy:", [output])
    assert accuracy > 0.9


def test_a_cancelled_run_resumes_from_its_step_and_its_curve_goes_on(client, submit):
    train = "meta.cmd=python3 train.py --steps"
    first = submit("pytorch-digits/experiment.yaml", f"{train} 100000000")
    client.wait_for_log(first, "loss", role="Master")
    client.cancel(first)
    client.wait(first, pb.PHASE_CANCELLED)
    [stop] = numbers_after("stopped at step", client.logs(first, role="Master"))
    last = int(stop) // 40 * 40 + 200

    second = client.resume(first, overrides=[f"{train} {last}"]).id

    assert_trains(client, second)
    assert numbers_after("resumed from step", client.logs(second, role="Master")) == [stop]
    assert [step for step, _ in client.curves(second)["loss"]] == list(range(40, last + 1, 40))


def test_of_four_ranks_the_one_that_sleeps_before_an_all_reduce_is_named(client, submit):
    hung = submit("hang-digits/experiment.yaml", "runPolicy.stallTimeoutSeconds=45")
    client.wait_for_log(hung, '"step": 99')

    def settled_stacks():
        report = client.inspect("GetStacks", hung)
        ranks = [stack for stack in report.stacks if not stack.auxiliary]
        return (
            [stack.count for stack in ranks] == [1, 3] and "next_batch" in report.summary and ranks
        )

    odd, others = wait_until(settled_stacks, lambda: client.inspect("GetStacks", hung))
    assert (list(odd.processes), odd.differs, others.differs) == (
        ["worker-2 (rank 2)"],
        True,
        False,
    )
    assert any("all_reduce" in frame for frame in others.frames)

    status = client.wait(hung, pb.PHASE_FAILED).status
    assert (status.reason, len(status.attempts)) == (pb.REASON_STALLED, 1)
    assert re.search(r"worker-2 \(rank 2\) differs .* in next_batch", status.message)
    assert (status.attempts[0].cause.index, status.attempts[0].cause.stacks[0]) == (2, odd)
