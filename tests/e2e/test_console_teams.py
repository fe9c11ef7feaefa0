"""The console's pages for the queue, usage, secrets and webhooks."""

import csv
import io

import pytest

from support.api import pb
from support.browser import Keys
from support.specs import FOREVER, job

pytestmark = pytest.mark.xdist_group("console_teams")


def gpu_job(name, namespace, gpus, cmd=FOREVER, **meta):
    roles = {"Worker": {"resources": f"gpu={gpus}"}}
    return job(cmd, roles=roles, meta={"name": name, "namespace": namespace, **meta})


def test_an_admin_sees_who_waits_and_why_and_steers_the_queue(browser, deploy):
    slipwayd = deploy("--local-gpus", "4")
    client = slipwayd.client
    holder = client.wait(client.create(gpu_job("holder", "vision", 3)).id, pb.PHASE_RUNNING)
    first, second = (client.create(gpu_job(name, "speech", 3)) for name in ("first", "second"))
    browser.sign_in(slipwayd, "queue")
    speech = "[aria-label='Queue speech']"
    browser.see("3 of 4", ".gauge")
    browser.see("vision 3", ".gauge")
    browser.see('held by "vision"', speech)

    browser.click("Change the priority of second")
    browser.fill("priority", "5" + Keys.ENTER)
    browser.until(lambda: browser.text(f"{speech} .name") == "second\nfirst", "the new order")
    browser.click("Pause speech")
    client.waits(second.id, "QUEUE_PAUSED")
    browser.click("Change the share of speech")
    browser.fill("limit", "gpus=3" + Keys.ENTER)
    browser.see("did you mean", "dialog")
    browser.fill("limit", "gpu=3" + Keys.ENTER)
    browser.see("Limit\n3 GPU", speech)
    browser.click("Pause the target")
    browser.click("Resume speech")
    client.cancel(holder.id)
    client.waits(second.id, "TARGET_PAUSED")
    browser.click("Resume the target")

    browser.see("speech 3", ".gauge")
    client.wait(second.id, pb.PHASE_RUNNING)
    assert client.get(first.id).status.phase == pb.PHASE_PENDING


def test_usage_is_charted_by_team_or_label_and_saved_as_csv(browser, deploy):
    slipwayd = deploy("--local-gpus", "8")
    for namespace, gpus, cmd in (("small", 1, "true"), ("large", 7, "sleep 1")):
        slipwayd.client.run(
            gpu_job("a", namespace, gpus, cmd, labels={"project": f"p-{namespace}"})
        )
    browser.sign_in(slipwayd, "usage")

    browser.see("GPU-hours", "h2")
    widths = {
        row.text.split()[0]: row.find_element("css selector", ".meter span").size["width"]
        for row in browser.all(".bars li")
    }
    assert widths.keys() == {"large", "small"}
    assert max(widths.values()) > min(widths.values())
    browser.pick("by", "By a label")
    browser.see("p-large", ".bars")
    browser.click("Download CSV")
    rows = list(csv.DictReader(io.StringIO(browser.downloaded("slipway-usage.csv"))))
    assert [row["labels.project"] for row in rows] == ["p-large", "p-small"]

    browser.pick("period", "Last month")
    browser.see("Nothing ran in this period")


def test_a_secret_is_added_replaced_given_to_a_job_and_deleted(browser, slipwayd, client):
    browser.sign_in(slipwayd, "secrets")
    browser.click("New secret")
    browser.fill("name", "hub")
    browser.fill("value", "first")
    browser.click("Add it")
    browser.click("Replace the value of hub")
    browser.fill("value", "hunter2")
    browser.click("Replace it")
    browser.until(lambda: not browser.all("dialog"), "the dialog to close")
    assert "hunter2" not in browser.driver.page_source

    browser.visit(slipwayd, "new/single-task")
    browser.fill("params.command", 'echo "$TOKEN" | rev')
    browser.unfold("More options")
    browser.fill("meta.secrets", "TOKEN=hub")
    assert client.logs(client.wait(browser.submit(), pb.PHASE_SUCCEEDED).id) == ["2retnuh"]

    browser.visit(slipwayd, "secrets")
    browser.click("Delete hub")
    browser.click("Delete for good")
    browser.see("No secrets yet")


def test_a_webhook_shows_its_key_once_and_how_its_deliveries_fare(
    browser, slipwayd, client, receiver
):
    browser.sign_in(slipwayd, "webhooks")
    browser.click("New webhook")
    browser.fill("name", "alerts")
    browser.fill("url", receiver.url + Keys.ENTER)
    key = browser.until(lambda: browser.text("#signing-secret"), "the key")
    receiver.answer = lambda delivery: 500
    done = client.run(job())
    browser.see("Failing")

    browser.click("Pause alerts")
    browser.see("Paused")
    receiver.answer = lambda delivery: 204
    browser.click("Resume alerts")
    assert receiver.wait_for(done.id, "succeeded") == ["running", "succeeded"]
    assert receiver.taken[-1].is_signed_with(key)

    browser.click("Change alerts")
    browser.fill("filter", "phase = FAILED" + Keys.ENTER)
    browser.see("phase = FAILED", "td code")
    browser.click("Delete alerts")
    browser.click("Delete for good")
    browser.see("No webhooks yet")
