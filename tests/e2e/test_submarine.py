"""Submarine's routes, called as pysubmarine 0.8 calls them: the same headers, paths and bodies."""

import re

import pytest
import yaml

from support.api import pb
from support.rest import Rest
from support.specs import FOREVER, job
from support.submarine import Submarine
from support.waiting import wait_until

TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
TIMES = ["acceptedTime", "createdTime", "runningTime", "finishedTime"]


@pytest.fixture
def submarine(deploy):
    return Submarine(deploy("--allow-anonymous"))


def tensorflow_spec(cmd):
    task = {"replicas": 1, "resources": "cpu=100m,memory=128M"}
    return {
        "meta": {
            "name": "mnist-dist",
            "namespace": "default",
            "framework": "Tensorflow",
            "cmd": cmd,
            "envVars": {"ENV1": "ENV1", "learning_rate": 0.2},
        },
        "environment": {"image": "apache/submarine:tf-dist-mnist-test-1.0"},
        "spec": {"Worker": task, "Master": task},
    }


def test_an_experiment_from_create_to_delete(submarine):
    assert submarine.result("GET", "/experiment/ping") == "Pong"
    spec = tensorflow_spec('echo "$SLIPWAY_ROLE"; echo; echo "rate  $learning_rate"; echo')

    created = submarine.result("POST", "/experiment", spec)

    experiment_id = created["experimentId"]
    path = f"/experiment/{experiment_id}"
    assert created["status"] == "Accepted"
    assert [key for key in TIMES if created[key]] == ["acceptedTime"]
    assert submarine.result("GET", path)["createdTime"] == created["acceptedTime"]

    finished = submarine.wait(experiment_id, "Succeeded")
    assert all(TIME.fullmatch(finished[key]) for key in TIMES)
    meta = finished["spec"]["meta"]
    assert (meta["experimentId"], meta["name"], meta["tags"]) == (experiment_id, "mnist-dist", [])
    assert finished["spec"]["environment"]["image"] == spec["environment"]["image"]
    assert finished["spec"]["code"] is None
    assert finished["spec"]["spec"]["Worker"] == {
        **spec["spec"]["Worker"],
        **dict.fromkeys(["name", "image", "cmd", "envVars"]),
        "resourceMap": {"cpu": "100m", "memory": "128M"},
    }
    assert submarine.result("GET", "/experiment") == [finished]

    assert submarine.result("GET", f"/experiment/logs/{experiment_id}") == {
        "experimentId": experiment_id,
        "logContent": [
            {"podName": f"{experiment_id}-{role}-0", "podLog": [role, "", "rate  0.2"]}
            for role in ["master", "worker"]
        ],
    }

    deleted = submarine.result("DELETE", path)
    assert [deleted[key] for key in ["status", *TIMES]] == ["Deleted", None, None, None, None]
    for method, missing, body in [
        ("GET", path, None),
        ("PATCH", path, spec),
        ("DELETE", path, None),
        ("GET", f"/experiment/logs/{experiment_id}", None),
    ]:
        envelope = submarine.send(method, missing, body)
        assert (envelope["status"], envelope["message"]) == ("NOT_FOUND", "Not found experiment.")


def test_logs_can_be_polled_from_the_first_moment_and_only_grow(submarine):
    experiment_id = submarine.create(job("for n in $(seq 20); do echo $n; sleep 0.02; done"))
    seen = []

    def poll():
        status = submarine.result("GET", f"/experiment/{experiment_id}")["status"]
        for pod in submarine.result("GET", f"/experiment/logs/{experiment_id}")["logContent"]:
            seen.extend(pod["podLog"][len(seen) :])
        return status == "Succeeded"

    wait_until(poll, "success")
    assert seen == [str(number) for number in range(1, 21)]


def test_lists_filter_by_status_and_a_failure_says_why(submarine):
    ids = {
        "Running": submarine.create(job(FOREVER)),
        "Failed": submarine.create(job("exit 7", backoffLimit=0)),
        "Deleted": submarine.client.cancel(submarine.create(job(FOREVER))).id,
    }
    experiments = {status: submarine.wait(each, status) for status, each in ids.items()}

    assert experiments["Failed"]["reason"] == "exit_code"
    assert "7" in experiments["Failed"]["message"]
    for status, experiment_id in ids.items():
        listed = submarine.result("GET", f"/experiment/?status={status.lower()}")
        assert [each["experimentId"] for each in listed] == [experiment_id]
    pod = {"podName": f"{ids['Running']}-worker-0", "podLog": []}
    assert submarine.result("GET", "/experiment/logs?status=Running") == [
        {"experimentId": ids["Running"], "logContent": [pod]}
    ]
    assert submarine.send("GET", "/experiment?status=Done")["code"] == 400


