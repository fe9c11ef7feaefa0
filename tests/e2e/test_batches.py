"""Creating, getting and cancelling several experiments in one call."""

import json

import pytest
import yaml

from support.api import pb
from support.client import refused
from support.identity import log_lines, token_of, tokens_file
from support.rest import Rest
from support.specs import job

CREATE = "/v1/experiments:batchCreate"


def requests(count, prefix="r", **meta):
    text = json.dumps(job(meta=meta))
    return [pb.CreateExperimentRequest(text=text, request_id=f"{prefix}{n}") for n in range(count)]


def ids_of(batch):
    return [each.id for each in batch.experiments]


@pytest.fixture
def client(slipwayd):
    """Its jobs stay in the queue."""
    slipwayd.client.set_queue("default", paused=True)
    return slipwayd.client


def test_a_thousand_are_made_once_however_often_they_are_sent(slipwayd, client):
    some = ids_of(client.batch("Create", requests=requests(10)))
    ids = ids_of(client.batch("Create", requests=requests(1000)))
    slipwayd.server("experiment").restart()

    assert ids[:10] == some
    assert ids_of(client.batch("Create", requests=requests(1000))) == ids
    assert [each.id for each in client.list(order_by="createTime", page_size=1000)] == ids
    query = "&".join(f"ids={each}" for each in ids)
    got = Rest.of(slipwayd).call("GET", f"/v1/experiments:batchGet?{query}&view=VIEW_ID")
    assert [each["id"] for each in got["experiments"]] == ids
    assert ids_of(client.batch("Cancel", ids=ids, reason="enough")) == ids
    assert {client.wait(each).status.cancel_reason for each in ids} == {"enough"}
    audit = log_lines(slipwayd.server("experiment"), "audit")
    assert [line["resource"] for line in audit if line["action"] == "BatchCancelExperiments"] == ids
    with refused("INVALID_ARGUMENT") as error:
        client.batch("Create", requests=requests(1001))
    assert "the limit is 1000" in error.value.details()


def test_one_bad_job_or_a_full_queue_stores_none(deploy):
    client = deploy("--max-queued=5").client
    client.set_queue("default", paused=True)
    client.batch("Create", requests=requests(1, "used"))
    for code, last, words in [
        ("INVALID_ARGUMENT", requests(1, "bad", framework="Caffe"), "requests[2]: meta.framework"),
        ("INVALID_ARGUMENT", requests(1), "requests[2]: requestId"),
        ("ALREADY_EXISTS", requests(1, "used", name="other"), "requests[2]: requestId"),
        ("RESOURCE_EXHAUSTED", requests(3, "more"), "maxQueued"),
    ]:
        with refused(code) as error:
            client.batch("Create", requests=requests(2) + last)
        assert words in error.value.details()

    assert ids_of(client.batch("Create", requests=requests(2), validate_only=True)) == ["", ""]
    assert len(client.list()) == 1
    assert len(client.batch("Create", requests=requests(4)).experiments) == 4


def test_a_file_of_specs_by_rest_is_the_same_as_in_the_command_line(slipwayd, client, cli):
    rest = Rest.of(slipwayd)
    specs = [job(meta={"name": name, "envVars": {"LR": 0.10}}) for name in ("a", "b")]
    as_yaml = "\ufeff" + yaml.safe_dump_all(specs).replace("\n", "\r\n")
    as_json = "\n".join(json.dumps(spec, indent=1) for spec in specs)
    cli.use(slipwayd)
    ids = cli("submit", "-", "--request-id=once", input=as_yaml).stdout.split()
    listed = [{"spec": specs[0], "requestId": "once"}, {"spec": specs[1], "requestId": "once/2"}]

    for answer in (
        rest.call(
            "POST",
            f"{CREATE}?requestId=once",
            as_yaml.encode(),
            {"Content-Type": "application/yaml"},
        ),
        rest.call("POST", f"{CREATE}?requestId=once", as_json),
        rest.call("POST", CREATE, {"requests": listed}),
    ):
        assert [each["id"] for each in answer["experiments"]] == ids
    broken = f"{yaml.safe_dump(specs[0])}---\nmeta: {{nme: b}}\n"
    refusal = rest.send("POST", CREATE, broken, {"Content-Type": "application/yaml"}).json
    assert refusal["details"][0]["fieldViolations"][0]["field"].startswith("documents[1].meta.")
    assert f"(line {len(broken.splitlines())}," in refusal["message"]
    assert len(client.list()) == 2


def test_a_large_answer_comes_in_a_lighter_view(client):
    made = client.batch("Create", requests=requests(100, annotations={"a": "x" * 50_000}))

    assert (made.view, made.ByteSize() < 1 << 20) == (pb.VIEW_BASIC, True)
    assert client.batch("Get", ids=ids_of(made)[:2]).view == pb.VIEW_FULL


def test_a_cancel_of_several_touches_none_unless_all_are_the_callers(deploy, tmp_path):
    roles = {"ana": {"default": "submitter"}, "ben": {"default": "submitter"}}
    (tmp_path / "tokens").write_text(tokens_file(roles))
    site = deploy("--tokens-file", tmp_path / "tokens", "--trust-users")
    ana, ben = (site.connect(token_of(user)) for user in roles)
    done = ana.run(job()).id
    site.client.set_queue("default", paused=True)
    hers, his = ana.create(job()).id, ben.create(job()).id

    for code, other in [("PERMISSION_DENIED", his), ("NOT_FOUND", "x-none")]:
        with refused(code):
            ana.batch("Cancel", ids=[hers, other], reason="first")

    cancelled = ana.batch("Cancel", ids=[done, hers], reason="second").experiments
    assert [each.status.cancel_reason for each in cancelled] == ["", "second"]
    assert cancelled[0].status.phase == pb.PHASE_SUCCEEDED
