"""Discovery, claims, large tokens and `slipway login`, with a real provider and a scripted one."""

import contextlib
import itertools
import json
import re
import stat
import uuid

import psutil
import pytest

from support import sign_in_fixtures
from support.api import pb
from support.cli import until_file
from support.client import refused
from support.rest import Rest
from support.sign_in_fixtures import ACCESS_TOKENS
from support.specs import job
from support.waiting import wait_until

deploy_for = sign_in_fixtures.deploy_for
glewlwyd = sign_in_fixtures.glewlwyd
scripted = sign_in_fixtures.scripted


def rest_of(deployment, token=None):
    return Rest(deployment.address("gateway", "http"), token)


def roles_of(deployment, token):
    return rest_of(deployment, token).call("GET", "/v1/me")["roles"]


def use_without_token(cli, deployment):
    cli.use(deployment)
    del cli.env["SLIPWAY_TOKEN"]


def login_at_glewlwyd(cli, glewlwyd, issuer, user):
    """Returns all that the command printed."""
    login = cli.start("login")
    login.wait_for("confirm the code")
    code = wait_until(lambda: re.search(r"the code (\S+)\n", login.output), "the code")[1]
    assert f"{issuer}/device" in login.output
    glewlwyd.approve(user, issuer, code)
    assert login.finish() == 0, login.output
    return login.output


def fresh_token(cli):
    return cli("login", "--print-token").stdout.strip()


def wait_for_expiry(deployment, token):
    rest = rest_of(deployment, token)
    wait_until(lambda: rest.send("GET", "/v1/me").status == 401, "the token to expire")


def login_files(cli):
    return list((cli.home / "logins").glob("*.json"))


def test_the_url_of_a_real_issuer_is_enough_to_sign_in(glewlwyd, deploy_for, cli):
    issuer = glewlwyd.new_issuer()
    slipwayd = deploy_for(issuer)
    done = slipwayd.client.run(job(meta={"namespace": "ops"}))
    use_without_token(cli, slipwayd)
    assert "slipway login" in cli("list", code=3).stderr

    said = login_at_glewlwyd(cli, glewlwyd, issuer, "ana")

    assert rest_of(slipwayd).call("GET", "/v1/signIn") == {
        "issuer": issuer,
        "clientId": "slipway",
        "scopes": ["openid"],
        "useAccessToken": False,
        "authorizationEndpoint": f"{issuer}/auth",
        "deviceAuthorizationEndpoint": f"{issuer}/device_authorization",
        "tokenEndpoint": f"{issuer}/token",
    }
    assert "viewer in ops" in said
    assert cli.json("whoami")["roles"] == {"ops": "viewer"}
    assert done.id in cli("list").stdout
    assert roles_of(slipwayd, fresh_token(cli)) == {"ops": "viewer"}
    [path] = login_files(cli)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]

    cli("logout")

    assert login_files(cli) == []
    assert "slipway login" in cli("whoami", code=3).stderr
    assert cli("login", "--print-token", code=3).stdout == ""
    assert "no role" in login_at_glewlwyd(cli, glewlwyd, issuer, "eve")
    assert done.id not in cli("list", code=3).stdout


def test_streams_outlast_their_tokens_until_a_real_provider_ends_the_sign_in(
    glewlwyd, deploy_for, cli, tmp_path
):
    issuer = glewlwyd.new_issuer(lifetime=3)
    services = deploy_for(issuer, "--oidc-user-claim=email", *ACCESS_TOKENS, separate=True)
    command = f"echo before; {until_file(tmp_path / 'go')}; echo after"
    running = services.client.create(job(command, meta={"namespace": "ops"}))
    use_without_token(cli, services)
    assert "ben@example.com: viewer in ops" in login_at_glewlwyd(cli, glewlwyd, issuer, "ben")
    watch = cli.start("watch", running.id, "-o", "json")
    logs = cli.start("logs", "-f", running.id)
    watch.wait_for("PHASE_RUNNING")
    logs.wait_for("before")

    # Only the streams refresh, each time that the server ends them for an expired token.
    enough = glewlwyd.refreshes(issuer) + 2
    wait_until(lambda: glewlwyd.refreshes(issuer) >= enough, "two refreshes")
    (tmp_path / "go").touch()

    assert (watch.finish(), logs.finish()) == (0, 0)
    events = [json.loads(line) for line in watch.output.splitlines() if line.startswith("{")]
    stored = services.client.watch(experiment_id=running.id)
    assert [int(each["sequence"]) for each in events] == [each.sequence for each in stored]
    assert (logs.output.count("before\n"), logs.output.count("after\n")) == (1, 1)

    last_token = fresh_token(cli)
    glewlwyd.revoke("ben", issuer)
    wait_for_expiry(services, last_token)
    ended = wait_until(lambda: cli("list", code=None).stderr, "a refusal")
    assert "slipway login" in ended


