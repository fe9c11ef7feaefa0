"""What the API makes of good and bad specs."""

import json

import pytest

from support.api import pb
from support.client import refused
from support.specs import job

BAD = """\
meta:
  name: bad
  framework: PyTorch
  cmd: "true"
spec:
  Master: {replicas: 2}
  Worker: {resources: "memory=2GB"}
runPolicy: {backoffLimit: -1}
"""
BAD_FIELDS = {"spec.Master.replicas", "spec.Worker.resources", "runPolicy.backoffLimit"}


def field_violations(error):
    status = pb.Status.FromString(dict(error.trailing_metadata())["grpc-status-details-bin"])
    details = pb.BadRequest()
    assert status.details[0].Unpack(details)
    return list(details.field_violations)


def test_a_bad_spec_is_refused_with_every_violation(client):
    with refused("INVALID_ARGUMENT") as caught:
        client.create(BAD)

    found = {each.field: each.description for each in field_violations(caught.value)}
    assert found.keys() == BAD_FIELDS
    assert "2Gi" in found["spec.Worker.resources"]
    assert "line 7" in found["spec.Worker.resources"]
    assert client.list() == []


def test_validation_answers_a_bad_spec_normally(client):
    verdict = client.validate(BAD)

    assert {each.field for each in verdict.violations} == BAD_FIELDS
    assert sorted(each.line for each in verdict.violations) == [6, 7, 8]
    assert not verdict.HasField("spec")


@pytest.mark.parametrize("separate", [False, True], ids=["slipwayd", "services"])
def test_many_violations_are_capped_and_the_rest_counted(deploy, separate):
    client = deploy(separate=separate).client
    spec = job(meta={"envVars": {f"{'数' * 30}={number}": "" for number in range(80)}})
    total = len(client.validate(spec).violations)
    assert total >= 80

    with refused("INVALID_ARGUMENT") as caught:
        client.create(spec)

    *shown, note = field_violations(caught.value)
    assert shown
    assert note.description.startswith(f"{total - len(shown)} more")


@pytest.mark.parametrize("text", ["", "{", "- a list", "meta: [", "\0"], ids=repr)
def test_text_that_is_no_spec_is_refused(client, text):
    with refused("INVALID_ARGUMENT") as caught:
        client.create(text)

    assert field_violations(caught.value)[0].description


def test_a_request_with_no_spec_is_refused(client):
    with refused("INVALID_ARGUMENT"):
        client.create(None)


def test_a_message_json_and_yaml_give_the_same_spec_with_its_defaults(client):
    spec = {"meta": {"name": "n", "framework": "pytorch", "cmd": "true"}, "spec": {"worker": {}}}
    yaml = "meta: {name: n, framework: pytorch, cmd: 'true'}\nspec: {worker: {}}\n"

    first, *others = (client.create(form).spec for form in (spec, json.dumps(spec), yaml))

    assert others == [first, first]
    assert (first.meta.framework, first.meta.namespace) == ("PyTorch", "default")
    assert first.spec["Worker"].replicas == 1
    assert first.run_policy.backoff_limit == 3


def test_overrides_change_the_spec(client):
    done = client.run(job("false"), overrides=["meta.cmd=echo hi", "spec.Worker.replicas=2"])

    assert client.logs(done.id) == ["hi", "hi"]


def test_validate_only_stores_nothing(client):
    checked = client.create(job(), validate_only=True, request_id="same")

    assert checked.spec.meta.namespace == "default"
    page = client.list_page()
    assert (len(page.experiments), page.sequence) == (0, 0)
    client.run(job("echo another spec"), request_id="same")


@pytest.mark.parametrize("resources", ["memory=100Ti", "nvidia.com/gpu=64"])
def test_what_can_never_fit_is_refused(client, resources):
    with refused("INVALID_ARGUMENT") as caught:
        client.create(job(roles={"Worker": {"resources": resources}}))

    assert field_violations(caught.value)[0].field.startswith("spec")


def test_an_unknown_target_is_refused_with_the_known_ones(client):
    with refused("INVALID_ARGUMENT") as caught:
        client.create(job(meta={"target": "elsewhere"}))

    [violation] = field_violations(caught.value)
    assert violation.field == "meta.target"
    assert "default" in violation.description


def test_an_image_is_unused_here_and_the_user_is_told(client):
    done = client.run({**job(), "environment": {"image": "registry.example/train:1"}})

    assert "environment.image" in [warning.field for warning in done.warnings]
