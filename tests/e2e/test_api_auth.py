"""The root token, and anonymous callers."""

import stat

from google.protobuf import descriptor_pool

from support.client import refused
from support.specs import job

SERVICES = {
    "EventLogService": "experiment",
    "SubmitterService": "submitter",
}


def assert_every_method_is_refused(client, service, code):
    channel = client.channel(SERVICES[service])
    name = f"slipway.internal.v1.{service}"
    for method in descriptor_pool.Default().FindServiceByName(name).methods:
        # On the wire, a unary call is a stream of one, and an empty message is no bytes.
        with refused(code):
            list(client.call(channel.unary_stream(f"/{name}/{method.name}"), b""))


def test_the_token_is_private_lasting_and_in_no_log_or_metric(slipwayd, client):
    token = slipwayd.token
    server = slipwayd.servers["slipwayd"]

    server.restart()
    client.run(job())

    assert slipwayd.token == token
    assert stat.S_IMODE((slipwayd.data_dir / "token").stat().st_mode) == 0o600
    assert token not in server.log() + str(server.metrics())


def test_the_callers_environment_reaches_the_job_and_no_response(slipwayd, client, tmp_path):
    context = {"working_directory": str(tmp_path), "environment": [b"SECRET=hunter2"]}

    done = client.run(job('echo "$SECRET" > seen'), launch_context=context)

    assert (tmp_path / "seen").read_text() == "hunter2\n"
    told = [done, client.list(), client.events(done.id), slipwayd.servers["slipwayd"].log()]
    assert "hunter2" not in str(told)


def test_anonymous_callers_are_one_user_in_one_namespace(deploy):
    slipwayd = deploy("--allow-anonymous", "--anonymous-user=guest", "--anonymous-namespace=lab")
    guest = slipwayd.connect(None)
    subscriber = guest.watch()
    private = slipwayd.client.run(job(meta={"namespace": "private"}))

    own = guest.run(job())

    assert (own.owner, own.spec.meta.namespace) == ("guest", "lab")
    assert [each.id for each in guest.list()] == [own.id]
    assert next(subscriber).experiment_id == own.id
    for call in (guest.get, guest.logs, guest.events, guest.cancel, guest.clone, guest.delete):
        with refused("NOT_FOUND"):
            call(private.id)
    with refused("PERMISSION_DENIED"):
        guest.create(job(meta={"namespace": "private"}))
    with refused("PERMISSION_DENIED"):
        guest.list(namespace="private")
    with refused("PERMISSION_DENIED"):
        guest.watch(namespace="private")


def test_anonymous_mode_opens_no_internal_service_and_forgives_no_wrong_token(deploy):
    slipwayd = deploy("--allow-anonymous")

    for service in ("EventLogService", "SubmitterService"):
        assert_every_method_is_refused(slipwayd.connect(None), service, "PERMISSION_DENIED")
    with refused("UNAUTHENTICATED"):
        slipwayd.connect("not-the-token").list()
