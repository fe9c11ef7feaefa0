"""A job from a command, with no spec file."""

import json
import sys

import pytest

from support.api import pb
from support.specs import FOREVER, job


def test_replicas_run_the_command_word_for_word_here_as_pytorch(cli):
    (cli.directory / "train.py").write_text(
        "import json, os, sys\n"
        "with open('rank' + os.environ['RANK'], 'w') as file:\n"
        "    json.dump([os.environ['WORLD_SIZE'], *sys.argv[1:]], file)\n"
    )
    words = [
        "--help",
        "--",
        "",
        "null",
        "0.10",
        "a b",
        "$HOME",
        "[x], 'y': \\",
        "é\u2028😀\n\x7f\x85",
    ]

    cli("run", "--replicas", "2", "--label", "a=b", "--", sys.executable, "train.py", *words)

    for rank in "01":
        assert json.loads((cli.directory / f"rank{rank}").read_text()) == ["2", *words]
    meta = cli.json("get", "train")["spec"]["meta"]
    assert (meta["framework"], meta["labels"]) == ("PyTorch", {"a": "b"})


def test_the_flags_make_a_spec_that_can_be_printed(cli):
    flags = ["--gpus", "2", "--resources", "cpu=4", "--image", "a:1", "--set", "meta.priority=3"]

    spec = json.loads(cli("validate", "-o", "json", *flags, "--", "python", "-m", "lab.fit").stdout)

    assert (spec["meta"]["name"], spec["meta"]["framework"]) == ("lab.fit", "Generic")
    assert (spec["meta"]["priority"], spec["environment"]) == (3, {"image": "a:1"})
    assert spec["spec"] == {"Worker": {"replicas": 1, "resources": "cpu=4,nvidia.com/gpu=2"}}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give either a spec FILE, or a command after --"),
        (["job.yaml", "--", "true"], "give either a spec FILE"),
        (["job.yaml", "--replicas", "2"], "--set spec.Worker.replicas=4"),
        (["--replicas", "2", "python", "train.py"], "go with a command"),
        (["--gpus", "-1", "--", "true"], "--gpus"),
        (["--replicas", "0", "--", "true"], "give a role a replica"),
        (["--framework", "Torch", "--", "true"], "meta.framework"),
        (["--resources", "memory=2GB", "--", "true"], "spec.Worker.resources"),
    ],
)
def test_a_mistake_is_named(cli, words, message):
    cli.write(job())

    assert message in cli("submit", *words, code=2).stderr


def test_cancel_takes_a_name_that_only_one_unfinished_experiment_has(slipwayd, cli):
    cli.use(slipwayd)
    client = slipwayd.client
    first, second = (client.create(job(FOREVER)).id for _ in range(2))
    client.run(job())

    assert "several experiments are named" in cli("cancel", "test", code=2).stderr
    cli("cancel", second)
    cli("cancel", "test")

    assert client.get(first).status.phase == pb.PHASE_CANCELLED
