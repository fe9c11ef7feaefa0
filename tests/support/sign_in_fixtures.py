"""Fixtures of the tests that sign in."""

import contextlib

import pytest

from support.glewlwyd import CLIENT_ID, Glewlwyd
from support.identity import tokens_file
from support.rest import start_gateway
from support.scripted_provider import ScriptedProvider

GROUPS = {"ana": ["staff", "guests"], "ben": ["staff"], "eve": []}
BINDINGS = [
    {"user": "ana", "roles": {"lab": "submitter"}},
    {"group": "staff", "roles": {"ops": "viewer"}},
]
# Glewlwyd gives no ID token at a refresh, and the audience of its access tokens is their scope.
ACCESS_TOKENS = ["--oidc-client-id", CLIENT_ID, "--oidc-audience", "openid"]


@pytest.fixture(scope="module")
def glewlwyd(tmp_path_factory):
    with contextlib.closing(Glewlwyd(tmp_path_factory.mktemp("glewlwyd"), GROUPS)) as server:
        yield server


@pytest.fixture
def scripted():
    with contextlib.closing(ScriptedProvider()) as server:
        yield server


@pytest.fixture
def deploy_for(deploy, tmp_path):
    """Starts a deployment that has a gateway, for the users of an issuer."""
    path = tmp_path / "bindings"
    path.write_text(tokens_file({}, bindings=BINDINGS))

    def start(issuer, *flags, separate=False):
        flags = ["--tokens-file", path, "--oidc-issuer", issuer, *flags]
        if not separate:
            return deploy(*flags)
        checking = dict.fromkeys(("experiment", "watcher", "validator"), flags)
        services = deploy(separate=True, flags_of=checking)
        start_gateway(services)
        return services

    return start
