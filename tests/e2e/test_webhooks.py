"""Events, posted to receivers that the tests start."""

import base64
import contextlib
import time

import pytest

from support.api import pb
from support.client import refused
from support.identity import token_of, tokens_file
from support.receiver import Receiver
from support.rest import Rest
from support.specs import FOREVER, job
from support.waiting import wait_until

PHASES = "type != UPDATED"
LIFE = ["created", "running", "succeeded"]
SECRET = "whsec_" + base64.b64encode(b"k" * 32).decode()


def status_once(client, holds, name="hook"):
    def look():
        webhook = client.webhook("Get", name=name)
        return holds(webhook.status) and webhook

    return wait_until(look, lambda: f"a change from {client.webhook('Get', name=name)}")


def test_events_of_its_namespace_arrive_signed_and_its_url_is_never_shown(slipwayd, receiver):
    client = slipwayd.client
    client.run(job())
    made = Rest.of(slipwayd).call(
        "POST", "/v1/webhooks", {"name": "hook", "url": f"{receiver.url}/hunter2", "filter": PHASES}
    )
    client.run(job(meta={"namespace": "other"}))
    done = client.run(job(meta={"labels": {"project": "llm"}}))

    assert receiver.wait_for(done.id, "succeeded") == LIFE
    assert len(receiver.tries) == 3
    assert all(each.is_signed_with(made["signingSecret"]) for each in receiver.tries)
    last = receiver.taken[-1]
    assert abs(int(last.headers["webhook-timestamp"]) - time.time()) < 300
    assert last.path == "/hook/hunter2"
    facts = {key: last.json["data"][key] for key in ("owner", "target", "labels")}
    assert facts == {"owner": "admin", "target": "default", "labels": {"project": "llm"}}
    shown = status_once(client, lambda status: status.sequence >= done.status.sequence)
    assert (shown.origin, shown.signing_secret) == (f"http://{receiver.host}", "")
    assert (
        slipwayd.server("experiment").metrics()[
            'slipway_webhook_deliveries_total{outcome="delivered"}'
        ]
        == 3
    )
    for path in [
        *slipwayd.data_dir.glob("experiment/*.db*"),
        slipwayd.server("experiment").log_path,
    ]:
        assert b"hunter2" not in path.read_bytes()


def test_what_a_receiver_missed_arrives_in_order_after_a_kill(slipwayd, receiver):
    client = slipwayd.client
    receiver.answer = lambda _: 503
    client.webhook("Create", name="hook", url=receiver.url, filter=PHASES)
    ids = [client.run(job()).id for _ in range(12)]
    failing = status_once(client, lambda status: status.error).status
    assert "HTTP status 503" in failing.error
    assert failing.retry_time.ToNanoseconds() > failing.failing_since.ToNanoseconds()
    assert slipwayd.server("experiment").metrics()["slipway_webhooks_failing"] == 1

    slipwayd.server("experiment").kill()
    receiver.answer = lambda _: 200
    slipwayd.server("experiment").start()

    assert [receiver.wait_for(each, "succeeded") for each in ids] == [LIFE] * 12
    status_once(client, lambda status: not status.error and status.delivery_time.seconds)


def test_a_receiver_that_hangs_and_an_event_that_is_refused_delay_nobody_else(client, receiver):
    receiver.answer = lambda delivery: 400 if delivery.json["data"]["name"] == "bad" else 204
    with contextlib.closing(Receiver()) as hung:
        hung.hang()
        client.webhook("Create", name="a-hung", url=hung.url)
        client.webhook("Create", name="hook", url=receiver.url, filter=PHASES)
        bad = client.run(job(meta={"name": "bad"}))
        good = client.run(job())

        assert receiver.wait_for(good.id, "succeeded") == LIFE
        assert receiver.types(bad.id) == []
        assert [each.json["type"] for each in hung.tries] == ["experiment.created"] * 2

    assert status_once(client, lambda status: status.error).status.sequence < bad.status.sequence
    client.webhook("Update", name="hook", after_sequence=good.status.sequence)
    status_once(client, lambda status: not status.error)


def test_one_failing_experiment_neither_stops_the_rest_nor_has_them_sent_again(slipwayd, receiver):
    client = slipwayd.client
    receiver.answer = lambda delivery: 500 if delivery.json["data"]["name"] == "bad" else 204
    client.webhook("Create", name="hook", url=receiver.url)
    bad = client.run(job(meta={"name": "bad"}))
    for number in range(300):
        client.update(bad.id, overrides=[f"meta.labels.n={number}"])
    good = client.run(job())
    receiver.wait_for(good.id, "succeeded")
    after = client.run(job())
    receiver.wait_for(after.id, "succeeded")

    slipwayd.server("experiment").stop()
    receiver.taken.clear()
    receiver.answer = lambda _: 204
    slipwayd.server("experiment").start()

    status_once(client, lambda status: status.sequence >= after.status.sequence)
    assert receiver.types(good.id) == []
    events = [each.json["data"] for each in receiver.taken]
    numbers = [event["labels"]["n"] for event in events if event["labels"]]
    assert numbers == [str(number) for number in range(300)]


