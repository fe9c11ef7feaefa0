"""The console's list and an experiment's page, in headless Chromium against slipwayd."""

import contextlib
import json

import pytest
from selenium.webdriver import ActionChains

from support.api import pb
from support.browser import Keys
from support.cli import until_file
from support.rest import Rest
from support.specs import FOREVER, job

# One browser serves them all.
pytestmark = pytest.mark.xdist_group("console")


@contextlib.contextmanager
def calls_held(browser):
    """The page's new calls go out only when the block ends."""
    browser.driver.execute_script(
        """
        const send = window.fetch;
        const released = new Promise((resolve) => { window.release = resolve; });
        window.held = 0;
        window.fetch = (...words) => { window.held++; return released.then(() => send(...words)); };
        """
    )
    yield lambda: browser.until(lambda: browser.driver.execute_script("return held"), "a call")
    browser.driver.execute_script("release()")


def test_the_page_is_public_and_under_a_strict_policy(slipwayd):
    rest = Rest(slipwayd.address("gateway", "http"), token=None)

    page = rest.send("GET", "/")

    assert (page.status, page.headers.get_content_type()) == (200, "text/html")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert b"==== preact" in rest.send("GET", "/console/licenses.txt").body
    assert f"{rest.url}/" in slipwayd.server("gateway").log()


def test_a_visitor_sees_only_the_sign_in_and_then_the_linked_page(browser, slipwayd, client):
    done = client.run(job(meta={"name": "private"}))

    browser.visit(slipwayd, f"experiments/{done.id}")
    browser.fill("token", "wrong" + Keys.ENTER)
    browser.see("does not accept this token")
    assert browser.text("h1") == "Sign in"
    assert not browser.all("nav")
    assert browser.text("button") == "Sign in to Slipway"

    browser.fill("token", f" {slipwayd.token} {Keys.ENTER}")
    browser.see("private", "h1")
    assert browser.text("#user") == "admin"
    browser.sign_out()
    browser.driver.refresh()
    browser.see("Sign in", "h1")


def test_a_simple_job_succeeds_with_no_reload(browser, slipwayd, tmp_path):
    browser.sign_in(slipwayd)
    browser.driver.execute_script("window.sameLoad = true")
    browser.click("Run your first experiment")
    browser.click("Single task")
    browser.fill("params.resources", "memory=2GB")
    browser.see("2Gi", '[id="params.resources-notes"] .finding')
    assert "params.work_path" not in browser.form()
    assert "mounted" not in browser.text()

    browser.fill("params.resources", "")
    point = """echo 'slipway-metrics {"loss": 0.%d}'"""
    browser.fill("params.command", f"{point % 75}; {until_file(tmp_path / 'go')}; {point % 25}")
    browser.submit()
    browser.see("Running", "#phase")
    browser.see("0.75", ".chart")
    (tmp_path / "go").touch()

    browser.see("Succeeded", "#phase")
    browser.see("0.25", ".chart figcaption")
    assert browser.driver.execute_script("return window.sameLoad")


def test_with_storage_there_are_mounts_and_outputs(browser, deploy, tmp_path):
    browser.sign_in(deploy("--storage-root", tmp_path / "storage"), "new/single-task")
    browser.see("These directories are mounted")
    assert {"params.work_path", "params.data_path", "params.job_path"} <= browser.form().keys()

    browser.fill("params.command", "echo weights > $SLIPWAY_JOB_DIR/model.txt")
    browser.submit()
    browser.see("Succeeded", "#phase")
    browser.click("Outputs")
    browser.click("Download model.txt")

    assert browser.downloaded("model.txt") == "weights\n"


def test_a_failed_job_shows_its_cause_and_its_clone_can_be_mended(browser, slipwayd, client):
    cmd = '[ $SLIPWAY_INDEX = 0 ] && exit; echo "no such column"; exit 3'
    spec = job(cmd, roles={"Worker": 2}, backoffLimit=1)
    failed = client.run(spec, expect=pb.PHASE_FAILED)
    browser.sign_in(slipwayd, f"experiments/{failed.id}")

    browser.see("A replica exited with an error", "#explanation")
    browser.see("no such column", "#explanation pre")
    assert len(browser.all(".attempt")) == 2
    browser.click("Open the log of worker-1")
    browser.see_line("no such column")
    assert browser.all(".log")[0].location["y"] < browser.driver.execute_script(
        "return scrollY + innerHeight - 200"
    )

    browser.click("Clone")
    browser.fill("params.command", "true")
    mended = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)
    assert mended.spec.run_policy == failed.spec.run_policy


