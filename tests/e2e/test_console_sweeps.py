"""Sweeps, dependencies, resuming and the look inside a running job, in the console."""

import csv
import io

import pytest

from support.api import pb
from support.browser import Keys
from support.cli import until_file
from support.specs import job

pytestmark = pytest.mark.xdist_group("console_sweeps")

HANGS = """
import os, time
def wait_for_the_others(): time.sleep(3600)
def load_a_bad_shard(): time.sleep(3600)
weights = b"x" * (64 << 20)
print("ready", flush=True)
load_a_bad_shard() if os.environ["SLIPWAY_INDEX"] == "2" else wait_for_the_others()
"""


def test_a_sweep_is_started_from_the_form_and_its_trials_are_ranked(browser, slipwayd):
    point = 'echo "slipway-metrics {\\"step\\": %d, \\"loss\\": %s}"'
    browser.sign_in(slipwayd, "new/single-task")
    browser.fill("params.command", f"{point % (1, 1)}; {point % (2, '$LOSS')}")
    browser.unfold("More options")
    browser.fill("sweep.parameters", "LOSS" + Keys.ENTER)
    browser.fill("sweep.parameters.LOSS", Keys.ENTER.join(["0.5", "NaN", "0.25", ""]))
    browser.fill("sweep.goal.metric", "loss")
    browser.see("3 trials", "#summary")

    browser.click("Start the sweep")
    sweep = browser.page_id("sweeps")
    browser.see("Succeeded", "#phase")

    values = [each.text for each in browser.all("#trials td:nth-child(4)")]
    assert values == ["0.25", "0.5", "NaN"]
    assert "Best" in browser.all("#trials tbody tr")[0].text
    assert len(browser.all(".coordinates .line")) == 3
    browser.until(lambda: sorted(browser.text(".legend strong").split()) == values, "the curves")
    browser.all("#trials [type=checkbox]")[2].click()
    browser.see_no("NaN", ".legend")
    browser.click("Download CSV")
    assert len(list(csv.DictReader(io.StringIO(browser.downloaded(f"{sweep}.csv"))))) == 3

    browser.all("#trials a")[0].click()
    browser.see("Resources")
    browser.until(lambda: browser.all(".facts a"), "the link to the sweep")[0].click()
    browser.click("Delete")
    browser.click("Delete for good")
    browser.see("No sweeps yet")


def test_a_random_sweep_draws_from_a_range_and_can_be_cancelled(browser, slipwayd, client):
    browser.sign_in(slipwayd, "new/single-task")
    browser.fill("params.command", "sleep 3600")
    browser.unfold("More options")
    browser.fill("sweep.parameters", "LR" + Keys.ENTER)
    browser.pick("sweep.parameters.LR.scale", "In a range, on a log scale")
    browser.fill("sweep.parameters.LR", "1e-5")
    browser.fill("sweep.parameters.LR.max", "0.1")
    browser.fill("sweep.trials", "5")
    browser.fill("sweep.parallel", "2")
    browser.click("Start the sweep")
    browser.until(lambda: browser.text("#trials").count("Running") == 2, "two trials")
    assert all(1e-5 <= float(each.spec.meta.env_vars["LR"]) <= 0.1 for each in client.list())

    browser.visit(slipwayd, "sweeps")
    browser.click("single-task")
    browser.click("Cancel")
    browser.click("Stop its trials")

    browser.see("Cancelled", "#phase")
    assert len(client.list()) == 2


def test_a_job_shows_what_it_runs_after(browser, slipwayd, client, tmp_path):
    first = client.create(job(until_file(tmp_path / "go"), meta={"name": "prepare"}))
    browser.sign_in(slipwayd, "new/single-task")
    browser.fill("params.command", "true")
    browser.unfold("More options")
    browser.fill("meta.after", first.id)
    browser.submit()
    browser.see("Running", "#dependencies")
    assert "prepare" in browser.text("#dependencies")
    assert browser.text("#phase") == "Pending"

    (tmp_path / "go").touch()

    browser.see("Succeeded", "#phase")
    browser.see("Succeeded", "#dependencies")


def test_a_failed_job_is_resumed_in_its_directory(browser, slipwayd, client):
    cmd = 'cd "$SLIPWAY_JOB_DIR"; [ -e saved ] || { touch saved; exit 1; }; echo "$EPOCHS"'
    failed = client.run(job(cmd, backoffLimit=0), expect=pb.PHASE_FAILED)
    browser.sign_in(slipwayd, f"experiments/{failed.id}")

    browser.click("Resume")
    browser.fill("overrides", "meta.envVars.EPOCHS=20")
    browser.click("Resume it")

    browser.see("Succeeded", "#phase")
    resumed = browser.page_id("experiments")
    assert client.logs(resumed) == ["20"]
    browser.click(failed.id)
    browser.see(f"Resumed as\n{resumed}")
    assert "Resume" not in browser.text("#actions")


def test_a_hung_job_shows_its_use_and_the_rank_that_differs(browser, slipwayd, client):
    meta = {"cmd": "", "command": ["/usr/bin/python3", "-c", HANGS]}
    running = client.create(job(meta=meta, roles={"Worker": 3}))
    client.wait_for_log(running.id, "ready", 3)
    browser.sign_in(slipwayd, f"experiments/{running.id}/resources")

    def memory():
        cells = browser.all("#resource-use td:nth-child(3)")
        return [float(cell.text.split()[0]) for cell in cells if "MiB" in cell.text]

    browser.until(lambda: len(memory()) == 3 and min(memory()) >= 64, "each replica's memory")
    browser.click("Stacks")
    browser.click("Take the stacks")
    browser.see("Differs from the rest", ".stacks")
    odd = browser.all(".stacks li")[0].text
    assert "worker-2" in odd and "load_a_bad_shard" in odd

    client.cancel(running.id)
    browser.see("Cancelled", "#phase")
    browser.click("Resources")
    browser.until(lambda: len(memory()) == 3 and min(memory()) >= 64, "each replica's peak")


def test_a_job_that_stalled_shows_where_it_stood(browser, slipwayd, client):
    meta = {"cmd": "", "command": ["/usr/bin/python3", "-c", HANGS]}
    spec = job(meta=meta, roles={"Worker": 3}, stallTimeoutSeconds=3, backoffLimit=0)
    browser.sign_in(slipwayd, f"experiments/{client.create(spec).id}")

    browser.unfold("Where its processes stood")
    browser.see("load_a_bad_shard", "#explanation .stacks")
    browser.click("Stacks")
    browser.see("When attempt 1 stalled")
