"""The tokens file and OIDC: who is let in, and for how long."""

import contextlib
import hashlib
import hmac
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from jwt.utils import base64url_encode

from support.cli import until_file
from support.client import TERMINAL, refused
from support.identity import Provider, Secret, log_lines, token_of, tokens_file
from support.paths import BIN
from support.server import refusal
from support.specs import FOREVER, job
from support.waiting import TIMEOUT, wait_until

BINDINGS = [
    {"user": "ana", "roles": {"lab": "submitter"}},
    {"group": "staff", "roles": {"ops": "viewer"}},
]


def verdict(deployment, token, **filters):
    """The code and the message of a refusal, or else OK."""
    with contextlib.closing(deployment.connect(token)) as client:
        try:
            client.list(**filters)
        except grpc.RpcError as error:
            return f"{error.code().name}: {error.details()}"
    return "OK"


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


@pytest.fixture
def secret(tmp_path):
    folder = Secret(tmp_path / "secret")
    folder.write(tokens=tokens_file({"ana": {"lab": "submitter"}}, bindings=BINDINGS))
    return folder


@pytest.fixture
def provider():
    with contextlib.closing(Provider()) as server:
        server.add_key("first", new_key(), "ES256")
        yield server


def test_an_edit_takes_effect_and_a_bad_one_grants_nothing(deploy, secret, cli):
    slipwayd = deploy("--tokens-file", secret.directory / "tokens")
    server = slipwayd.server("slipwayd")
    words = cli("token", "ben: 'b'", "--role", "*=viewer", "--lifetime", "30d").stdout.splitlines()
    token, entry = words[2].strip(), words[-1]

    sha256 = hashlib.sha256(token_of("ana").encode()).hexdigest()
    secret.write(tokens=f"tokens:\n  - {{user: ana, roles: {{lab: owner}}, sha256: {sha256}}}\n")

    [complaint] = wait_until(
        lambda: log_lines(
            server, "cannot reload; the last good version stays in use, less what was removed"
        ),
        "a line",
    )
    assert complaint["error"].startswith('line 2: roles: "owner" is no role')
    assert verdict(slipwayd, token_of("ana")) == "OK"
    assert server.metrics()['slipway_reload_failures_total{source="tokens"}'] == 1
    assert server.metrics()['slipway_reload_failing{source="tokens"}'] == 1

    secret.write(tokens=f"tokens:\n{entry}\n")

    wait_until(lambda: log_lines(server, "reloaded"), "the reload")
    assert verdict(slipwayd, token, namespace="any") == "OK"
    assert verdict(slipwayd, token_of("ana")).startswith("UNAUTHENTICATED")
    assert server.metrics()['slipway_reload_failing{source="tokens"}'] == 0
    assert "expires" in entry
    assert token not in entry + server.log()


@pytest.mark.parametrize("left", ["", "tokens: [", None], ids=["empty", "malformed", "deleted"])
def test_a_token_that_is_no_longer_in_the_file_never_works(deploy, tmp_path, left):
    path = tmp_path / "tokens"
    path.write_text(tokens_file({"ana": {"lab": "viewer"}}))
    slipwayd = deploy("--tokens-file", path)
    watch = slipwayd.connect(token_of("ana")).watch()

    path.unlink() if left is None else path.write_text(left)

    with refused("UNAUTHENTICATED"):
        list(watch)
    assert verdict(slipwayd, token_of("ana")).startswith("UNAUTHENTICATED")
    path.write_text(tokens_file({"ana": {"lab": "viewer"}}))
    wait_until(lambda: verdict(slipwayd, token_of("ana")) == "OK", "the mended file to count")


def test_a_stream_ends_with_its_token_or_its_rights(deploy, secret, provider):
    lab = {"lab": "viewer"}
    users = dict.fromkeys(("revoked", "expired", "moved", "kept"), lab)
    secret.write(tokens=tokens_file(users, bindings=BINDINGS))
    slipwayd = deploy("--tokens-file", secret.directory / "tokens", *provider.flags())
    running = slipwayd.client.create(job(FOREVER, meta={"namespace": "lab"}))
    watches = {user: slipwayd.connect(token_of(user)).watch(tag="late") for user in users}
    logs = slipwayd.connect(token_of("revoked")).stream_logs(running.id, follow=True)
    next(logs)

    del users["revoked"]
    users["moved"] = {"ops": "viewer"}
    secret.write(tokens=tokens_file(users, {"expired": "2020-01-01"}, BINDINGS))

    for stream in (watches["revoked"], watches["expired"], logs):
        with refused("UNAUTHENTICATED"):
            list(stream)
    with refused("UNAVAILABLE"):
        list(watches["moved"])
    late = slipwayd.client.create(job(meta={"namespace": "lab", "tags": ["late"]}))
    assert next(watches["kept"]).experiment_id == late.id

    def open_briefly():
        with contextlib.suppress(grpc.RpcError):  # On a busy machine, it had already expired.
            return slipwayd.connect(provider.sign("first", exp=time.time() + 1)).watch()

    brief = wait_until(open_briefly, "a watch")
    with refused("UNAUTHENTICATED") as caught:
        list(brief)
    assert "expired" in caught.value.details()


