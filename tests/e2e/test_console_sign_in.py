"""Signing in to the console with an OIDC provider, in headless Chromium."""

import urllib.parse

import pytest

from support import sign_in_fixtures
from support.browser import Keys, console_url
from support.cli import until_file
from support.glewlwyd import PASSWORD
from support.rest import Rest
from support.sign_in_fixtures import ACCESS_TOKENS
from support.specs import job
from support.waiting import wait_until

# One browser and one Glewlwyd serve them all.
pytestmark = pytest.mark.xdist_group("console_sign_in")

deploy_for = sign_in_fixtures.deploy_for
glewlwyd = sign_in_fixtures.glewlwyd
scripted = sign_in_fixtures.scripted

BUTTON = "Sign in with 127.0.0.1"


@pytest.fixture
def browser(browser):
    yield browser
    browser.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})


def sign_in(browser, deployment, route="", lasting=False):
    """Clicks the provider's button."""
    browser.visit(deployment, route)
    browser.see(BUTTON)
    if lasting:
        browser.field("lasting").click()
    browser.click(BUTTON)


def sign_in_at_glewlwyd(browser, glewlwyd, deployment, user, route=""):
    glewlwyd.allow_redirect(console_url(deployment))
    sign_in(browser, deployment, route)
    browser.fill("username", user)
    browser.fill("password", PASSWORD + Keys.ENTER)
    browser.until(lambda: browser.all('button[title^="Continue"]')[:1], "Continue")[0].click()
    browser.see(f"{user}@example.com", "#user")


def stored(browser):
    """All that the page keeps in the browser."""
    return browser.driver.execute_script("return { ...localStorage, ...sessionStorage }")


def record_refusals(browser):
    """Returns a function that gives how many calls have had the status 401 since."""
    browser.driver.execute_script(
        """
        const send = window.fetch;
        window.refusals = 0;
        window.fetch = async (...words) => {
          const response = await send(...words);
          if (response.status === 401) window.refusals++;
          return response;
        };
        """
    )
    return lambda: browser.driver.execute_script("return window.refusals")


def test_a_user_of_a_real_provider_comes_back_to_the_linked_page(browser, glewlwyd, deploy_for):
    slipwayd = deploy_for(glewlwyd.new_issuer(), "--oidc-user-claim=email")
    done = slipwayd.client.run(job(meta={"name": "linked", "namespace": "ops"}))

    sign_in_at_glewlwyd(browser, glewlwyd, slipwayd, "ana", f"experiments/{done.id}/spec")

    browser.see("linked", "h1")
    assert browser.driver.current_url == f"{console_url(slipwayd)}#/experiments/{done.id}/spec"
    browser.field("user").click()
    browser.see("viewer in ops", "#account")
    browser.driver.refresh()
    browser.see("linked", "h1")

    browser.sign_out()
    assert stored(browser) == {}


def test_a_live_log_outlasts_its_tokens_until_the_provider_ends_the_sign_in(
    browser, glewlwyd, deploy_for, tmp_path
):
    issuer = glewlwyd.new_issuer(lifetime=3)
    slipwayd = deploy_for(issuer, "--oidc-user-claim=email", *ACCESS_TOKENS)
    command = f"echo before; {until_file(tmp_path / 'go')}; echo after"
    running = slipwayd.client.create(job(command, meta={"namespace": "ops"}))
    sign_in_at_glewlwyd(browser, glewlwyd, slipwayd, "ben", f"experiments/{running.id}/logs")
    browser.see_line("before")

    # By the second refresh from now, the token that opened the log has expired.
    enough = glewlwyd.refreshes(issuer) + 2
    browser.until(lambda: glewlwyd.refreshes(issuer) >= enough, "two refreshes")
    (tmp_path / "go").touch()

    browser.see_line("after")
    browser.see("Succeeded", "#phase")
    assert browser.lines() == ["before", "after"]

    glewlwyd.revoke("ben", issuer)
    browser.see("Your sign-in has ended", "[role=alert]")
    assert stored(browser) == {}


def test_a_refresh_with_no_id_token_names_the_flags_that_help(browser, glewlwyd, deploy_for):
    slipwayd = deploy_for(glewlwyd.new_issuer(lifetime=4), "--oidc-user-claim=email")

    sign_in_at_glewlwyd(browser, glewlwyd, slipwayd, "ben")

    browser.see("gave no ID token", "[role=alert]")
    assert "--oidc-audience" in browser.text("[role=alert]")


