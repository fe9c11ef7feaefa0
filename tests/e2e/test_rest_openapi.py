"""/openapi.json is valid, and true."""

import base64
import json
import subprocess

import jsonschema
import pytest

from support.api import pb
from support.archives import archive
from support.paths import conda_program
from support.rest import Rest
from support.specs import FOREVER, job, report, sweep
from support.waiting import TIMEOUT


class Contract:
    """Checks calls against the document, which is made to forbid members that it does not list."""

    def __init__(self, rest):
        self.rest = rest
        self.document = rest.call("GET", "/openapi.json")
        for schema in self.document["components"]["schemas"].values():
            if "properties" in schema:
                schema["additionalProperties"] = False
        self.unused = {
            (method, path) for path, methods in self.document["paths"].items() for method in methods
        }

    def check(self, value, content):
        schema = content["content"]["application/json"]["schema"]
        schema = {**schema, "components": self.document["components"]}
        jsonschema.Draft202012Validator(schema).validate(value)

    def call(self, method, template, body=None, *, status=200, id="", **query):
        operation = self.document["paths"][template][method]
        assert set(query) <= {each["name"] for each in operation["parameters"]}
        if body is not None:
            self.check(body, operation["requestBody"])
        path = (
            template.format(id=id, name=id, namespace=id)
            + "?"
            + "&".join(f"{k}={v}" for k, v in query.items())
        )
        answer = self.rest.send(method.upper(), path, body)
        assert answer.status == status, answer.body
        for value in answer.lines:
            self.check(value, operation["responses"]["200" if status == 200 else "default"])
        self.unused.discard((method, template))
        return answer.lines[0]


def test_the_document_passes_a_validator(slipwayd, tmp_path):
    path = tmp_path / "openapi.json"
    path.write_bytes(Rest.of(slipwayd).send("GET", "/openapi.json").body)

    validator = conda_program("test", "openapi-spec-validator")
    subprocess.run([validator, path], check=True, timeout=TIMEOUT)

    document = json.loads(path.read_text())
    assert "Submits a job" in document["paths"]["/v1/experiments"]["post"]["description"]
    assert not [name for name in document["components"]["schemas"] if "Orders" in name]


def test_every_route_answers_as_the_document_says(deploy, receiver, tmp_path):
    slipwayd = deploy("--storage-root", tmp_path / "storage")
    client = slipwayd.client
    contract = Contract(Rest.of(slipwayd))
    call = contract.call
    one = "/v1/experiments/{id}"
    failed = client.run(job(r"printf '\377\n'; exit 1", backoffLimit=1), expect=pb.PHASE_FAILED).id

    running = call("post", "/v1/experiments", {"spec": job(FOREVER)})["id"]
    call("patch", one, {"overrides": ["meta.tags=[a]"]}, id=running)
    call("post", one + ":clone", {"validateOnly": True}, id=running)
    client.wait(running, pb.PHASE_RUNNING)
    assert call("get", one + "/resources", id=running)["replicas"]
    assert call("get", one + "/stacks", id=running)["warnings"]
    call("post", one + ":exec", {"command": ["echo", "hi"]}, id=running)
    call("post", one + ":cancel", {}, id=running)
    client.wait(running)
    call("post", one + ":resume", {"validateOnly": True}, id=running)
    spec = sweep(report(1, loss="$X"), {"X": ["NaN", 1]})
    search = client.wait_sweep(call("post", "/v1/sweeps", {"spec": spec})["id"]).id
    call("get", "/v1/sweeps")
    assert call("get", "/v1/sweeps/{id}", id=search)["status"]["best"]
    assert call("get", "/v1/sweeps/{id}/trials", id=search)["trials"][0]["value"] == "NaN"
    call("post", "/v1/sweeps/{id}:cancel", {}, id=search, status=400)
    call("delete", "/v1/sweeps/{id}", id=search)
    call("get", "/v1/experiments", pageSize=2, phase="PHASE_FAILED")
    call("get", one + "/logs", id=failed, tailLines=5)
    call("get", "/v1/events:watch", experimentId=failed)
    call("post", "/v1/specs:validate", {"spec": job()})
    assert call("post", "/v1/specs:validate", {"text": "meta: {}"})["violations"]
    experiment = call("get", one, id=failed)
    call("delete", one, id=failed)
    script = """echo 'slipway-metrics {"a": 1, "b": NaN}' | tee $SLIPWAY_JOB_DIR/f"""
    stored = client.run(job(script) | {"storage": {}}).id
    assert len(call("get", one + "/metrics", id=stored)["series"]) == 2
    assert len(call("get", one + "/attempts", id=stored)["attempts"]) == 1
    assert call("get", one + "/outputs", id=stored)["outputs"]
    call("get", one + "/outputs:download", id=stored, path="missing", status=404)
    call("get", "/v1/targets")
    call("patch", "/v1/queues/{namespace}", {"paused": True, "weight": 1.5}, id="held")
    client.create(job(meta={"namespace": "held"}))
    assert call("get", "/v1/queues/{namespace}", id="held", jobLimit=1)["waitingJobs"]
    call("get", "/v1/queues")
    assert call("get", "/v1/usage", groupBy="owner", startTime="2020-01-01T00:00:00Z")["rows"]
    for verb in ("pause", "retire", "resume"):
        call("post", f"/v1/targets/{{name}}:{verb}", {}, id="default")
    call("post", "/v1/snapshots", {"archive": base64.b64encode(archive({"a": ""})).decode()})
    call("post", "/v1/templates/{name}:submit", {"params": {"command": "true"}}, id="single-task")
    text = call("post", "/v1/templates/{name}:preview", {}, id="single-task")["text"]
    call("post", "/v1/templates:match", {"text": text})
    for kind, value in [("template", {"spec": job()}), ("environment", {"image": "a"})]:
        body = {kind: {"name": "mine", **value}}
        call("post", f"/v1/{kind}s", body)
        call("get", f"/v1/{kind}s")
        call("patch", f"/v1/{kind}s/{{name}}", body, id="mine")
        call("get", f"/v1/{kind}s/{{name}}", id="mine")
        call("delete", f"/v1/{kind}s/{{name}}", id="mine")
    call("post", "/v1/experiments:batchCreate", {"requests": [{"spec": job()}]})
    call("get", "/v1/experiments:batchGet", ids=stored, view="VIEW_BASIC")
    call("post", "/v1/experiments:batchCancel", {"ids": [stored], "reason": "enough"})
    for kind, body in [("secret", {"value": "a"}), ("webhook", {"url": receiver.url})]:
        call("post", f"/v1/{kind}s", {"name": "mine", **body})
        call("get", f"/v1/{kind}s")
        call("patch", f"/v1/{kind}s/{{name}}", body, id="mine")
        call("get", f"/v1/{kind}s/{{name}}", id="mine")
        call("delete", f"/v1/{kind}s/{{name}}", id="mine")
    call("get", "/v1/me")
    call("get", "/v1/signIn")
    assert contract.unused == set()

    call("post", "/v1/experiments", {"text": "meta: {}"}, status=400)
    call("get", one, id=failed, status=404)
    call("get", one + "/logs", id=failed, status=404)
    call("get", one + "/logs", id=failed, index="first", status=400)

    experiment["status"]["attempts"][0]["unlisted"] = 1
    with pytest.raises(jsonschema.ValidationError):
        contract.check(experiment, contract.document["paths"][one]["get"]["responses"]["200"])