def test_erasing_a_filter_that_matched_nothing_keeps_its_box(browser, slipwayd, client):
    done = client.run(job())
    browser.sign_in(slipwayd, "?tag=x")
    browser.see("No experiment matches")
    box = browser.field("tag")

    with calls_held(browser) as wait_for_a_call:
        box.send_keys(Keys.END, Keys.BACKSPACE)
        wait_for_a_call()
        assert "No experiments yet" not in browser.text()

    browser.see(done.id)
    assert browser.driver.switch_to.active_element == box


def test_a_second_click_on_older_goes_no_further(browser, deploy):
    slipwayd = deploy("--max-running", "0")
    oldest, *_ = [slipwayd.client.create(job()) for _ in range(26)]
    browser.sign_in(slipwayd)
    browser.see("Page 1.")

    with calls_held(browser) as wait_for_a_call:
        browser.click("Older")
        wait_for_a_call()
        browser.click("Older")

    browser.see(oldest.id)
    assert "Page 2." in browser.text()


def test_a_second_click_on_next_goes_no_further(browser, deploy, tmp_path):
    slipwayd = deploy("--storage-root", tmp_path / "storage")
    spec = job('cd "$SLIPWAY_JOB_DIR"; touch $(seq 1000 2000)') | {"storage": {}}
    browser.sign_in(slipwayd, f"experiments/{slipwayd.client.run(spec).id}/outputs")
    browser.until(lambda: len(browser.all("td.name")) == 1000, "the first page")

    with calls_held(browser) as wait_for_a_call:
        browser.click("Next")
        wait_for_a_call()
        browser.click("Next")

    browser.until(lambda: len(browser.all("td.name")) == 1, "the second page")
    browser.click("Previous")
    browser.until(lambda: not browser.driver.find_elements("xpath", '//*[.="Previous"]'), "page 1")


def test_markup_is_shown_and_not_run(browser, slipwayd, client):
    markup = "<img src=x onerror=alert(1)>"
    cmd = f"""echo 'slipway-metrics {{"{markup}": 1}}'; echo '{markup}'; exit 1"""
    spec = job(cmd, meta={"name": markup, "tags": [markup]}, backoffLimit=0)
    failed = client.run(spec, expect=pb.PHASE_FAILED)
    browser.sign_in(slipwayd)

    for route, places in {
        "": [".name", ".tag"],
        f"experiments/{failed.id}": ["h1", ".tag", "#explanation pre", ".chart"],
        f"compare?id={failed.id}": [".legend"],
        f"clone/{failed.id}": ["h1", "#summary"],
        f"experiments/{failed.id}/logs": [".log"],
    }.items():
        browser.visit(slipwayd, route)
        for place in places:
            browser.see(markup, place)
        assert not browser.all("main img")


def test_the_list_is_live_and_can_be_paged_searched_and_compared(browser, slipwayd, client):
    line = """echo 'slipway-metrics {"loss": 1}'"""
    client.run(job(line, meta={"name": "oldest"}))
    browser.sign_in(slipwayd)
    browser.see("oldest")
    for number in range(25):
        last = client.create(job(line, meta={"name": f"run-{number}"}))

    browser.see_no("oldest")
    browser.click("Older")
    browser.see("oldest")
    browser.all("td [type=checkbox]")[0].click()
    browser.fill("q", "RUN-24")
    browser.until(lambda: browser.text(".name") == "run-24", "one match")
    assert last.id in browser.text()
    browser.all("td [type=checkbox]")[0].click()
    browser.click("Compare 2")

    browser.see("oldest", ".legend")
    browser.see("run-24", ".legend")
    assert len(browser.all(".chart")) == 1


def test_a_job_can_be_cancelled_and_deleted(browser, slipwayd, client):
    running = client.create(job(FOREVER))
    browser.sign_in(slipwayd, f"experiments/{running.id}")

    browser.click("Cancel")
    browser.fill("reason", "wrong data")
    browser.click("Stop the job")
    browser.see("Cancelled", "#phase")
    assert client.get(running.id).status.cancel_reason == "wrong data"
    browser.click("Delete")
    browser.click("Delete for good")

    browser.see("No experiments yet")
    assert client.list() == []


def test_the_server_searches_and_filters_by_parts_of_values(browser, deploy):
    slipwayd = deploy("--max-running", "0")
    client = slipwayd.client
    meta = {"name": 'Resnet "a*b"', "namespace": "vision", "tags": ["a,b", "nightly"]}
    wanted = client.create(job(meta=meta | {"labels": {"project": "llm"}}))
    client.create(job(meta={"name": "bert", "tags": ["nightly-2"]}))
    client.batch("Create", text="\n---\n".join([json.dumps(job())] * 30))
    browser.sign_in(slipwayd)

    def names_with(name, text):
        browser.visit(slipwayd, "?phase=PHASE_PENDING")
        browser.see("Older")
        browser.fill(name, text)
        browser.see_no("Older")
        browser.until(lambda: not browser.all("[aria-busy=true], .loading"), "the answer")
        return browser.text(".name").splitlines()

    for name, text in [
        ("q", "resNET night"),
        ("q", '"a*b"'),
        ("q", wanted.id),
        ("namespace", "vis"),
        ("label", "project=l"),
        ("tag", '"nightly"'),
    ]:
        assert names_with(name, text) == [meta["name"]], (name, text)
    assert names_with("q", wanted.id[-6:]) == names_with("label", "a OR b") == []
    assert names_with("tag", "night") == ["bert", meta["name"]]
    suggested = [each.get_attribute("value") for each in browser.all("#known-tag option")]
    assert suggested == ["a,b", "nightly", "nightly-2"]


