"""What the upgrade tests have a released server do, and what they ask of the server after it.

The two share only the public API. Experiments are known by their names, which differ.
"""

import itertools
import json

from google.protobuf.json_format import MessageToDict

from support.api import pb
from support.archives import archive
from support.client import TERMINAL
from support.specs import FOREVER, job
from support.templates import Environments, Templates, template

QUEUED_LOG = ["the queued job's code says hello"]

# With these flags, an experiment of the namespace HELD stays in the queue.
HELD = "held"
HOLDING = ["--namespace-limits", json.dumps({HELD: {"maxRunning": 0}})]


def point(step, loss):
    """The line of output that adds a point to the curve `loss`."""
    return f"slipway-metrics {json.dumps({'step': step, 'loss': loss})}"


def create(client, spec):
    """With its name as the request id, so that a second call repeats the request."""
    return client.create(spec, request_id=spec["meta"]["name"])


def trained_spec():
    lines = ["Привет, 学習", point(1, 0.5), point(2, 0.25)]
    cmd = "; ".join(f"echo '{line}'" for line in lines) + r"; printf 'raw \377 with no end'"
    return job(cmd, roles={"Worker": 2}, meta={"name": "trained", "tags": ["kept"]})


def make_history(client):
    """Makes a template, an environment, and experiments that have ended in each way."""
    environments, templates = Environments(client), Templates(client)
    environment = {"name": "kept", "image": "registry.example/kept:1"}
    environments.create(environment)
    environments.update("kept", environment | {"envVars": {"GREETING": "hello"}})
    templates.create(template("kept", ["word"], "echo first {{word}}"))
    templates.update("kept", template("kept", ["word"], "echo second {{word}}"))

    client.wait(create(client, trained_spec()).id, pb.PHASE_SUCCEEDED)
    failing = 'echo "attempt $SLIPWAY_ATTEMPT"; exit 3'
    client.run(job(failing, meta={"name": "failed"}, backoffLimit=2), expect=pb.PHASE_FAILED)
    cancelled = client.create(job(FOREVER, meta={"name": "cancelled"}))
    client.wait_for_log(cancelled.id, "started")
    client.cancel(cancelled.id)
    client.wait(cancelled.id, pb.PHASE_CANCELLED)
    templates.run("kept", {"word": "one"}, experiment_name="templated")
    client.run(coded_spec(client, "coded"))


def coded_spec(client, name, **meta):
    """A job that needs the registered environment, and a snapshot of its own."""
    snapshot = client.upload(archive({"main.sh": f'echo "the {name} job\'s code says $GREETING"'}))
    return job("sh main.sh", meta={"name": name, **meta}) | {
        "code": {"snapshot": snapshot.id},
        "environment": {"name": "kept"},
    }


def events_after(client, cursor):
    """All events so far after this sequence, which must not be the latest."""
    latest = client.list_page().sequence
    assert cursor < latest
    watch = client.watch(after_sequence=cursor)
    events = watch.until(lambda event: event.sequence >= latest)
    watch.stream.cancel()
    return events


def answers(client):
    """What a server says of all that it holds, as JSON. Of unfinished jobs, only the record."""
    said = {
        "template": MessageToDict(Templates(client).get("kept")),
        "environment": MessageToDict(Environments(client).get("kept")),
        "finished": {},
        "unfinished": {},
    }
    for listed in client.list():
        experiment = client.get(listed.id)
        name = experiment.spec.meta.name
        # The release does not say it.
        experiment.ClearField("target")
        if experiment.status.phase in TERMINAL:
            said["finished"][name] = {
                "experiment": MessageToDict(experiment),
                "events": [MessageToDict(event) for event in client.events(experiment.id)],
                "logs": _logs(client, experiment),
                "curves": MessageToDict(client.metrics(experiment.id)),
            }
        else:
            said["unfinished"][name] = without_additions(MessageToDict(experiment))
    return said


def without_additions(experiment):
    """Its JSON, less what a new server adds to a job that it takes over, in one more event."""
    status = experiment["status"]
    for field in ("sequence", "wait", "jobDirectory", "workingDirectory"):
        status.pop(field, None)
    if "message" in status:
        status["message"] = status["message"].removesuffix("; position 1 in the queue")
    for attempt in status.get("attempts", []):
        for field in ("holdTime", "resources"):
            attempt.pop(field, None)
    return experiment


def assert_history_is_usable(client, ids):
    """What `make_history` left serves new experiments. `ids` maps names to ids."""
    again = Templates(client).run("kept", {"word": "two"})
    clone = client.wait(client.clone(ids["coded"]).id, pb.PHASE_SUCCEEDED)

    assert (again.template.revision, client.logs(again.id)) == (2, ["second two"])
    assert client.logs(clone.id) == ["the coded job's code says hello"]


def _logs(client, experiment):
    """Each replica's lines with their times, however the stream has batched them."""
    logs = {}
    responses = itertools.chain.from_iterable(
        client.stream_logs(experiment.id, attempt=attempt.number)
        for attempt in experiment.status.attempts
    )
    for response in responses:
        lines = logs.setdefault(f"{response.attempt}/{response.role}.{response.index}", [])
        lines += [MessageToDict(line) for line in response.lines]
    return logs
