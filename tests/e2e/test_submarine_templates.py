"""Templates and environments over HTTP: Submarine's routes, and files sent to /v1."""

import pytest
import yaml

from support.api import pb
from support.rest import Rest
from support.specs import job
from support.submarine import Submarine
from support.templates import template

YAML = {"Content-Type": "application/yaml"}
TEMPLATE = {
    "name": "tf-mnist",
    "author": "someone",
    "description": "An example",
    "parameters": [
        {"name": "learning_rate", "value": 0.2, "required": False, "description": "The rate"},
        {"name": "experiment_name", "value": None, "required": "TRUE", "description": None},
    ],
    "experimentSpec": {
        "meta": {
            "name": "{{experiment_name}}",
            "framework": "TensorFlow",
            "cmd": "echo --learning_rate={{learning_rate}}",
            "envVars": {"ENV1": "ENV1"},
            "tags": [],
        },
        "environment": {"image": "apache/submarine:tf-mnist", "name": None},
        "spec": {"Worker": {"replicas": 1, "resources": "cpu=100m,memory=64M"}},
        "code": None,
    },
}
ENVIRONMENT = {
    "name": "my-env",
    "dockerImage": "example/conda:1",
    "kernelSpec": {
        "name": "py3",
        "channels": ["defaults"],
        "condaDependencies": ["numpy=1.20"],
        "pipDependencies": [],
    },
    "description": None,
    "image": None,
}


@pytest.fixture
def submarine(deploy):
    return Submarine(deploy("--allow-anonymous"))


def failure(envelope):
    return envelope["code"], envelope["message"]


def test_a_template_is_registered_fetched_saved_again_and_deleted(submarine):
    created = submarine.result("POST", "/template", TEMPLATE)
    spec = submarine.result("GET", "/template/tf-mnist")["experimentTemplateSpec"]

    assert spec == created["experimentTemplateSpec"]
    assert list(created["experimentTemplateId"]) == ["id", "serverTimestamp"]
    assert [tuple(each.values()) for each in spec["parameters"]] == [
        ("learning_rate", "0.2", "false", "The rate"),
        ("experiment_name", None, "true", ""),
        ("spec.Worker.replicas", "1", "false", ""),
        ("spec.Worker.resourceMap.cpu", "100m", "false", ""),
        ("spec.Worker.resourceMap.memory", "64M", "false", ""),
    ]
    spec["experimentSpec"]["spec"]["Worker"]["replicas"] = 2
    patched = submarine.result("PATCH", "/template/tf-mnist", spec)
    spec["parameters"][2]["value"] = "2"
    assert patched["experimentTemplateSpec"] == spec
    assert patched in submarine.result("GET", "/template")
    assert submarine.send("POST", "/template", TEMPLATE)["code"] == 400
    assert submarine.result("DELETE", "/template/tf-mnist") == patched
    for method, path in [("GET", "/template/tf-mnist"), ("POST", "/experiment/tf-mnist")]:
        assert failure(submarine.send(method, path)) == (404, "ExperimentTemplate not found.")


@pytest.mark.parametrize("as_yaml", [False, True])
def test_a_template_is_submitted_with_numbers_and_per_role_parameters(submarine, as_yaml):
    def send(path, body):
        return submarine.send("POST", path, *((yaml.dump(body), YAML) if as_yaml else (body,)))

    params = {"experiment_name": "m", "learning_rate": 0.01, "spec.Worker.replicas": 2}
    params["spec.Worker.resourceMap.memory"] = "32M"
    send("/template", TEMPLATE)

    made = send("/experiment/tf-mnist", {"params": params})["result"]

    assert (made["status"], made["spec"]["meta"]["name"]) == ("Accepted", "m")
    assert made["spec"]["spec"]["Worker"]["resourceMap"] == {"cpu": "100m", "memory": "32M"}
    submarine.wait(made["experimentId"], "Succeeded")
    assert submarine.client.logs(made["experimentId"]) == ["--learning_rate=0.01"] * 2
    code, message = failure(send("/experiment/tf-mnist", {"params": {"nope": 1}}))
    assert (code, "nope" in message, "experiment_name: is required" in message) == (400, True, True)


def test_an_environment_keeps_its_kernel_spec(submarine):
    spec = job() | {"environment": {"name": "my-env"}}
    created = submarine.result("POST", "/environment", ENVIRONMENT)

    assert created["environmentSpec"] == ENVIRONMENT
    assert submarine.result("GET", "/environment") == [created]
    assert submarine.send("POST", "/environment", ENVIRONMENT)["code"] == 400
    done = submarine.client.wait(submarine.create(spec), pb.PHASE_SUCCEEDED)
    assert done.resolved_environment.image == "example/conda:1"
    warnings = submarine.result("GET", f"/experiment/{done.id}")["warnings"]
    assert any("not installed" in each for each in warnings)
    changed = ENVIRONMENT | {"dockerImage": "example/conda:2"}
    patched = submarine.result("PATCH", "/environment/my-env", changed)
    assert patched == created | {"environmentSpec": changed}
    assert submarine.result("DELETE", "/environment/my-env") == patched
    for call in [("GET", "/environment/my-env"), ("POST", "/experiment", spec)]:
        assert failure(submarine.send(*call)) == (404, "Environment not found.")
    assert failure(submarine.send("POST", "/environment")) == (400, "Invalid environment spec.")


def test_a_list_has_more_than_one_page_of_them(submarine):
    names = [f"e{index:03}" for index in range(105)]
    for name in names:
        submarine.result("POST", "/environment", {"name": name})

    listed = submarine.result("GET", "/environment")

    assert [each["environmentSpec"]["name"] for each in listed] == names


def test_v1_takes_a_file_as_it_is_and_numbers_as_values(slipwayd):
    rest = Rest.of(slipwayd)
    rest.call("POST", "/v1/templates", template("a", ["n"], "echo {{n}}"))
    rest.call("POST", "/v1/templates", yaml.dump(TEMPLATE), YAML)
    rest.call("PATCH", "/v1/templates/a", rest.call("GET", "/v1/templates/a"))

    made = rest.call("POST", "/v1/templates/a:submit", '{"params": {"n": 0.10}}')

    assert made["spec"]["meta"]["cmd"] == "echo 0.10"
    assert made["template"]["revision"] == 2
