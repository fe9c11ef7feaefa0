"""Labels, and finding experiments by them."""

import base64
import json
import urllib.parse

import pytest

from support.api import pb
from support.client import refused
from support.identity import token_of, tokens_file
from support.rest import Rest
from support.specs import FOREVER, job


def named(name, cmd="true", **meta):
    return job(cmd, meta={"name": name, **meta}, backoffLimit=0)


def names(client, **fields):
    return [each.spec.meta.name for each in client.list(**fields, page_size=1)]


def test_a_filter_an_order_and_a_view_work_by_grpc_rest_and_the_command_line(slipwayd, cli):
    client = slipwayd.client
    slow = client.create(named("b-slow", FOREVER, labels={"project": "llm"}))
    bad = client.run(named("a-bad", "exit 1", labels={"project": "llm"}), expect=pb.PHASE_FAILED)
    client.run(named("b-good", labels={"project": "asr"}, annotations={"note": "long"}))
    client.wait(client.cancel(slow.id).id)
    since = bad.create_time.ToJsonString()

    assert names(client, filter='labels.project = "llm"') == ["a-bad", "b-slow"]
    assert names(client, filter="reason = EXIT_CODE OR labels.project = asr") == ["b-good", "a-bad"]
    assert names(
        client, filter=f'target = default createTime >= "{since}"', order_by="createTime"
    ) == ["a-bad", "b-good"]
    assert names(client, order_by="endTime desc") == ["b-slow", "b-good", "a-bad"]
    assert names(client, filter='name = "b-*"', order_by="name") == ["b-good", "b-slow"]
    query = urllib.parse.urlencode({"filter": "labels.project = asr", "view": "VIEW_BASIC"})
    (light,) = Rest.of(slipwayd).call("GET", f"/v1/experiments?{query}")["experiments"]
    assert (light["target"], light["spec"]["meta"]["labels"]) == ("default", {"project": "asr"})
    assert not (light["status"].get("attempts") or light["spec"]["meta"].get("annotations"))
    cli.use(slipwayd)
    listed = cli.json("list", "--filter", "phase != SUCCEEDED", "--order-by", "createTime")
    assert [each["id"] for each in listed["experiments"]] == [slow.id, bad.id]
    cli("delete", "--filter", "labels.project = llm")
    assert names(client) == ["b-good"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"filter": "labels.project != llm"}, "filter: no index serves it. Add, with AND,"),
        ({"filter": "tags:a OR name = *b"}, "filter: no index serves it"),
        ({"filter": "tags:a", "order_by": "endTime"}, "one that bounds endTime"),
        ({"order_by": "owner"}, "write one of createTime, endTime, name and"),
        ({"filter": "lables.a = b"}, 'did you mean "labels"'),
    ],
)
def test_a_query_that_cannot_be_served_says_which_can(client, fields, words):
    with refused("INVALID_ARGUMENT") as error:
        client.list(**fields)

    assert words in error.value.details()


def test_no_filter_or_order_reaches_another_tenant(deploy, tmp_path):
    (tmp_path / "tokens").write_text(tokens_file({"ana": {"lab": "viewer", "ops": "viewer"}}))
    site = deploy("--tokens-file", tmp_path / "tokens")
    for namespace in ("lab", "secret", "ops"):
        site.client.run(named(namespace, namespace=namespace))
    ana = site.connect(token_of("ana"))

    assert names(ana, filter="namespace = secret OR phase = SUCCEEDED") == ["ops", "lab"]
    assert names(ana, order_by="name") == ["lab", "ops"]
    token = ana.list_page(order_by="name", page_size=1).next_page_token
    assert b"lab" not in base64.urlsafe_b64decode(token + "==")
    assert names(ana, order_by="endTime", namespace="ops") == ["ops"]


def test_labels_and_annotations_change_at_any_time_and_restart_nothing(slipwayd, cli):
    client = slipwayd.client
    cli.use(slipwayd)
    running = client.wait(
        client.create(named("a", FOREVER, labels={"x.io/k": "1"})).id, pb.PHASE_RUNNING
    )
    note = 'two\nlines: "quoted" # and more'

    cli("update", running.id, "--label", "stage=1", "--annotation", f"note={note}")
    cli("cancel", running.id, "--reason", "over budget")
    cli("update", running.id, "--label", "stage=2", "--label", "x.io/k-")

    ended = client.get(running.id)
    assert (dict(ended.spec.meta.labels), ended.spec.meta.annotations["note"]) == (
        {"stage": "2"},
        note,
    )
    assert len(ended.status.attempts) == 1
    assert (ended.status.cancel_reason, ended.status.message) == (
        "over budget",
        "cancelled on request: over budget",
    )
    assert [names(client, filter=f"labels.stage = {stage}") for stage in (1, 2)] == [[], ["a"]]
    with refused("FAILED_PRECONDITION"):
        client.update(running.id, overrides=["meta.labels.stage=3", "meta.name=b"])


def test_a_watch_by_filter_is_told_when_an_experiment_leaves_it_also_in_a_replay(slipwayd, cli):
    client = slipwayd.client
    wanted = "labels.project = llm AND phase = RUNNING"
    live = client.watch(filter=wanted)
    ids = [
        client.create(named(name, FOREVER, labels={"project": name})).id for name in ("asr", "llm")
    ]
    for each in ids:
        client.wait(each, pb.PHASE_RUNNING)
    client.update(ids[0], overrides=["meta.labels.project=llm"])
    client.update(ids[1], overrides=["meta.labels.project=null"])
    client.cancel(ids[0])

    for watch in (live, client.watch(filter=wanted, after_sequence=0)):
        events = watch.until(lambda event: event.phase == pb.PHASE_CANCELLED)
        story = dict.fromkeys((event.name, event.left_filter) for event in events)
        assert list(story) == [("llm", False), ("asr", False), ("llm", True), ("asr", True)]
    with refused("INVALID_ARGUMENT"):
        client.watch(filter="phase =")
    cli.use(slipwayd)
    shown = cli("watch", ids[0], "--filter", "type = CREATED", "-o", "json").stdout
    assert json.loads(shown)["actor"] == "admin"
