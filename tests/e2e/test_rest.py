"""The /v1 routes, as their clients use them."""

import json
import subprocess

import pytest
import yaml
from google.protobuf import json_format

from support.api import pb
from support.paths import conda_program
from support.rest import Rest, read_answer, server_sent_events, start_gateway
from support.specs import FOREVER, job
from support.waiting import TIMEOUT

AS_EVENTS = {"Accept": "text/event-stream"}
AS_YAML = {"Content-Type": "application/yaml"}


@pytest.fixture
def rest(slipwayd):
    return Rest.of(slipwayd)


def curl(rest, path, *arguments):
    token = [word for header in rest.headers.items() for word in ("-H", ": ".join(header))]
    argv = ["curl", "-sS", "--noproxy", "*", "--fail-with-body", *token, *arguments]
    return subprocess.check_output([*argv, rest.url + path], text=True, timeout=TIMEOUT)


def results(text):
    return [json.loads(line)["result"] for line in text.splitlines()]


def texts(responses):
    return [line["text"] for response in responses for line in response["lines"]]


@pytest.mark.parametrize("separate", [False, True], ids=["slipwayd", "slipway-gateway"])
def test_curl_submits_a_file_as_it_is_and_follows_the_job(deploy, tmp_path, separate):
    deployment = deploy(separate=separate)
    rest = start_gateway(deployment) if separate else Rest.of(deployment)
    spec = tmp_path / "spec.yaml"
    spec.write_bytes(
        '\ufeffmeta:\r\n  name: a\r\n  framework: generic\r\n  cmd: echo "$RATE é"\r\n'
        "  envVars: {RATE: 0.10}\r\nspec:\r\n  Worker: {replicas: 1}\r\n".encode()
    )

    created = curl(
        rest, "/v1/experiments", "-H", "Content-Type: application/yaml", "--data-binary", f"@{spec}"
    )

    experiment_id = json.loads(created)["id"]
    watched = results(curl(rest, f"/v1/events:watch?experimentId={experiment_id}"))
    assert [event for each in watched for event in each["events"]][-1]["phase"] == "PHASE_SUCCEEDED"
    assert texts(results(curl(rest, f"/v1/experiments/{experiment_id}/logs"))) == ["0.10 é"]


def test_rest_grpcurl_and_generated_stubs_see_the_same_experiment(slipwayd, client, rest):
    by_stub = client.run(job("echo no; exit 3", backoffLimit=1), expect=pb.PHASE_FAILED)

    by_rest = rest.call("GET", f"/v1/experiments/{by_stub.id}")
    by_grpcurl = subprocess.check_output(
        [
            *(conda_program("test", "grpcurl"), "-plaintext", "-emit-defaults"),
            *(
                "-H",
                f"authorization: Bearer {slipwayd.token}",
                "-d",
                json.dumps({"id": by_stub.id}),
            ),
            *(slipwayd.address(), "slipway.v1.ExperimentService/GetExperiment"),
        ],
        timeout=TIMEOUT,
    )

    assert json_format.ParseDict(by_rest, pb.Experiment()) == by_stub
    assert json_format.Parse(by_grpcurl, pb.Experiment()) == by_stub
    assert by_rest["status"]["sequence"] == str(by_stub.status.sequence)
    assert by_rest["status"]["retryTime"] is None
    assert by_rest["warnings"] == []


def test_an_experiment_goes_through_every_route(client, rest):
    request = {"spec": job(FOREVER), "request_id": "once"}
    created = rest.call("POST", "/v1/experiments", request)
    path = f"/v1/experiments/{created['id']}"
    assert rest.call("POST", "/v1/experiments", request)["id"] == created["id"]

    change = {"spec": {"meta": {"tags": ["a b&c"]}}, "updateMask": "meta.tags"}
    assert rest.call("PATCH", path, change)["spec"]["meta"]["cmd"] == FOREVER
    assert rest.send("PATCH", path, {**change, "etag": created["etag"]}).status == 409

    clone = rest.call("POST", f"{path}:clone", {"overrides": ["meta.cmd=true"]})
    first = rest.call("GET", "/v1/experiments?tag=a+b%26c&page_size=1")
    second = rest.call("GET", f"/v1/experiments?tag=a+b%26c&pageToken={first['nextPageToken']}")
    listed = [each["id"] for each in first["experiments"] + second["experiments"]]
    assert listed == [clone["id"], created["id"]]

    rest.call("POST", f"{path}:cancel")
    client.wait(created["id"], pb.PHASE_CANCELLED)
    rest.call("DELETE", path)
    gone = rest.send("GET", path)
    assert (gone.status, gone.json["code"]) == (404, 5)


