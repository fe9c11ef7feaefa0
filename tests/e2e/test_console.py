"""The web console, in headless Chromium against slipwayd."""

import contextlib
import json

import pytest

from support.api import pb
from support.browser import Keys
from support.cli import until_file
from support.identity import Secret, token_of, tokens_file
from support.rest import Rest
from support.specs import FOREVER, job

# One browser serves them all.
pytestmark = pytest.mark.xdist_group("console")

PRESETS = """
presets:
  - {name: small, title: Small, resources: cpu=100m}
  - {name: gpu, title: One GPU, resources: "cpu=100m,gpu=1"}
"""


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.faults() == []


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


def test_the_curves_of_finished_jobs_are_drawn_across_their_chart(browser, slipwayd, client):
    def run(first, last):
        point = """echo 'slipway-metrics {"step": %d, "loss": %d}'"""
        return client.run(job(f"{point % (100, first)}; {point % (200, last)}")).id

    browser.sign_in(slipwayd, f"compare?id={run(2, 1)}&id={run(4, 3)}")
    browser.see("loss", ".chart")

    def both_are_drawn():
        colours = ("3b74f0", "e8761c")
        return all(browser.columns_in_colour(".chart canvas", each) > 0.7 for each in colours)

    browser.until(both_are_drawn, "two curves")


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


def test_a_distributed_job_is_cloned_into_an_identical_form(browser, deploy, tmp_path):
    (tmp_path / "config.yaml").write_text(PRESETS)
    slipwayd = deploy("--config", tmp_path / "config.yaml", "--local-gpus", "5")
    browser.sign_in(slipwayd, "new")
    browser.click("Distributed TensorFlow")
    browser.fill("meta.tags", "a, b")
    browser.fill("params.ps_command", "sleep 3600")
    browser.fill("params.ps_count", "2")
    browser.pick("params.ps_resources", "One GPU")
    browser.fill("params.worker_command", 'echo "it\'s"\necho $CUDA_VISIBLE_DEVICES')
    browser.fill("params.worker_count", "3")
    browser.pick("params.worker_resources", "Custom…")
    browser.fill("params.worker_resources-custom", "cpu=200m,gpu=1")
    typed = browser.form()
    first = browser.submit()
    browser.see("Succeeded", "#phase")

    browser.click("Clone")
    browser.see("3 × Worker", "#summary")  # noqa: RUF001
    cloned = browser.form()
    assert cloned == typed | {"meta.name": cloned["meta.name"], "meta.namespace": "default"}
    second = browser.submit()
    browser.see("Succeeded", "#phase")

    original, clone = (slipwayd.client.get(each).spec for each in (first, second))
    assert clone.meta.name == cloned["meta.name"] != original.meta.name
    clone.meta.name = original.meta.name
    assert clone == original
    assert (clone.spec["Ps"].replicas, clone.spec["Worker"].replicas) == (2, 3)
    assert all("gpu=1" in clone.spec[role].resources for role in ("Ps", "Worker"))


def test_a_spec_file_fills_the_form_that_it_came_from(browser, slipwayd, tmp_path):
    browser.sign_in(slipwayd, "new/pytorch-distributed")
    browser.fill("params.command", "echo 'a: b'")
    browser.fill("params.worker_count", "5")
    browser.click("Advanced: YAML")
    browser.until(lambda: "replicas: 5" in browser.field("spec").get_property("value"), "YAML")
    (tmp_path / "spec.yaml").write_text(browser.field("spec").get_property("value"))

    browser.visit(slipwayd, "spec")
    browser.see("New experiment", "h1")
    browser.all("[type=file]")[0].send_keys(str(tmp_path / "spec.yaml"))

    browser.see("Distributed PyTorch", "h1")
    form = browser.form()
    assert (form["params.command"], form["params.worker_count"]) == ("echo 'a: b'", "5")


def test_a_failed_job_shows_its_cause_and_its_clone_can_be_mended(browser, slipwayd, client):
    cmd = '[ $SLIPWAY_INDEX = 0 ] && exit; echo "no such column"; exit 3'
    spec = job(cmd, roles={"Worker": 2}, backoffLimit=1)
    failed = client.run(spec, expect=pb.PHASE_FAILED)
    browser.sign_in(slipwayd, f"experiments/{failed.id}")

    browser.see("A replica exited with an error", "#explanation")
    browser.see("no such column", "#explanation pre")
    assert len(browser.all(".attempt")) == 2
    browser.click("Open the log of worker-1")
    browser.see("no such column", ".log")

    browser.click("Clone")
    browser.fill("spec", browser.field("spec").get_property("value").replace("exit 3", "exit 0"))
    mended = client.wait(browser.submit(), pb.PHASE_SUCCEEDED)
    assert mended.spec.run_policy == failed.spec.run_policy