def test_the_cli_outlasts_a_token_whose_file_is_renewed(deploy, secret, cli):
    secret.write(tokens=tokens_file({"old": {"lab": "submitter"}, "new": {"lab": "viewer"}}))
    secret.write(mine=f"\ufeff{token_of('old')}\r\n")
    shared = ["--confined-read-only", cli.directory / "job"]
    (cli.directory / "job").mkdir()
    cli.use(deploy("--tokens-file", secret.directory / "tokens", *shared))
    cli.env["SLIPWAY_TOKEN_FILE"] = str(secret.directory / "mine")
    assert "not both" in cli("list", code=2).stderr
    del cli.env["SLIPWAY_TOKEN"]
    spec = job(f"echo before; {until_file('go')}; echo after")
    run = cli.start("run", cli.write(spec, name="job/job.yaml"))
    run.wait_for("before")

    secret.write(tokens=tokens_file({"new": {"lab": "viewer"}}), mine=token_of("new"))
    run.wait_for("the token has been renewed")
    (cli.directory / "job/go").touch()

    assert run.finish() == 0
    assert (run.output.count("before"), run.output.count("after\n")) == (1, 1)


def test_a_jwt_counts_only_if_its_signature_and_every_claim_hold(deploy, secret, provider):
    rsa_key = rsa.generate_private_key(65537, 2048)
    provider.add_key("rsa", rsa_key, "RS256")
    provider.add_key("pss", rsa_key, "PS384", alg="PS384")
    provider.add_key("p521", ec.generate_private_key(ec.SECP521R1()), "ES512")
    provider.add_key("ed", ed25519.Ed25519PrivateKey.generate(), "EdDSA")
    provider.add_key("weak", rsa.generate_private_key(65537, 1024), "RS256")
    provider.add_key("encrypting", new_key(), "ES256", use="enc")
    slipwayd = deploy("--tokens-file", secret.directory / "tokens", *provider.flags())
    sign = provider.sign
    head, claims, signature = sign("rsa").split(".")

    def with_header(algorithm):
        header = base64url_encode(json.dumps({"alg": algorithm, "kid": "rsa"}).encode()).decode()
        return f"{header}.{claims}"

    public_pem = rsa_key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    mac = hmac.digest(public_pem, with_header("HS256").encode(), hashlib.sha256)
    bad = {
        with_header("none") + ".": "algorithm",
        f"{with_header('HS256')}.{base64url_encode(mac).decode()}": "algorithm",
        sign("rsa", algorithm="RS512"): "algorithm",
        sign("pss", algorithm="RS256"): "algorithm",
        f"{head}.{sign('rsa', sub='ben').split('.')[1]}.{signature}": "signature",
        sign("first")[:-8]: "JWT",
        sign("weak"): "no key",
        sign("encrypting"): "no key",
        sign("rsa", headers={"crit": ["x"]}): "crit",
        sign("rsa", iss="https://other.example"): "issuer",
        sign("rsa", aud="other"): "audience",
        sign("rsa", aud=None): "audience",
        sign("rsa", exp=time.time() - 1): "expired",
        sign("rsa", exp=None): "no expiry",
        sign("rsa", exp="never"): "no expiry",
        sign("rsa", nbf=time.time() + 3000): "not valid yet",
        sign("rsa", sub=None): '"sub"',
        sign("rsa", sub="a\nb"): '"sub"',
        sign("rsa", sub="admin"): "reserves",
        "a.b": "three parts",
        "W10.W10.W10": "algorithm",
    }

    for key_id in ("first", "rsa", "pss", "p521", "ed"):
        assert verdict(slipwayd, sign(key_id, aud=["other", "slipway"])) == "OK", key_id
    for token, words in bad.items():
        answer = verdict(slipwayd, token)
        assert answer.startswith("UNAUTHENTICATED"), words
        assert words in answer
    assert slipwayd.connect(sign("rsa")).run(job()).owner == "ana"
    assert verdict(slipwayd, sign("rsa", sub="ben", groups=["staff"]), namespace="ops") == "OK"
    assert verdict(slipwayd, sign("rsa", sub="staff")).startswith("PERMISSION_DENIED")


def test_a_new_key_is_fetched_at_once_but_unknown_keys_cause_few_fetches(deploy, secret, provider):
    slipwayd = deploy("--tokens-file", secret.directory / "tokens", *provider.flags())
    old_watch = slipwayd.connect(provider.sign("first")).watch()
    provider.add_key("second", new_key(), "ES256")
    del provider.published["first"]
    began = time.monotonic()

    wait_until(lambda: verdict(slipwayd, provider.sign("second")) == "OK", "the new key")
    assert provider.fetches == 2
    with refused("UNAUTHENTICATED"):
        list(old_watch)
    for index in range(20):
        assert verdict(slipwayd, provider.sign("first", headers={"kid": f"k{index}"})) != "OK"
    assert provider.fetches <= 2 + (time.monotonic() - began) // 10