def test_back_returns_to_the_same_place_and_ticks_of_a_narrow_list(browser, deploy):
    slipwayd = deploy("--max-running", "0")
    for number in range(20):
        slipwayd.client.create(job(meta={"name": f"run-{number}", "namespace": "n" * 60}))
    browser.driver.set_window_size(1024, 700)
    browser.sign_in(slipwayd)
    browser.until(lambda: browser.all("[aria-label='Compare run-0']"), "the list")[0].click()
    assert browser.all("th")[1].size["width"] > 250
    place = browser.driver.execute_async_script(
        "requestAnimationFrame(() => arguments[0](scrollY))"
    )
    assert place > 0

    browser.click("run-0")
    browser.see("run-0", "h1")
    browser.driver.back()

    browser.see("Compare 1")
    browser.until(lambda: browser.driver.execute_script("return scrollY") == place, "the place")


def test_an_ended_experiment_is_relabelled_here_and_deleted_elsewhere(browser, slipwayd, client):
    done = client.run(job(meta={"labels": {"a.b/old": "1", "kept": "2"}}))
    browser.sign_in(slipwayd, f"experiments/{done.id}")

    browser.click("Labels")
    browser.click("Remove a.b/old=1")
    browser.fill("labels", "stage=0.10")
    browser.click("Save")
    browser.see("stage=0.10", ".heading a.tag")
    assert client.get(done.id).spec.meta.labels == {"kept": "2", "stage": "0.10"}

    client.delete(done.id)
    browser.see("There is no such experiment")
    assert browser.driver.title == "There is no such experiment · Slipway"


def printing(*losses):
    """A job whose loss has these values, at the steps 20, 40 and so on."""
    points = [{"step": 20 * at, "loss": loss} for at, loss in enumerate(losses, 1)]
    return "; ".join(f"echo 'slipway-metrics {json.dumps(point)}'" for point in points)


def test_compare_shows_no_value_that_a_run_does_not_have(browser, slipwayd, client):
    runs = {
        "steady": printing(2, 1.5, 1.2, 1, 0.9),
        "diverged": printing(2.1, 3, 1e4, 1e9, 1e30),
        "nan": printing(0.5, *[float("nan")] * 4),
        "short": printing(1, 0.1),
        "silent": "true",
    }
    made = [client.create(job(cmd, meta={"name": name})) for name, cmd in runs.items()]
    browser.sign_in(slipwayd, "compare?" + "&".join(f"id={client.wait(e.id).id}" for e in made))

    def legend():
        return [each.text for each in browser.all(".legend strong")]

    browser.until(lambda: legend() == ["0.9", "1e+30", "NaN", "–"], "the values")  # noqa: RUF001
    browser.see("silent: It has no curves.")
    browser.see("Off the scale: diverged.")
    browser.until(lambda: browser.columns_in_colour(".chart canvas", "3b74f0") > 0.7, "a curve")

    ActionChains(browser.driver).move_to_element(browser.all(".u-over")[0]).perform()
    browser.until(lambda: legend() == ["1.2", "10000", "NaN", "–"], "step 60")  # noqa: RUF001

    browser.click("Log scale")
    browser.click("Fit every curve")
    browser.until(lambda: browser.columns_in_colour(".chart canvas", "e8761c") > 0.7, "all of it")
    browser.click("short")
    browser.see("short", "h1")


def test_a_zoomed_chart_still_shows_the_latest_value(browser, slipwayd, client, tmp_path):
    cmd = f"{printing(3, 2)}; {until_file(tmp_path / 'go')}; {printing(3, 2, 0.125)}"
    browser.sign_in(slipwayd, f"experiments/{client.create(job(cmd)).id}")
    browser.see("at step 40", ".chart")
    [plot] = browser.until(lambda: browser.all(".u-over"), "the plot")

    drag = ActionChains(browser.driver).click_and_hold(plot).move_by_offset(100, 0).release()
    drag.move_to_element(browser.all("h1")[0]).perform()
    browser.see("Zoom out")
    (tmp_path / "go").touch()

    browser.see("0.125", ".chart figcaption")