@pytest.mark.parametrize("separate", [False, True], ids=["slipwayd", "services"])
def test_a_sign_in_uses_pkce_and_takes_a_large_token(browser, scripted, deploy_for, separate):
    scripted.claims = {"groups": [f"{number:0100}" for number in range(150)] + ["staff"]}
    deployment = deploy_for(scripted.ISSUER, separate=separate)
    deployment.client.run(job(meta={"name": "by-group", "namespace": "ops"}))
    page = Rest(deployment.address("gateway", "http"), None).send("GET", "/")
    assert f"connect-src 'self' {scripted.ISSUER};" in page.headers["Content-Security-Policy"]

    for _ in range(2):
        sign_in(browser, deployment)
        browser.see("by-group")
        browser.sign_out()

    first, second = scripted.sign_ins
    assert (first["response_type"], first["code_challenge_method"]) == ("code", "S256")
    assert first["redirect_uri"] == console_url(deployment)
    assert first["scope"] == "openid email offline_access"
    assert all(first[name] != second[name] for name in ("state", "nonce", "code_challenge"))
    assert max(map(len, scripted.secrets)) > 16 << 10
    logs = "".join(server.log() for server in deployment.servers.values())
    assert not [secret for secret in scripted.secrets if secret in logs]


def test_a_bad_answer_signs_nobody_in_and_is_shown_as_text(browser, scripted, deploy_for):
    slipwayd = deploy_for(scripted.ISSUER)
    markup = "<img src=x onerror=alert(1)>"
    denial = {"code": None, "error": "access_denied", "error_description": markup}
    cases = [
        ({"state": "tampered"}, {}, "not for a sign-in that this tab started"),
        (denial, {}, f"refused (access_denied): {markup}"),
        ({"state": None}, {}, "not for a sign-in that this tab started"),
        ({"code": "made-up"}, {}, "refused (invalid_grant)"),
        ({"iss": "https://other.example"}, {}, '"iss"'),
        ({}, {"nonce": "another"}, '"nonce"'),
        ({}, {"sub": "admin"}, "The server does not accept the provider's token"),
    ]

    for scripted.redirect_fields, scripted.claims, words in cases:
        sign_in(browser, slipwayd, "new")

        browser.see(words, "[role=alert]")
        assert not browser.all("[role=alert] *")
        assert browser.driver.current_url == f"{console_url(slipwayd)}#/new"
        assert stored(browser) == {}


def test_a_forged_link_neither_signs_in_nor_signs_out(browser, scripted, deploy_for):
    slipwayd = deploy_for(scripted.ISSUER)
    fields = {"error": "locked", "error_description": "Call this number", "state": "guess"}
    forged = f"{console_url(slipwayd)}?{urllib.parse.urlencode(fields)}"

    browser.driver.get(forged)
    browser.see("not for a sign-in that this tab started")
    assert "Call this number" not in browser.text()

    browser.click(BUTTON)
    browser.see("ana", "#user")
    browser.driver.get(forged)
    browser.see("ana", "#user")
    assert browser.driver.current_url == console_url(slipwayd)


def test_a_token_is_refreshed_before_any_call_is_refused(browser, scripted, deploy_for):
    slipwayd = deploy_for(scripted.ISSUER)
    scripted.lifetime = 6
    sign_in(browser, slipwayd)
    browser.see("Run your first experiment")
    scripted.lifetime = 3600
    first_token = scripted.secrets[1]
    rest = Rest(slipwayd.address("gateway", "http"), first_token)
    refusals = record_refusals(browser)

    wait_until(lambda: rest.send("GET", "/v1/me").status == 401, "the first token to expire")
    slipwayd.client.run(job(meta={"name": "later", "namespace": "lab"}))

    browser.see("later")
    assert (scripted.refreshes, refusals()) == (1, 0)


def test_a_sign_in_outlasts_an_outage_of_the_provider(browser, scripted, deploy_for):
    slipwayd = deploy_for(scripted.ISSUER)
    scripted.lifetime = 3
    sign_in(browser, slipwayd)
    browser.see("Run your first experiment")

    scripted.status = 503
    browser.see("provider", ".outage")
    slipwayd.client.run(job(meta={"name": "meanwhile", "namespace": "lab"}))
    scripted.status = 200

    browser.see("meanwhile")
    browser.see_no("Reconnecting")


@pytest.mark.parametrize("lasting", [False, True], ids=["for-now", "lasting"])
def test_tabs_share_one_refresh_and_one_sign_out(browser, scripted, deploy_for, lasting):
    slipwayd = deploy_for(scripted.ISSUER)
    scripted.lifetime = 3
    scripted.refresh_allowed.clear()
    sign_in(browser, slipwayd, lasting=lasting)
    browser.see("ana", "#user")
    first_tab = browser.new_window(slipwayd)

    def both_want_to_refresh():
        locks = browser.driver.execute_script("return navigator.locks.query()")
        return "slipway.refresh" in [lock["name"] for lock in locks["pending"]]

    browser.until(both_want_to_refresh, "one tab to wait for the other")
    scripted.lifetime = 3600
    scripted.refresh_allowed.set()
    slipwayd.client.run(job(meta={"name": "shared", "namespace": "lab"}))
    browser.see("shared")
    browser.until(lambda: not both_want_to_refresh(), "both tabs to have had their turn")

    browser.sign_out()
    browser.driver.close()
    browser.driver.switch_to.window(first_tab)
    browser.see("Sign in", "h1")
    assert scripted.refreshes == 1
    assert stored(browser) == {}