def test_a_watch_that_waits_for_a_new_key_holds_up_no_other(deploy, secret, provider):
    slipwayd = deploy("--tokens-file", secret.directory / "tokens", *provider.flags())
    client = slipwayd.client
    watches = [client.watch() for _ in range(8)]
    provider.add_key("second", new_key(), "ES256")
    asked, may_answer = threading.Event(), threading.Event()

    def answer_late(*_):
        asked.set()
        may_answer.wait(TIMEOUT)
        return 200, {}, provider.jwks

    provider.answer = answer_late
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(slipwayd.connect(provider.sign("second")).watch)
        assert asked.wait(TIMEOUT)
        watches += [client.watch() for _ in range(8)]
        created = client.create(job())

        assert [next(watch).experiment_id for watch in watches] == [created.id] * 16
        assert not waiting.done()
        may_answer.set()
        assert waiting.result().sequence >= created.status.sequence


def test_a_provider_that_is_away_at_the_start_stops_only_its_own_users(deploy, secret, provider):
    provider.status = 503
    slipwayd = deploy("--tokens-file", secret.directory / "tokens", *provider.flags())

    assert verdict(slipwayd, provider.sign("first")).startswith("UNAVAILABLE")
    assert verdict(slipwayd, token_of("ana")) == "OK"
    assert "HTTP status 503" in slipwayd.server("slipwayd").log()


def test_keys_may_be_in_a_file_and_the_user_in_another_claim(deploy, secret, provider):
    secret.write(jwks=provider.jwks)
    flags = [*provider.flags(secret.directory / "jwks"), "--oidc-user-claim=email"]
    slipwayd = deploy("--tokens-file", secret.directory / "tokens", *flags)
    provider.add_key("second", new_key(), "ES256")
    token = provider.sign("second", sub="17", email="ana")
    assert verdict(slipwayd, token) != "OK"

    secret.write(jwks=provider.jwks)

    wait_until(lambda: verdict(slipwayd, token) == "OK", "the new key")
    unverified = provider.sign("second", email="ana", email_verified=False)
    assert "not verified" in verdict(slipwayd, unverified)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--tokens-file absent", "--tokens-file: cannot"),
        ("--tokens-file junk", "--tokens-file: line 1"),
        ("--oidc-jwks junk --tokens-file none", "need --oidc-issuer"),
        ("--oidc-client-id c --tokens-file none", "need --oidc-issuer"),
        ("--oidc-issuer http://issuer.example --tokens-file none", "--oidc-issuer: a URL must"),
        ("--oidc-issuer i --oidc-audience a --oidc-jwks junk", "needs --tokens-file"),
        ("--oidc-issuer i --oidc-audience a --oidc-jwks junk --tokens-file none", "not a JWKS"),
        ("--oidc-issuer i --oidc-audience a --oidc-jwks file:///x --tokens-file none", "https://"),
        ("--tls-cert-file junk", "must be given together"),
        ("--tls-cert-file junk --tls-key-file junk", "--tls-cert-file: must hold"),
        ("--tls-ca-file junk", "--tls-ca-file: must hold"),
        ("--tls-mutual", "--tls-mutual needs"),
    ],
)
def test_a_server_does_not_start_with_bad_settings(tmp_path, flags, words):
    (tmp_path / "junk").write_text("junk")
    (tmp_path / "none").write_text("tokens: []")
    ports = ["--grpc-listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]

    result = subprocess.run(
        [BIN / "slipway-validator", "--data-dir=data", *ports, *flags.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )

    assert result.returncode == 1
    assert words in result.stderr


@pytest.mark.parametrize("command", ["cancel", "delete"])
def test_a_tag_goes_on_past_the_experiments_of_others(deploy, cli, tmp_path, command):
    (tmp_path / "tokens").write_text(tokens_file({"ana": {"default": "submitter"}}))
    slipwayd = deploy("--tokens-file", tmp_path / "tokens")
    ana, spec = slipwayd.connect(token_of("ana")), job(FOREVER, meta={"tags": ["sweep"]})
    ids = [each.create(spec).id for each in (ana, slipwayd.client) * 2]
    cli.use(slipwayd)
    cli.env["SLIPWAY_TOKEN"] = token_of("ana")

    said = cli(command, "--tag", "sweep", code=3)

    assert [each for each in ids if each in said.stdout] == ids[::2]
    assert [each for each in ids if each in said.stderr] == ids[1::2]
    left = [each.id for each in slipwayd.client.list() if each.status.phase not in TERMINAL]
    assert sorted(left) == sorted(ids[1::2])


def test_no_token_can_take_the_name_of_the_root_tokens_user(cli, tmp_path):
    (tmp_path / "tokens").write_text(tokens_file({"admin": {"lab": "submitter"}}))

    assert "reserves" in cli("token", "admin", "--role", "lab=submitter", code=2).stderr
    assert "reserves" in refusal(
        "slipwayd", tmp_path / "data", "--tokens-file", tmp_path / "tokens"
    )
