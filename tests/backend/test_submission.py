"""How many jobs a request starts."""

from support.api import pb
from support.client import refused
from support.specs import job

SAY_ID = 'echo "$SLIPWAY_EXPERIMENT_ID"'


def test_the_same_spec_twice_gives_two_experiments(client):
    ids = [client.create(job(SAY_ID)).id for _ in range(2)]

    assert ids[0] != ids[1]
    for experiment_id in ids:
        client.wait(experiment_id, pb.PHASE_SUCCEEDED)
        assert client.logs(experiment_id) == [experiment_id]


def test_the_same_request_id_twice_gives_one(client):
    first = client.create(job(SAY_ID), request_id="once")
    second = client.create(job(SAY_ID), request_id="once")

    assert second.id == first.id
    client.wait(first.id, pb.PHASE_SUCCEEDED)
    assert client.create(job(SAY_ID), request_id="once").status.phase == pb.PHASE_SUCCEEDED
    assert [each.id for each in client.list()] == [first.id]
    assert client.logs(first.id) == [first.id]


def test_the_same_request_id_with_another_spec_is_an_error(client):
    first = client.create(job("true"), request_id="once")

    with refused("ALREADY_EXISTS"):
        client.create(job("false"), request_id="once")

    assert [each.id for each in client.list()] == [first.id]