def test_a_spec_in_json_keeps_its_spelling_and_its_mistakes(rest):
    def body(variables):
        return json.dumps({"spec": job(meta={"envVars": "?"})}).replace('"?"', variables)

    valid = rest.call("POST", "/v1/specs:validate", body('{"A": 0.10, "B": 1e3, "C": true}'))
    assert valid["spec"]["meta"]["envVars"] == {"A": "0.10", "B": "1e3", "C": "true"}

    refused = rest.send("POST", "/v1/experiments", body('{"A": "1", "A": "2"}, "tagz": []'))
    assert (refused.status, refused.json["code"]) == (400, 3)
    [detail] = refused.json["details"]
    assert detail["@type"] == "type.googleapis.com/google.rpc.BadRequest"
    assert {each["field"] for each in detail["fieldViolations"]} == {"meta.envVars.A", "meta.tagz"}


def test_a_fetched_spec_can_be_sent_back_in_any_form(client, rest):
    spec = job(meta={"cmd": "", "command": ["true"]}, backoffLimit=0, memoryGrowth={"max": "2Gi"})
    spec["spec"]["Worker"]["resources"] = "memory=100Mi"
    fetched = rest.call("POST", "/v1/experiments", {"spec": spec})["spec"]

    for body, headers in [({"spec": fetched}, {}), (fetched, {}), (yaml.dump(fetched), AS_YAML)]:
        assert rest.call("POST", "/v1/experiments?validateOnly=1", body, headers)["spec"] == fetched
    assert len(client.list()) == 1


def test_a_watch_resumes_after_the_last_event_with_no_gap_or_repeat(client, rest):
    with rest.open("GET", "/v1/events:watch", headers=AS_EVENTS) as response:
        assert response.headers["Content-Type"] == "text/event-stream"
        events = server_sent_events(response)
        next(events)
        experiment = client.run(job())
        last = next(event for event in events if event["data"]["result"]["events"])

    path = f"/v1/events:watch?experimentId={experiment.id}&afterSequence=0"
    with rest.open("GET", path, headers={**AS_EVENTS, "Last-Event-ID": last["id"]}) as response:
        *resumed, end = server_sent_events(response)

    seen = [each for event in [last, *resumed] for each in event["data"]["result"]["events"]]
    assert [int(each["sequence"]) for each in seen] == [
        event.sequence for event in client.events(experiment.id)
    ]
    assert end["event"] == "end"


def test_logs_resume_where_each_replica_stood(client, rest, tmp_path):
    gate = tmp_path / "gate"
    cmd = f"echo a$SLIPWAY_INDEX; until [ -e {gate} ]; do sleep 0.05; done; echo b$SLIPWAY_INDEX"
    path = f"/v1/experiments/{client.create(job(cmd, roles={'Worker': 2})).id}/logs?follow=true"
    before = []
    with rest.open("GET", path, headers=AS_EVENTS) as response:
        for last in server_sent_events(response):
            before += texts([last["data"]["result"]])
            if len(before) == 2:
                break

    gate.touch()
    with rest.open("GET", path, headers={**AS_EVENTS, "Last-Event-ID": last["id"]}) as response:
        *resumed, _ = server_sent_events(response)

    assert sorted(before) == ["a0", "a1"]
    assert sorted(texts(event["data"]["result"] for event in resumed)) == ["b0", "b1"]