def test_a_refresh_with_no_id_token_names_the_flags_that_help(glewlwyd, deploy_for, cli):
    issuer = glewlwyd.new_issuer(lifetime=3)
    use_without_token(cli, deploy_for(issuer))
    login_at_glewlwyd(cli, glewlwyd, issuer, "ben")

    wait_until(lambda: "--oidc-audience" in cli("whoami", code=None).stderr, "the advice")

    assert glewlwyd.refreshes(issuer) == 1


def test_commands_that_run_at_once_share_one_refresh(scripted, deploy_for, cli):
    slipwayd = deploy_for(scripted.ISSUER)
    use_without_token(cli, slipwayd)
    scripted.lifetime = 4
    said = cli("login").stderr
    scripted.lifetime = 3600
    wait_for_expiry(slipwayd, scripted.secrets[1])
    scripted.refresh_allowed.clear()
    earlier = scripted.refreshes

    commands = [cli.start("whoami") for _ in range(6)]

    def has_the_lock_open(command):
        with contextlib.suppress(psutil.Error):
            files = psutil.Process(command.process.pid).open_files()
            return any(each.path.endswith(".lock") for each in files)

    wait_until(lambda: all(map(has_the_lock_open, commands)), "all to want a refresh")
    scripted.refresh_allowed.set()
    assert [each.finish() for each in commands] == [0] * 6
    assert {each.output for each in commands} == {"ana: submitter in lab\n"}
    assert scripted.refreshes == earlier + 1
    assert stat.S_IMODE(login_files(cli)[0].stat().st_mode) == 0o600
    assert scripted.USER_CODE in said
    written = said + slipwayd.server("slipwayd").log()
    assert not [secret for secret in scripted.secrets if secret in written]


def test_a_run_outlasts_its_token_and_an_outage_of_the_provider(scripted, deploy_for, cli):
    (cli.directory / "job").mkdir()
    slipwayd = deploy_for(scripted.ISSUER, "--confined-read-only", cli.directory / "job")
    use_without_token(cli, slipwayd)
    scripted.lifetime = 3
    cli("login")
    spec = job(f"echo before; {until_file('go')}; echo after")
    run = cli.start("run", cli.write(spec, name="job/job.yaml"))
    run.wait_for("before")

    scripted.status = 503
    run.wait_for("HTTP status 503")
    (cli.directory / "job/go").touch()
    scripted.status = 200

    assert run.finish() == 0
    assert (run.output.count("before"), run.output.count("after\n")) == (1, 1)


def test_a_sign_in_is_for_one_server_and_yields_to_a_given_token(scripted, deploy_for, cli):
    first, second = deploy_for(scripted.ISSUER), deploy_for(scripted.ISSUER)
    use_without_token(cli, first)
    cli("login")

    assert cli.json("whoami", "--token", first.token)["user"] == "admin"
    cli("whoami", "--server", second.address(), code=3)
    scripted.claims = {"sub": "ben"}
    cli("login", "--server", second.address())
    assert cli.json("whoami", "--server", second.address())["user"] == "ben"
    assert cli.json("whoami")["user"] == "ana"
    assert len(login_files(cli)) == 2


def test_a_damaged_sign_in_is_replaced_by_the_next(scripted, deploy_for, cli):
    use_without_token(cli, deploy_for(scripted.ISSUER))
    cli("login")
    login_files(cli)[0].write_text("[")

    assert "is damaged; run `slipway login`" in cli("whoami", code=3).stderr
    assert "ana" in cli("login").stdout


def test_login_polls_more_slowly_when_it_is_told_to(scripted, deploy_for, cli):
    use_without_token(cli, deploy_for(scripted.ISSUER))
    scripted.poll_errors = ["authorization_pending", "slow_down"]

    cli("login")

    usual, slowed = (b - a for a, b in itertools.pairwise(scripted.poll_times))
    # RFC 8628 sets these least pauses.
    assert usual >= 1
    assert slowed >= 1 + 5


def test_a_code_that_is_denied_or_expires_leaves_no_sign_in(scripted, deploy_for, cli):
    use_without_token(cli, deploy_for(scripted.ISSUER))
    cases = [
        (["access_denied"], {}, "access_denied"),
        (["expired_token"], {}, "the code has expired"),
        (["authorization_pending"] * 9, {"expires_in": 1}, "the code has expired"),
        (["odd\x1b[2J"], {}, "odd"),
        ([], {"device_code": None, "error": "unauthorized_client"}, "unauthorized_client"),
    ]

    for scripted.poll_errors, scripted.device_fields, words in cases:
        said = cli("login", code=3).stderr

        assert words in said
        assert "\x1b" not in said
        assert login_files(cli) == []


def test_login_says_so_where_there_is_no_device_flow(scripted, deploy_for, slipwayd, cli):
    del scripted.discovery["device_authorization_endpoint"]
    assert "--server" in cli("login", code=2).stderr

    use_without_token(cli, slipwayd)
    assert "no OIDC provider" in cli("login", code=3).stderr
    use_without_token(cli, deploy_for(scripted.ISSUER))
    assert "no device flow" in cli("login", code=3).stderr


