"""Requests that Schemathesis makes from /openapi.json get no 5xx, and answers that match it.

For a longer search, set SLIPWAY_SCHEMATHESIS_EXAMPLES, which also turns on the boundary cases of
every field of a spec, and sequences of calls. SLIPWAY_SCHEMATHESIS_SEED chooses other requests.
"""

import json
import os
import socket
import subprocess

import pytest

from support.api import pb
from support.paths import CACHE, ROOT
from support.rest import Rest
from support.specs import job

IS_LONG = "SLIPWAY_SCHEMATHESIS_EXAMPLES" in os.environ
EXAMPLES = int(os.environ.get("SLIPWAY_SCHEMATHESIS_EXAMPLES", "10"))
SEED = int(os.environ.get("SLIPWAY_SCHEMATHESIS_SEED", "1"))
RUN_TIMEOUT = 600 + 10 * EXAMPLES

# These would end the pause that keeps generated commands from running.
UNPAUSING = ["ResumeTarget", "RetireTarget"]
WITH_SPECS = [
    "BatchCreateExperiments",
    "CreateExperiment",
    "CreateTemplate",
    "MatchTemplate",
    "UpdateExperiment",
    "UpdateTemplate",
    "ValidateSpec",
]

CONFIG = """
hooks = {hooks}
max-redirects = 0
max-stream-events = 1
request-timeout = 60
continue-on-failure = true
suppress-health-check = ["too_slow"]
cache.enabled = false
generation.database = "none"
phases.stateful.enabled = {is_long}

# A schema cannot say which specs, filters and names are valid, so 400 is a right answer to a
# request that it allows.
checks.positive_data_acceptance.enabled = false

# A body may be looser than its schema: protobuf's JSON takes null for any field and a number in a
# string, and ValidateSpec answers any spec with 200. A query may not.
[[operations]]
include-method = ["POST", "PATCH"]
checks.negative_data_rejection.enabled = false

# The boundary cases of a whole spec are many thousands.
[[operations]]
include-operation-id = {with_specs}
phases.coverage.enabled = {is_long}

# The hooks check these line by line.
[[operations]]
include-operation-id = ["StreamLogs", "WatchExperiments"]
checks.response_schema_conformance.enabled = false
"""


def schemathesis(deployment, values, selection, finished=()):
    """`values` gives parameters some values that the server knows, so that calls get further."""
    program = CACHE / "pip/schemathesis/bin/schemathesis"
    if not program.exists():
        pytest.skip(f"{program} is missing: run `tools/setup schemathesis`")
    config = CONFIG.format(
        hooks=json.dumps(str(ROOT / "tests/support/schemathesis_hooks.py")),
        is_long=json.dumps(IS_LONG),
        with_specs=json.dumps(WITH_SPECS),
    )
    for number, (parameter, known) in enumerate(values.items()):
        config += f"[dictionaries.d{number}]\nvalues = {json.dumps(known)}\n"
        config += f'[parameters."{parameter}"]\ndictionary = "d{number}"\nprobability = 0.7\n'
    (deployment.directory / "schemathesis.toml").write_text(config)
    command = [program, "run", f"{Rest.of(deployment).url}/openapi.json", *selection]
    command += [f"--seed={SEED}", f"--max-examples={EXAMPLES}"]
    command += ["--header", f"Authorization: Bearer {deployment.token}", "--no-color"]
    result = subprocess.run(
        command,
        cwd=deployment.directory,
        env={"SLIPWAY_FINISHED_IDS": " ".join(finished), "PYTHONUTF8": "1"},
        timeout=RUN_TIMEOUT,
        check=False,
    )
    assert result.returncode == 0, "Schemathesis has found faults, which its output lists"


@pytest.fixture
def receiver():
    """The only address that webhooks may have. It is bound, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_no_request_gets_a_server_error_or_an_answer_unlike_the_document(
    deploy, receiver, tmp_path
):
    slipwayd = deploy("--storage-root", tmp_path / "storage", "--webhook-host", receiver)
    client, rest = slipwayd.client, Rest.of(slipwayd)
    script = """echo 'slipway-metrics {"a": 1, "b": NaN}' | tee $SLIPWAY_JOB_DIR/f"""
    succeeding = job(script, roles={"Worker": 2}) | {"storage": {}}
    failing = job(r"printf '\377\n'; exit 1", backoffLimit=1)
    finished = [client.run(succeeding).id, client.run(failing, expect=pb.PHASE_FAILED).id]
    rest.call("POST", "/v1/targets/default:pause", {})
    waiting = client.create(job()).id
    rest.call("POST", "/v1/environments", {"environment": {"name": "mine", "image": "a"}})
    rest.call("POST", "/v1/templates", {"template": {"name": "mine", "spec": job()}})
    rest.call("POST", "/v1/secrets", {"name": "mine", "value": "a"})
    rest.call("POST", "/v1/webhooks", {"name": "mine", "url": f"http://{receiver}/events"})
    values = {
        "path.id": [*finished, waiting],
        "path.name": ["mine", "default", "single-task"],
        "path.namespace": ["default"],
        "query.path": ["f"],
        "query.filter": ['labels.a = "b"', "phase = PHASE_FAILED"],
        "query.namespace": ["default"],
        "body.name": ["mine", "new"],
        "body.namespace": ["default"],
        "body.text": [json.dumps(job())],
        "body.url": [f"http://{receiver}/events"],
    }

    selection = [f"--exclude-operation-id={name}" for name in UNPAUSING]
    schemathesis(slipwayd, values, [*selection, "--exclude-method=DELETE"], finished)

    started = {x.id for x in client.list() if any(a.replicas for a in x.status.attempts)}
    assert started == set(finished)

    # These go last, since they take away what the others are tried on.
    schemathesis(slipwayd, values, ["--include-method=DELETE"], finished)


def test_the_same_holds_for_the_routes_that_end_a_pause(deploy, receiver):
    slipwayd = deploy("--webhook-host", receiver)

    selection = [f"--include-operation-id={name}" for name in UNPAUSING]
    schemathesis(slipwayd, {"path.name": ["default"]}, selection)

    assert slipwayd.client.list() == []