@pytest.mark.parametrize(("code", "words"), [(307, "redirects are not followed"), (410, "paused")])
def test_a_redirect_is_a_failure_and_gone_pauses_it(client, receiver, code, words):
    receiver.answer = lambda _: code
    client.webhook("Create", name="hook", url=receiver.url, filter=PHASES)
    done = client.run(job())

    assert status_once(client, lambda status: words in status.error).paused == (code == 410)
    assert {each.path for each in receiver.tries} == {"/hook"}

    receiver.answer = lambda _: 200
    client.webhook("Update", name="hook", paused=False, signing_secret=SECRET)
    assert receiver.wait_for(done.id, "succeeded") == LIFE
    assert receiver.taken[-1].is_signed_with(SECRET)


def test_a_server_with_users_calls_only_listed_hosts_also_for_an_older_webhook(
    deploy, receiver, tmp_path
):
    users = {"ana": {"lab": "submitter"}, "ben": {"lab": "submitter"}, "boss": {"lab": "admin"}}
    (tmp_path / "tokens").write_text(tokens_file(users))
    site = deploy(
        "--tokens-file", tmp_path / "tokens", "--trust-users", f"--webhook-host={receiver.host}"
    )
    ana, ben, boss = (site.connect(token_of(user)) for user in users)
    running = ana.create(job(FOREVER))

    with refused("PERMISSION_DENIED"):
        ana.webhook("Create", name="all", url=receiver.url)
    with refused("PERMISSION_DENIED"):
        ben.webhook("Create", name="spy", url=receiver.url, experiment_id=running.id)
    with contextlib.closing(Receiver()) as unlisted, refused("INVALID_ARGUMENT") as error:
        boss.webhook("Create", name="all", url=unlisted.url)
    assert f"its admin allows {receiver.host}" in error.value.details()
    ana.webhook("Create", name="hook", url=receiver.url, experiment_id=running.id)
    with refused("PERMISSION_DENIED"):
        ben.webhook("Delete", name="hook")
    receiver.wait_for(running.id, "running")

    server = site.server("experiment")
    server.stop()
    server.flags = server.flags[:-1]
    server.start()
    ana.cancel(running.id)

    status_once(ana, lambda status: "its admin allows no host" in status.error)
    assert "cancelled" not in receiver.types(running.id)


def test_notify_follows_each_job_of_a_file_and_then_goes(slipwayd, cli, receiver):
    cli.use(slipwayd)
    cli.env["SLIPWAY_WEBHOOK_SECRET"] = SECRET
    file = cli.write(job(), job("exit 3", backoffLimit=0))

    assert "--notify: url: must be" in cli("submit", file, "--notify", "nowhere", code=2).stderr
    assert slipwayd.client.list() == []
    good, bad = cli("submit", file, "--notify", receiver.url).stdout.split()

    assert receiver.wait_for(good, "succeeded") == ["running", "succeeded"]
    assert receiver.wait_for(bad, "failed") == ["running", "failed"]
    assert all(each.is_signed_with(SECRET) for each in receiver.tries)
    wait_until(lambda: cli("webhook", "list").stdout == "No webhooks.\n", "the webhooks to go")


def test_a_job_does_not_inherit_the_signing_secret(cli, receiver):
    cli.env["SLIPWAY_WEBHOOK_SECRET"] = SECRET
    file = cli.write(job('echo "[$SLIPWAY_WEBHOOK_SECRET]"'))

    assert "[]" in cli("run", file, "--notify", receiver.url).stdout
    wait_until(lambda: receiver.taken, "a delivery")


def test_the_command_line_manages_a_webhook_in_slacks_form(slipwayd, cli, receiver):
    cli.use(slipwayd)
    made = cli("webhook", "create", "chat", receiver.url, "--format=slack", "--filter=phase=FAILED")
    assert "whsec_" in made.stdout
    assert "paused" in cli("webhook", "update", "chat", "--pause").stdout
    slipwayd.client.run(job())
    failed = slipwayd.client.run(job("exit 3", backoffLimit=0), expect=pb.PHASE_FAILED)
    assert receiver.tries == []

    cli("webhook", "update", "chat", "--resume")

    wait_until(lambda: "delivered at" in cli("webhook", "get", "chat").stdout, "a delivery")
    assert [each.json["text"] for each in receiver.taken] == [
        f"default/test ({failed.id}) failed: {failed.status.message}"
    ]
    assert cli.json("webhook", "update", "chat", "--no-filter")["filter"] == ""
    cli("webhook", "delete", "chat")
    assert "has no webhook" in cli("webhook", "get", "chat", code=3).stderr