def test_the_flags_choose_the_client_the_scopes_and_the_token(scripted, deploy_for, cli):
    flags = [
        "--oidc-client-id=tool",
        "--oidc-audience=api",
        "--oidc-scope=openid",
        "--oidc-scope=x",
    ]
    slipwayd = deploy_for(scripted.ISSUER, *flags)
    use_without_token(cli, slipwayd)

    cli("login")

    assert scripted.sign_ins == [{"client_id": "tool", "scope": "openid x"}]
    _, id_token, access_token, _ = scripted.secrets
    assert fresh_token(cli) == access_token
    assert rest_of(slipwayd, id_token).send("GET", "/v1/me").status == 401


def test_the_user_and_the_groups_may_be_nested(scripted, deploy_for):
    flags = ["--oidc-groups-claim=realm_access.roles", "--oidc-user-claim=https://a.example/b.name"]
    slipwayd = deploy_for(scripted.ISSUER, *flags)

    def roles(claims, user="ben"):
        token = scripted.sign("key", **claims, **{"https://a.example/b": {"name": user}})
        return roles_of(slipwayd, token)

    nested = {"realm_access": {"roles": ["guests", "staff"]}}
    assert roles(nested) == {"ops": "viewer"}
    assert roles({}, user="ana") == {"lab": "submitter"}
    assert roles({"realm_access.roles": ["staff"]}) == {"ops": "viewer"}
    assert roles(nested | {"realm_access.roles": ["guests"]}) == {}
    for other in ("staff", ["staff"], [{"roles": ["staff"]}], {"roles": {"staff": "staff"}}, 7):
        assert roles({"realm_access": other, "groups": ["staff"], "roles": ["staff"]}) == {}


@pytest.mark.parametrize("separate", [False, True], ids=["slipwayd", "services"])
def test_a_token_of_hundreds_of_groups_passes_everywhere(scripted, deploy_for, cli, separate):
    deployment = deploy_for(scripted.ISSUER, separate=separate)
    use_without_token(cli, deployment)

    def groups(count):
        return [*(str(uuid.uuid4()) for _ in range(count)), "staff"]

    for count, kilobytes in ((315, 16), (610, 31)):
        scripted.claims = {"groups": groups(count)}
        assert "viewer in ops" in cli("login").stdout
        token = fresh_token(cli)
        assert len(token) >> 10 == kilobytes
        client, rest = deployment.connect(token), rest_of(deployment, token)

        watch = client.watch()
        done = client.run(job("echo hello"))
        assert next(watch).experiment_id == done.id
        assert client.logs(done.id) == ["hello"]
        me = client.call(
            pb.IdentityServiceStub(client.channel("experiment")).GetMe, pb.GetMeRequest()
        )
        assert me.roles == {"lab": "submitter", "ops": "viewer"}

        assert rest.call("GET", f"/v1/experiments/{done.id}")["owner"] == "ana"
        assert b"hello" in rest.send("GET", f"/v1/experiments/{done.id}/logs").body
        with rest.open("GET", "/v1/events:watch") as events:
            assert b'"sequence"' in events.readline()

        assert "hi" in cli("run", cli.write(job("echo hi"))).stdout
        assert "is valid" in cli("validate", "job.yaml").stdout

    too_large = scripted.sign("key", groups=groups(2000))
    assert rest_of(deployment, too_large).send("GET", "/v1/me").status == 431


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("issuer", "https://other.example", "--oidc-issuer must be exactly that"),
        ("jwks_uri", None, "jwks_uri"),
        ("token_endpoint", "http://other.example/token", "token_endpoint: a URL must begin"),
        ("authorization_endpoint", "javascript:alert(1)", "authorization_endpoint: a URL must"),
    ],
)
def test_a_bad_discovery_document_lets_nobody_in(scripted, deploy_for, field, value, words):
    scripted.discovery[field] = value

    slipwayd = deploy_for(scripted.ISSUER)

    assert words in slipwayd.server("slipwayd").log()
    assert rest_of(slipwayd).send("GET", "/v1/signIn").status == 503
    with refused("UNAVAILABLE"):
        slipwayd.connect(scripted.sign("key")).list()
    assert scripted.fetches == 0


def test_a_provider_that_is_away_at_the_start_is_found_when_it_is_back(scripted, deploy_for, cli):
    scripted.status = 503
    slipwayd = deploy_for(scripted.ISSUER)
    use_without_token(cli, slipwayd)
    rest = rest_of(slipwayd)
    assert rest.send("GET", "/v1/signIn").status == 503
    assert rest.send("GET", "/").status == 200
    assert roles_of(slipwayd, slipwayd.token) == {"*": "admin"}

    scripted.status = 200

    wait_until(lambda: rest.send("GET", "/v1/signIn").status == 200, "discovery")
    assert "ana: submitter in lab" in cli("login").stdout