def test_output_that_is_not_text_arrives_whole(client, rest):
    experiment = client.run(job(r"printf '\033[1m\"\377\n'"))

    [response] = rest.send("GET", f"/v1/experiments/{experiment.id}/logs").lines

    [line] = json_format.ParseDict(response["result"], pb.StreamLogsResponse()).lines
    assert line.text.startswith("\033[1m") and line.text.endswith('"\ufffd')
    assert line.raw.endswith(b'"\xff')


def test_a_stream_that_cannot_start_sets_the_status(rest):
    missing = rest.send("GET", "/v1/experiments/x-unknown/logs")
    assert (missing.status, missing.json["error"]["code"]) == (404, 5)
    too_late = rest.send("GET", "/v1/events:watch?afterSequence=999")
    assert (too_late.status, too_late.json["error"]["code"]) == (400, 11)


def test_grpc_timeout_is_the_deadline(rest):
    answer = rest.send("GET", "/v1/events:watch", headers={"Grpc-Timeout": "200m"})

    assert answer.lines[-1]["error"]["code"] == 4


def test_one_connection_serves_many_requests(rest):
    with rest.raw(b"") as connection:
        for path, status in [
            ("/v1/experiments/x/logs", 404),
            ("/nowhere", 404),
            ("/v1/experiments", 200),
        ]:
            connection.sendall(rest.head_of(f"GET {path}"))
            assert read_answer(connection).status == status


def test_internal_rpcs_have_no_route(rest):
    for path in [
        "/slipway.internal.v1.SubmitterService/ApplyOrders",
        "/slipway.internal.v1.EventLogService/ListEvents",
    ]:
        assert rest.send("POST", path, {}).status == 404
    assert rest.send("PUT", "/v1/experiments", {}).status == 405


def test_the_api_needs_the_token_and_the_health_checks_do_not(rest):
    for token in [None, "wrong"]:
        stranger = Rest(rest.address, token)
        for path in ["/v1/experiments", "/v1/events:watch", "/api/v1/experiment"]:
            answer = stranger.send("GET", path)
            assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert stranger.send("POST", "/v1/specs:validate", job()).status == 401
        for path in ["/healthz", "/readyz", "/openapi.json"]:
            assert stranger.send("GET", path).status == 200


def test_an_anonymous_caller_does_not_borrow_the_gateways_token(deploy):
    deployment = deploy("--allow-anonymous")
    private = deployment.client.run(job(meta={"namespace": "private"}))
    anonymous = Rest(Rest.of(deployment).address, None)

    assert anonymous.call("POST", "/v1/experiments", job())["owner"] == "anonymous"
    assert anonymous.send("GET", f"/v1/experiments/{private.id}").status == 404
    assert anonymous.send("GET", f"/api/v1/experiment/logs/{private.id}").status == 404


def test_a_gateway_lets_in_anonymous_callers_only_if_told_to_itself(deploy):
    deployment = deploy("--allow-anonymous")

    anonymous = Rest(start_gateway(deployment).address, None)

    assert anonymous.send("GET", "/v1/experiments").status == 401


def test_a_web_page_cannot_submit_even_with_anonymous_callers(deploy):
    deployment = deploy("--allow-anonymous", "--http-allowed-host", "slipway.example")
    browser = Rest(Rest.of(deployment).address, None)

    for path in ["/v1/experiments", "/api/v1/experiment"]:
        for headers, status in [
            ({"Origin": "http://other.example"}, 403),
            ({"Origin": "null"}, 403),
            ({"Host": "other.example", "Origin": "http://other.example"}, 403),
            ({"Content-Type": "text/plain"}, 415),
            ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
            ({"Content-Type": "multipart/form-data; boundary=x"}, 415),
        ]:
            assert browser.send("POST", path, job(), headers).status == status, headers
        preflight = browser.send("OPTIONS", path, headers={"Origin": "http://other.example"})
        assert preflight.status == 403
        assert "Access-Control-Allow-Origin" not in preflight.headers
    assert deployment.client.list() == []

    own_page = {"Host": "slipway.example", "Origin": "https://slipway.example"}
    browser.call("POST", "/v1/experiments", job(), own_page)