def test_credentials_typed_into_a_clone_are_used(browser, slipwayd, client, repository, git):
    repository.commit("one")
    spec = job(backoffLimit=0)
    browser.sign_in(slipwayd, f"clone/{client.run(spec).id}")

    browser.fill("spec", json.dumps(spec | {"code": {"git": git}}))

    assert client.wait(browser.submit(), pb.PHASE_SUCCEEDED).status.code_commit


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
        f"experiments/{failed.id}": ["h1", ".tag", "#explanation", ".u-legend"],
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
    browser.see(last.id)
    assert browser.text(".name") == "run-24"
    browser.all("td [type=checkbox]")[0].click()
    browser.click("Compare 2")

    browser.see("oldest", ".u-legend")
    browser.see("run-24", ".u-legend")
    assert len(browser.all(".chart")) == 1


def test_a_live_log_keeps_to_its_end_until_the_reader_leaves(browser, slipwayd, client, tmp_path):
    steps = ["echo first", "echo second", "seq 1000 1999", "echo last"]
    cmd = "; ".join(f"{step}; {until_file(tmp_path / str(n))}" for n, step in enumerate(steps))
    browser.sign_in(slipwayd, f"experiments/{client.create(job(cmd)).id}/logs")
    browser.see("first", ".log")
    (tmp_path / "0").touch()
    browser.see("second", ".log")
    (tmp_path / "1").touch()
    browser.see("1999", ".log")

    browser.all(".log")[0].send_keys(Keys.HOME)
    browser.see("first", ".log")
    (tmp_path / "2").touch()
    browser.see("1,003 lines", "#log-count")
    assert "last" not in browser.text(".log")

    browser.click("Go to the end")
    browser.see("last", ".log")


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
    browser.see("100000", ".log")
    assert len(browser.all(".log-line")) < 200
    browser.fill("q", "77777")
    browser.see("1 of 100,000", "#log-count")
    browser.click("Download")
    saved = browser.downloaded(f"{running.id}-attempt-1.log")
    # Line by line, since pytest would take an hour to show how such lists differ.
    for number, line in zip(range(1, 100_001), saved.splitlines(), strict=True):
        assert line == str(number)


def test_a_job_can_be_cancelled_and_deleted(browser, slipwayd, client):
    running = client.create(job(FOREVER))
    browser.sign_in(slipwayd, f"experiments/{running.id}")

    browser.click("Cancel")
    browser.click("Stop the job")
    browser.see("Cancelled", "#phase")
    browser.click("Delete")
    browser.click("Delete for good")

    browser.see("No experiments yet")
    assert client.list() == []


def test_a_tenant_works_in_their_namespaces_until_their_token_expires(browser, deploy, tmp_path):
    users = {"ana": {"lab": "submitter"}, "ben": {"lab": "submitter", "ops": "submitter"}}
    secret = Secret(tmp_path / "secret")
    secret.write(tokens=tokens_file(users))
    slipwayd = deploy("--tokens-file", secret.directory / "tokens")
    slipwayd.client.run(job(meta={"name": "not-theirs"}))

    browser.sign_in(slipwayd, "new/single-task", token_of("ana"))
    browser.fill("meta.name", "anas")
    browser.fill("params.command", "echo hello")
    first = browser.submit()
    browser.see("Succeeded", "#phase")
    browser.click("Clone")
    browser.see("Worker", "#summary")
    second = browser.submit()
    browser.visit(slipwayd)
    browser.see("ana in lab")
    assert "not-theirs" not in browser.text()

    secret.write(tokens=tokens_file(users, {"ana": "2020-01-01"}))
    browser.see("Sign in", "h1")
    browser.fill("token", token_of("ana") + Keys.ENTER)
    browser.see("This token has expired")

    browser.sign_in(slipwayd, "new/single-task", token_of("ben"))
    browser.fill("params.command", "true")
    browser.see('ben is submitter in "lab", submitter in "ops"', '[id="meta.namespace-notes"]')
    browser.fill("meta.namespace", "ops")
    third = browser.submit()

    made = [slipwayd.client.get(each) for each in (first, second, third)]
    assert [each.spec.meta.namespace for each in made] == ["lab", "lab", "ops"]
