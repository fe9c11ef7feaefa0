"""Earlier attempts, which are stored apart from their experiment."""

from support.api import pb
from support.client import refused
from support.rest import Rest
from support.specs import job

FAILS_TWICE = 'echo "try $SLIPWAY_ATTEMPT"; [ "$SLIPWAY_ATTEMPT" = 3 ]'


def list_attempts(client, **fields):
    return client.call(client.experiments.ListAttempts, pb.ListAttemptsRequest(**fields))


def test_pages_of_attempts_add_up_to_those_of_the_status(client):
    done = client.run(job(FAILS_TWICE))

    first = list_attempts(client, id=done.id, page_size=2)
    rest = list_attempts(client, id=done.id, page_token=first.next_page_token)

    assert [len(first.attempts), rest.next_page_token] == [2, ""]
    assert [*first.attempts, *rest.attempts] == list(done.status.attempts)
    assert not list_attempts(client, id=done.id, first_number=4).attempts
    for fields in ({"page_token": "x"}, {"page_size": -1}, {"first_number": -1}):
        with refused("INVALID_ARGUMENT"):
            list_attempts(client, id=done.id, **fields)


def test_list_and_delete_return_every_attempt(client):
    done = client.run(job(FAILS_TWICE))

    assert client.list()[0].status.attempts == done.status.attempts
    assert client.delete(done.id).status.attempts == done.status.attempts


def test_rest_and_the_cli_show_an_earlier_attempt(slipwayd, client, cli):
    done = client.run(job(FAILS_TWICE))
    cli.use(slipwayd)
    rest = Rest.of(slipwayd)

    [second, _] = rest.call("GET", f"/v1/experiments/{done.id}/attempts?firstNumber=2")["attempts"]

    assert second["cause"]["lastLogLines"] == ["try 2"]
    assert cli.json("get", done.id, "--attempt", "2")["cause"]["lastLogLines"] == ["try 2"]
    assert "worker-0" in cli("get", done.id, "--attempt", "2").stdout
    assert "the latest is 3" in cli("get", done.id, "--attempt", "4", code=2).stderr
