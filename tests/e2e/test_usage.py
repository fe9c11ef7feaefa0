"""The account of what attempts have held."""

import csv
import io

import pytest

from support.api import pb
from support.client import refused
from support.rest import Rest
from support.specs import FOREVER, job
from support.waiting import wait_until

GPU = "nvidia.com/gpu"


def holding(resources, cmd="sleep 0.2", replicas=1, **meta):
    return job(cmd, roles={"Worker": {"replicas": replicas, "resources": resources}}, meta=meta)


def held_seconds(attempt):
    return (attempt.end_time.ToNanoseconds() - attempt.hold_time.ToNanoseconds()) / 1e9


def test_each_attempt_counts_with_its_own_size_and_outlives_its_experiment(deploy):
    slipwayd = deploy("--local-gpus", "8", "--keep-experiments", "1h")
    client = slipwayd.client
    created = client.create(holding("gpu=2,cpu=250m", FOREVER, replicas=2))
    client.wait(created.id, pb.PHASE_RUNNING)
    so_far = client.usage().rows[0].resource_seconds[GPU]
    assert 0 < so_far < client.usage().rows[0].resource_seconds[GPU]
    client.update(created.id, holding("gpu=1"))
    first, second = client.wait(created.id, pb.PHASE_SUCCEEDED).status.attempts

    logs = slipwayd.data_dir / "submitter/logs" / created.id
    assert logs.exists()
    client.delete(created.id)
    wait_until(lambda: not logs.exists(), "the purge")
    slipwayd.server("slipwayd").restart()

    [row] = client.usage().rows
    assert (dict(row.group), row.attempts) == ({"namespace": "default"}, 2)
    expected = 4 * held_seconds(first) + held_seconds(second)
    assert held_seconds(second) >= 0.2
    assert row.resource_seconds[GPU] == pytest.approx(expected, abs=1e-4)
    assert row.resource_hours["cpu"] == pytest.approx(held_seconds(first) / 2 / 3600, abs=1e-7)
    [later] = client.usage(start_time=first.end_time).rows
    assert later.resource_seconds[GPU] == pytest.approx(held_seconds(second), abs=1e-4)
    assert not client.usage(end_time=first.hold_time).rows


def test_a_job_that_only_waited_is_not_in_the_account(deploy):
    client = deploy("--max-running", "0").client

    client.wait(client.cancel(client.create(holding("cpu=1")).id).id, pb.PHASE_CANCELLED)

    assert not client.usage().rows


def test_use_is_summed_by_label_as_a_table_as_json_and_as_csv(deploy, cli):
    slipwayd = deploy("--local-gpus", "8")
    cli.use(slipwayd)
    formula = '=HYPERLINK("x"), y'
    for label in (
        ["--label", "team.io/project=llm"],
        ["--label", f"team.io/project={formula}"],
        [],
    ):
        cli("wait", cli.submit(holding("gpu=4,memory=1Gi"), *label))
    by = ["--by", "labels.team.io/project", "--by", "owner"]

    rows = list(csv.DictReader(io.StringIO(cli("usage", *by, "--since", "1d", "--csv").stdout)))

    assert [row["labels.team.io/project"] for row in rows] == ["", f"'{formula}", "llm"]
    for row in rows:
        assert float(row[f"{GPU} hours"]) == pytest.approx(4 * float(row["memory GiB-hours"]), 0.05)
    assert cli("usage", *by).stdout.splitlines()[-1].split()[:3] == ["llm", "admin", "1"]
    assert "either --csv or -o" in cli("usage", "--csv", "-o", "json", code=2).stderr
    path = "/v1/usage?groupBy=owner,target&startTime=2020-01-01T00:00:00Z"
    [row] = Rest.of(slipwayd).call("GET", path)["rows"]
    assert row["group"] == {"owner": "admin", "target": "default"}
    assert "No job" in cli("usage", "--since", "2020-01", "--until", "2020-02-01").stderr


def test_a_bad_question_is_named(slipwayd, cli):
    cli.use(slipwayd)

    assert 'did you mean "owner"' in cli("usage", "--by", "ownr", code=2).stderr
    assert "is no time" in cli("usage", "--since", "01/02/2030", code=2).stderr
    with refused("INVALID_ARGUMENT") as error:
        slipwayd.client.usage(start_time={"seconds": 20}, end_time={"seconds": 10})
    assert "endTime" in error.value.details()
