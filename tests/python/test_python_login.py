"""The Python package uses the token of `slipway login`."""

import shutil

import pytest

from support import sign_in_fixtures
from support.specs import job
from support.waiting import wait_until

pytestmark = pytest.mark.xdist_group("python")

deploy_for = sign_in_fixtures.deploy_for
scripted = sign_in_fixtures.scripted


def owner_of(spec):
    import slipway

    try:
        return slipway.Client().submit(spec, namespace="lab", dry_run=True).proto.owner
    except slipway.UnauthenticatedError as error:
        return str(error)


def test_a_sign_in_wins_over_ones_own_token_even_once_it_has_ended(
    python, cli, scripted, deploy_for
):
    slipwayd = deploy_for(scripted.ISSUER)
    cli.env["SLIPWAY_SERVER"] = slipwayd.address()
    cli.home.mkdir()
    shutil.copy(slipwayd.data_dir / "token", cli.home)
    assert python(owner_of, job()) == "admin"

    scripted.lifetime = 3
    cli("login")
    assert python(owner_of, job()) == "ana"

    scripted.refresh_error = {"error": "invalid_grant"}
    wait_until(lambda: cli("login", "--print-token", code=None).returncode, "the sign-in to end")
    assert "run `slipway login`" in python(owner_of, job())