def test_a_list_is_whole_however_many_pages_it_takes(submarine):
    padding = {"envVars": {"PADDING": "x" * 3000}}
    ids = [submarine.create(job(meta=padding)) for _ in range(110)]

    listed = submarine.result("GET", "/experiment")

    assert [each["experimentId"] for each in listed] == ids[::-1]


def test_a_fetched_spec_can_be_submitted_again_with_slipways_own_fields(submarine):
    spec = {**tensorflow_spec("true"), "runPolicy": {"backoffLimit": 0}}
    spec["spec"]["Worker"] = {"command": ["echo", "a  b"], "envVars": {"OWN": "1"}}
    first = submarine.result("POST", "/experiment", spec)

    as_json = submarine.create(first["spec"])
    as_yaml = submarine.result(
        "POST", "/experiment", yaml.dump(first["spec"]), {"Content-Type": "application/yaml"}
    )

    original = submarine.client.get(first["experimentId"]).spec
    assert original.run_policy.HasField("backoff_limit")
    assert submarine.client.get(as_json).spec == original
    assert submarine.client.get(as_yaml["experimentId"]).spec == original


def test_a_patch_replaces_the_spec_and_keeps_the_id(submarine):
    experiment_id = submarine.create(tensorflow_spec(FOREVER))
    submarine.wait(experiment_id, "Running")

    patched = submarine.result("PATCH", f"/experiment/{experiment_id}", tensorflow_spec("echo new"))

    assert (patched["experimentId"], patched["spec"]["meta"]["cmd"]) == (experiment_id, "echo new")
    submarine.client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    logs = submarine.result("GET", f"/experiment/logs/{experiment_id}")
    assert logs["logContent"][0]["podLog"] == ["new"]


def test_a_bad_spec_is_a_bad_request_that_names_every_mistake(submarine):
    spec = tensorflow_spec("true")
    spec["spec"] = {"Wroker": {}, "Ps": {"resources": "memory=2GB"}}
    git = {"syncMode": "git", "git": {"url": "not a URL"}}

    for body, words in [
        (spec, ["spec.Wroker", "2GB"]),
        ("null", ["Invalid experiment spec."]),
        ('{"meta": ', ["line 1"]),
        ({**tensorflow_spec("true"), "code": git}, ["code"]),
    ]:
        envelope = submarine.send("POST", "/experiment", body)
        assert (envelope["status"], envelope["result"]) == ("BAD_REQUEST", None), envelope
        assert all(word in envelope["message"] for word in words), envelope
    assert submarine.client.list() == []


def test_what_slipway_lacks_is_said_in_an_envelope(submarine):
    for method, path, word in [
        ("GET", "/experiment/tensorboard", "TensorBoard"),
        ("GET", "/experiment/mlflow", "MLflow"),
    ]:
        envelope = submarine.send(method, path)
        assert (envelope["code"], word in envelope["message"]) == (501, True), envelope
    assert submarine.send("GET", "/notebook")["code"] == 404
    assert submarine.send("PUT", "/experiment")["code"] == 405


def test_the_clients_user_agent_is_no_credential(slipwayd):
    submarine = Submarine(slipwayd)

    assert submarine.send("GET", "/experiment")["status"] == "UNAUTHORIZED"
    assert submarine.result("GET", "/experiment", headers=Rest.of(slipwayd).headers) == []


@pytest.mark.parametrize(("cmd", "status"), [("exit 3", "Failed"), (FOREVER, "Running")])
def test_a_fetched_experiment_can_be_submitted_again(submarine, cmd, status):
    first = submarine.create(job(cmd, backoffLimit=0))
    submarine.wait(first, status)
    envelope = submarine.send("GET", f"/experiment/{first}")

    for body in (envelope, envelope["result"]):
        again = submarine.create(body)
        assert submarine.client.get(again).spec == submarine.client.get(first).spec
