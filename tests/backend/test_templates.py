"""Job types, values and environments work alike on every backend."""

import json

import pytest

from support.api import pb
from support.specs import job
from support.templates import AWKWARD_VALUES, Environments, Templates, template


@pytest.fixture
def templates(client):
    return Templates(client)


def test_values_arrive_as_typed_whatever_surrounds_them(client, templates):
    names = [f"v{index}" for index in range(len(AWKWARD_VALUES))]
    lines = ["show() { printf '%s|' \"$@\" | od -An -v -tx1 | tr -d ' \\n'; echo; }"]
    for quoted in ("{{X}}", "'{{X}}'", '"{{X}}"', '"$(printf %s {{X}})"', '"$X"'):
        lines.append(" ".join(["show", *(quoted.replace("X", name) for name in names)]))
    variables = {name: "{{X}}".replace("X", name) for name in names}
    templates.create(template("echo", names, "\n".join(lines), meta={"envVars": variables}))

    done = templates.run("echo", dict(zip(names, AWKWARD_VALUES, strict=True)))

    shown = [bytes.fromhex(line).decode() for line in client.logs(done.id)]
    assert shown == ["".join(f"{value}|" for value in AWKWARD_VALUES)] * 5


@pytest.mark.parametrize(
    ("name", "params", "lines"),
    [
        ("single-task", {}, ["worker-0 /"]),
        ("tensorflow-single", {}, ["worker-0 /"]),
        ("pytorch-distributed", {}, ["worker-0 0/2", "worker-1 1/2"]),
        ("xgboost-distributed", {"worker_count": "2"}, ["worker-0 0/2", "worker-1 1/2"]),
    ],
)
def test_a_job_type_runs_with_just_a_command(client, templates, name, params, lines):
    command = 'echo "$SLIPWAY_ROLE-$SLIPWAY_INDEX $RANK/$WORLD_SIZE"'

    done = templates.run(name, {"command": command, **params})

    assert sorted(client.logs(done.id)) == lines
    assert (done.spec.meta.name, done.template.name, done.template.revision) == (name, name, 1)


def test_unequal_roles_succeed_and_so_does_their_clone_with_the_same_values(client, templates):
    params = {
        "ps_count": "1",
        "ps_resources": "cpu=50m,memory=32Mi",
        "ps_command": "echo serving; sleep 3600",
        "worker_count": "2",
        "worker_resources": "cpu=100m,memory=64Mi",
        "worker_command": 'echo "$TF_CONFIG"',
    }
    first = templates.run("tensorflow-distributed", params, experiment_name="uneven")

    clone = client.wait(client.clone(first.id).id, pb.PHASE_SUCCEEDED)

    assert params.items() <= dict(clone.template.params).items()
    assert clone.template == first.template
    assert clone.spec.meta.name.startswith("uneven-")
    assert {
        role: (task.replicas, task.resources, task.cmd) for role, task in clone.spec.spec.items()
    } == {
        "Ps": (1, params["ps_resources"], params["ps_command"]),
        "Worker": (2, params["worker_resources"], params["worker_command"]),
    }
    for done in (first, clone):
        clusters = [json.loads(line)["cluster"] for line in client.logs(done.id, role="Worker")]
        assert [(len(each["ps"]), len(each["worker"])) for each in clusters] == [(1, 2)] * 2


def test_an_environment_gives_its_image_and_variables_even_once_deleted(backend, client):
    environments = Environments(client)
    variables = {"A": "$(env)", "B": "env"}
    environments.create({"name": "base", "image": backend.image, "envVars": variables})
    spec = job('echo "$A $B"', meta={"envVars": {"B": "own"}}) | {"environment": {"name": "base"}}
    first = client.run(json.dumps(spec))
    environments.delete("base")

    clone = client.wait(client.clone(first.id).id, pb.PHASE_SUCCEEDED)

    assert client.logs(first.id) == client.logs(clone.id) == ["$(env) own"]
