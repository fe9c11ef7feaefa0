"""A data directory that a release wrote, and its answers. See tests/upgrade/write_stored.py."""

import contextlib
import json
import tarfile
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict

from support import upgrade
from support.api import pb
from support.deployment import Deployment

STORED = Path(__file__).with_name("stored")
# The stored events grow older than the default allows.
FLAGS = ["--keep-events", "forever"]


@pytest.fixture(params=["format-1"])
def name(request):
    return request.param


@pytest.fixture
def before(name):
    """What the released server answered."""
    return json.loads((STORED / f"{name}.json").read_bytes())


@pytest.fixture
def ids(before):
    finished = {name: each["experiment"] for name, each in before["finished"].items()}
    return {name: each["id"] for name, each in (finished | before["unfinished"]).items()}


@pytest.fixture
def start(name, tmp_path, show_logs_of):
    """Starts slipwayd on a copy of the directory, with the given flags. Returns a client."""
    with contextlib.closing(Deployment(tmp_path)) as deployment:
        show_logs_of(deployment)
        with tarfile.open(STORED / f"{name}.tar.xz") as tar:
            tar.extractall(deployment.data_dir)

        def start(*flags):
            deployment.start_slipwayd([*FLAGS, *flags])
            return deployment.client

        yield start


def test_a_released_directory_reads_whole(start, before, ids):
    client = start(*upgrade.HOLDING)
    client.wait(ids["unseen"])

    now = upgrade.answers(client)
    events = [MessageToDict(event) for event in upgrade.events_after(client, 0)]

    del now["finished"]["unseen"], before["unfinished"]["unseen"]
    now["events"] = events[: len(before["events"])]
    upgrade.without_additions(before["unfinished"]["queued"])
    assert now == before
    assert [int(event["sequence"]) for event in events] == list(range(1, len(events) + 1))


def test_its_unrecorded_attempt_keeps_its_result(start, before, ids):
    client = start()

    [attempt] = client.wait(ids["unseen"], pb.PHASE_SUCCEEDED).status.attempts

    [old] = before["unfinished"]["unseen"]["status"]["attempts"]
    assert MessageToDict(attempt)["startTime"] == old["startTime"]
    assert client.logs(ids["unseen"]) == ["before", "after"]


def test_its_queued_job_runs(start, ids):
    client = start()

    client.wait(ids["queued"], pb.PHASE_SUCCEEDED)

    assert client.logs(ids["queued"]) == upgrade.QUEUED_LOG


def test_its_definitions_snapshots_and_request_ids_still_serve(start, ids):
    client = start()

    assert upgrade.create(client, upgrade.trained_spec()).id == ids["trained"]
    upgrade.assert_history_is_usable(client, ids)


def test_its_experiments_are_found_by_what_is_newly_indexed(start, before, ids):
    client = start(*upgrade.HOLDING)
    created = before["finished"]["failed"]["experiment"]["createTime"]

    def found(text):
        return {each.id for each in client.list(filter=text)}

    assert found("target = default") == set(ids.values())
    assert found("tags:kept") == {ids["trained"]}
    assert found("reason = EXIT_CODE") == found(f"createTime = {created}") == {ids["failed"]}
