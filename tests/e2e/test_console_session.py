"""The console's connection, its session across windows, and what each role is offered."""

import contextlib

import pytest

from support.api import pb
from support.browser import Keys
from support.cli import until_file
from support.identity import Secret, token_of, tokens_file
from support.proxy import Proxy
from support.specs import FOREVER, job

pytestmark = pytest.mark.xdist_group("console_session")

USERS = {
    "ana": {"lab": "submitter"},
    "ben": {"lab": "submitter", "ops": "submitter"},
    "vic": {"lab": "viewer"},
}


@pytest.fixture
def tokens(tmp_path):
    secret = Secret(tmp_path / "secret")
    secret.write(tokens=tokens_file(USERS))
    return secret


@pytest.fixture
def shared(deploy, tokens):
    return deploy("--tokens-file", tokens.directory / "tokens")


def test_a_silent_connection_gets_a_banner_and_then_a_catch_up(browser, slipwayd, client, tmp_path):
    cmd = f"echo before; {until_file(tmp_path / 'go')}; echo after; exit 1"
    running = client.create(job(cmd, backoffLimit=0))
    with contextlib.closing(Proxy(slipwayd.address("gateway", "http"))) as proxy:
        browser.sign_in(proxy, f"experiments/{running.id}/logs", slipwayd.token)
        browser.see("Running", "#phase")
        browser.see("1 line, live", "#log-count")

        with proxy.silence():
            (tmp_path / "go").touch()
            client.wait(running.id, pb.PHASE_FAILED)
            browser.see("Reconnecting")

        browser.see("Failed", "#phase")
        browser.until(lambda: browser.lines() == ["before", "after"], "the whole log")
        browser.see_no("Reconnecting")


def test_the_list_outlasts_a_servers_error_and_a_proxys(browser, slipwayd, client):
    browser.sign_in(slipwayd)
    browser.see("No experiments yet")
    browser.driver.execute_script(
        """
        const send = window.fetch;
        window.failures = [[500, { code: 13, message: "disk" }], [502, { message: "Bad gateway" }]];
        window.fetch = async (address, options) => {
          const [status, body] = (address.startsWith("v1/experiments") && failures.shift()) || [];
          return status ? Response.json(body, { status }) : send(address, options);
        };
        """
    )

    client.run(job(meta={"name": "later"}))

    browser.see("later")
    browser.see_no("Reconnecting")
    assert browser.driver.execute_script("return failures") == []


def test_submitting_again_after_a_lost_answer_starts_no_second_job(browser, slipwayd, client):
    browser.sign_in(slipwayd, "new/single-task")
    browser.fill("params.command", "true")
    browser.driver.execute_script(
        """
        const send = window.fetch;
        window.fetch = async (address, options) => {
          const response = await send(address, options);
          if (address.endsWith(":submit")) throw new TypeError("Failed to fetch");
          return response;
        };
        """
    )
    browser.click("Submit")
    browser.see("The server cannot be reached")
    [first] = client.list()

    browser.driver.refresh()

    assert browser.submit() == first.id
    assert len(client.list()) == 1


def test_a_cancel_goes_through_with_many_windows_on_live_logs(browser, slipwayd, client, tmp_path):
    running = client.create(job(f"echo first; {until_file(tmp_path / 'go')}; {FOREVER}"))
    browser.sign_in(slipwayd, f"experiments/{running.id}/logs")
    for _ in range(4):
        browser.see_line("first")
        browser.new_window(slipwayd, f"experiments/{running.id}/logs")
    browser.see_line("first")
    (tmp_path / "go").touch()
    browser.see_line("started")

    browser.click("Cancel")
    browser.click("Stop the job")

    for window in browser.driver.window_handles:
        browser.driver.switch_to.window(window)
        browser.see("Cancelled", "#phase")
        browser.until(lambda: browser.lines() == ["first", "started"], "the whole log")


def test_it_works_with_storage_blocked_and_no_locks(browser, slipwayd, client):
    block = """
        const get = () => { throw new DOMException("Blocked", "SecurityError") };
        for (const name of ["localStorage", "sessionStorage"]) {
          Object.defineProperty(window, name, { get });
        }
        Object.defineProperty(navigator, "locks", { value: undefined });
    """
    browser.driver.switch_to.new_window("window")
    browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": block})

    browser.sign_in(slipwayd, "new/single-task")
    browser.fill("params.command", "echo hello")
    browser.submit()

    browser.see("Succeeded", "#phase")


def test_windows_share_a_session_and_are_told_why_it_ended(browser, shared, tokens):
    browser.sign_in(shared, token=token_of("ana"))
    first = browser.new_window(shared)
    browser.see("ana", "#user")

    browser.sign_out()
    browser.driver.switch_to.window(first)
    browser.see("You have signed out")

    browser.fill("token", token_of("ben") + Keys.ENTER)
    browser.driver.switch_to.window(browser.driver.window_handles[1])
    browser.see("ben", "#user")
    tokens.write(tokens=tokens_file({"ana": USERS["ana"]}))
    browser.see("may have been revoked")

    browser.sign_in(shared, token=token_of("ana"))
    tokens.write(tokens=tokens_file(USERS, {"ana": "2020-01-01"}))
    browser.see("Your token has expired")
    browser.fill("token", token_of("ana") + Keys.ENTER)
    browser.see("This token has expired")


def test_a_window_that_was_away_does_not_undo_a_sign_out(browser, slipwayd):
    browser.sign_in(slipwayd)
    first = browser.new_window(slipwayd)
    browser.see("admin", "#user")
    second = browser.driver.current_window_handle
    browser.driver.get("about:blank")
    browser.driver.switch_to.window(first)
    browser.sign_out()

    browser.driver.switch_to.window(second)
    browser.driver.back()

    browser.see("Sign in", "h1")


def test_each_role_is_offered_only_what_it_may_do(browser, shared):
    shared.client.run(job(meta={"name": "not-theirs"}))
    anas = shared.connect(token_of("ana")).create(job(FOREVER))

    for user, actions in {
        "ana": ["Clone", "Labels", "Cancel", "Delete"],
        "ben": ["Clone"],
        "vic": [],
    }.items():
        browser.sign_in(shared, f"experiments/{anas.id}", token_of(user))
        browser.see("Running", "#phase")
        assert [each.text for each in browser.all("#actions > *")] == actions
        browser.visit(shared, "queue")
        browser.see("1 admitted")
        assert len(browser.all("main button")) == (user == "ana")
        browser.visit(shared)
        browser.see("ana in lab")
        assert "not-theirs" not in browser.text()
        assert ("New" in browser.text()) == (user != "vic")
        browser.sign_out()


def test_the_form_offers_the_namespaces_that_one_may_submit_to(browser, shared):
    browser.sign_in(shared, "new/single-task", token_of("ana"))
    browser.fill("params.command", "true")
    assert browser.all("details:not([open]) [id='meta.namespace']")
    first = browser.submit()
    browser.sign_out()

    browser.sign_in(shared, "new/single-task", token_of("ben"))
    browser.fill("params.command", "true")
    browser.click("Submit")
    browser.see("choose one of: lab, ops", '[id="meta.namespace-notes"]')
    browser.pick("meta.namespace", "ops")

    made = [shared.client.get(each) for each in (first, browser.submit())]
    assert [each.spec.meta.namespace for each in made] == ["lab", "ops"]
