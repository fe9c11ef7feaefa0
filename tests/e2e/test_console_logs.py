"""Logs in the console."""

import pytest

from support.api import pb
from support.browser import Keys
from support.cli import until_file
from support.paths import conda_program
from support.specs import FOREVER, job

pytestmark = pytest.mark.xdist_group("console_logs")

BARS = """
import time
from rich.console import Console
from rich.progress import Progress
from tqdm import tqdm

for epoch in tqdm(range(3), desc="epoch", mininterval=0):
    for step in tqdm(range(40), desc="step", mininterval=0, leave=False):
        time.sleep(0.001)
console = Console(force_terminal=True, width=80, color_system="standard")
with Progress(console=console) as progress:
    tasks = [progress.add_task(name, total=20) for name in ("load", "train")]
    for task in tasks * 20:
        progress.update(task, advance=1, refresh=True)
console.print("[red]done[/red], see [link=https://docs.example]the docs[/link]")
"""


def test_real_progress_bars_look_as_in_a_terminal(browser, slipwayd, client):
    python = conda_program("frameworks", "python3")
    spec = job(meta={"cmd": "", "command": [str(python), "-c", BARS]})
    spec["meta"]["envVars"] = {"TERM": "xterm"}
    browser.sign_in(slipwayd, f"experiments/{client.run(spec).id}/logs")

    browser.see_line("done, see the docs")

    epoch, load, train, _ = [line for line in browser.lines() if line.strip()]
    assert epoch.startswith("epoch: 100%")
    assert load.startswith("load") and train.startswith("train")
    assert "100%" in load and "100%" in train
    assert "done" in [each.text for each in browser.within(".log", "[style*=ansi-1]")]


def test_a_live_log_keeps_to_its_end_until_the_reader_leaves(browser, slipwayd, client, tmp_path):
    steps = ["echo first", "echo second", "seq 1000 1999", "echo last"]
    cmd = "; ".join(f"{step}; {until_file(tmp_path / str(n))}" for n, step in enumerate(steps))
    browser.sign_in(slipwayd, f"experiments/{client.create(job(cmd)).id}/logs")
    browser.see_line("first")
    (tmp_path / "0").touch()
    browser.see_line("second")
    (tmp_path / "1").touch()
    browser.see_line("1999")

    browser.within(".log", ".cm-content")[0].send_keys(Keys.CONTROL, Keys.HOME)
    browser.see_line("second")
    (tmp_path / "2").touch()
    browser.see("1,003 lines", "#log-count")
    assert "last" not in browser.lines()

    browser.click("Go to the end")
    browser.see_line("last")
    assert browser.copy_all(".log").split() == [
        "first",
        "second",
        *map(str, range(1000, 2000)),
        "last",
    ]


def test_a_long_log_resumes_after_an_outage_with_no_loss(browser, slipwayd, client, tmp_path):
    cmd = f"seq 60000; {until_file(tmp_path / 'go')}; seq 60001 100000"
    running = client.create(job(cmd))
    browser.sign_in(slipwayd, f"experiments/{running.id}/logs")
    browser.see("60,000 lines", "#log-count")

    slipwayd.server("gateway").kill()
    browser.see("Reconnecting")
    (tmp_path / "go").touch()
    slipwayd.server("gateway").start()

    browser.see("Succeeded", "#phase")
    browser.until(lambda: browser.text("#log-count") == "100,000 lines", "the whole log")
    browser.see_no("Reconnecting")
    browser.see_line("100000")
    assert len(browser.lines()) < 500

    browser.fill("q", "77777")
    browser.see("1 of 1", "#matches")
    browser.see_line("77776")
    assert "77777" in [each.text for each in browser.within(".log", ".number .cm-gutterElement")]
    browser.click("Download")
    saved = browser.downloaded(f"{running.id}-attempt-1.log")
    # Line by line, since pytest would take an hour to show how such lists differ.
    for number, line in zip(range(1, 100_001), saved.splitlines(), strict=True):
        assert line == str(number)


def test_a_search_covers_lines_that_the_page_does_not_hold(browser, slipwayd, client):
    # Each of 20 replicas gets 10,000 lines of the page.
    cmd = "[ $SLIPWAY_INDEX != 3 ] || { echo before; echo NaN loss; seq 12000; echo nan again; }"
    done = client.run(job(cmd, roles={"Worker": 20}))
    browser.sign_in(slipwayd, f"experiments/{done.id}/logs")
    browser.see("The last 10,000 lines.", "#log-count")

    browser.fill("q", "nan")

    browser.see("The matches in all 12,003 lines", "#log-count")
    assert browser.lines()[:3] == ["before", "NaN loss", "1"]
    browser.click("Next match")
    browser.see("2 of 2", "#matches")
    assert [each.text for each in browser.within(".log", ".current")] == ["nan again"]


def test_a_gap_is_marked_on_the_page_and_in_the_download(browser, deploy):
    slipwayd = deploy("--max-log-size", "64Ki")
    done = slipwayd.client.run(job("seq 100000"))
    browser.sign_in(slipwayd, f"experiments/{done.id}/logs?q=discarded")

    browser.until(lambda: any("discarded here" in line for line in browser.lines()), "the mark")
    browser.click("Download")

    saved = browser.downloaded(f"{done.id}-attempt-1.log")
    assert saved.count("discarded here by the log's size cap]\n") == 1


def test_a_new_attempt_takes_no_log_away_and_has_its_own_replicas(browser, slipwayd, client):
    running = client.create(job(FOREVER, roles={"Old": 2}))
    client.wait_for_log(running.id, "started", 2)
    browser.sign_in(slipwayd, f"experiments/{running.id}/logs")
    browser.see_line("started")

    client.update(running.id, job("echo again", roles={"New": 1}))
    client.wait(running.id, pb.PHASE_SUCCEEDED)

    browser.see("Attempt 2 has begun")
    assert browser.lines() == ["started", "started"]
    assert browser.text("[name=role] option").splitlines() == ["All roles", "Old"]
    browser.click("Download")
    saved = browser.downloaded(f"{running.id}-attempt-1.log")
    assert sorted(saved.splitlines()) == ["[old-0] started", "[old-1] started"]
    browser.click("Show its log")
    browser.see_line("again")
