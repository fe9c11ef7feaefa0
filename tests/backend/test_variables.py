"""What a job gets of its namespace's secrets, and of its caller's trace."""

import base64

from support.api import pb
from support.rest import Rest
from support.specs import job

TRACEPARENT = f"00-{'a1' * 16}-{'b2' * 8}-01"


def test_every_replica_gets_a_secret_byte_for_byte(client):
    value = "$(HOME) 'é\"\n$X\n"
    client.secret("Create", name="hub", value=value)
    spec = job(
        'printf %s "$TOKEN" | base64', roles={"Worker": 2}, meta={"secrets": {"TOKEN": "hub"}}
    )

    done = client.run(spec)

    assert client.logs(done.id) == [base64.b64encode(value.encode()).decode()] * 2


def test_a_failure_quotes_no_secret_of_its_log(client):
    client.secret("Create", name="hub", value="hunter2\nhunter3")
    spec = job('echo "bad: $TOKEN"; exit 1', meta={"secrets": {"TOKEN": "hub"}}, backoffLimit=0)

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert failed.status.attempts[0].cause.last_log_lines == ["bad: ***", "***"]
    assert "hunter" not in str(failed)


def test_every_attempt_gets_the_trace_of_the_call_that_made_it(backend, slipwayd):
    spec = job('echo "$TRACEPARENT $TRACESTATE"; [ "$SLIPWAY_ATTEMPT" = 2 ]')
    spec["meta"]["framework"] = backend.workers_framework or "Generic"
    spec["environment"] = {"image": backend.image or "unused"}
    headers = {"traceparent": TRACEPARENT, "tracestate": "a=b"}

    made = Rest.of(slipwayd).call("POST", "/v1/experiments", spec, headers)

    slipwayd.client.wait(made["id"], pb.PHASE_SUCCEEDED)
    assert slipwayd.client.logs(made["id"]) == [f"{TRACEPARENT} a=b"]
