"""The commands of the README and of docs/start/, taken from the pages and run in order."""

import gzip
import json
import re
import urllib.request

import pytest

from support.paths import ROOT
from support.reader import Reader

TRAINING_TIMEOUT = 600
TESTED_PAGES = set()

# These train, so they take turns with the tests of the examples.
trains = pytest.mark.xdist_group("examples")


@pytest.fixture
def reader(request, tmp_path):
    """A reader of the page that `reads` names. The test must account for each of its blocks."""
    reader = Reader(request.param, tmp_path)
    yield reader
    reader.close()
    reader.assert_finished()


def reads(page):
    TESTED_PAGES.add(ROOT / page)
    return pytest.mark.parametrize("reader", [page], indirect=True, ids=["page"])


def assert_trained(output, ranks):
    announced = re.findall(r"rank (\d+) of (\d+)", output)
    assert sorted(announced) == [(str(rank), str(ranks)) for rank in range(ranks)], output
    [accuracy] = re.findall(r"test accuracy: ([\d.]+)", output)
    assert float(accuracy) > 0.9
    assert "Succeeded" in output.splitlines()[-1]


def test_every_start_has_a_test():
    assert {ROOT / "README.md", *(ROOT / "docs/start").iterdir()} == TESTED_PAGES


@trains
@reads("README.md")
def test_the_readmes_example_trains_on_three_replicas(reader):
    assert_trained(reader.run("tools/run", TRAINING_TIMEOUT), ranks=3)

    # It runs this test.
    reader.leave_out("tools/test")


@trains
@reads("docs/start/researcher.md")
def test_a_researcher_trains_resumes_and_sweeps(reader):
    reader.run("tools/build")

    assert_trained(reader.run("slipway run --name digits", TRAINING_TIMEOUT), ranks=2)

    results = reader.run("slipway get digits")
    assert re.search(r"^x-\w+ +digits +Succeeded", results, re.MULTILINE)
    assert re.search(r"^accuracy +0\.9\d* +200$", results, re.MULTILINE)
    assert re.findall(r"rank \d", results) == ["rank 1"]
    assert "checkpoint.pt" in results

    resumed = reader.run("slipway resume", TRAINING_TIMEOUT)
    assert_trained(resumed, ranks=2)
    assert "resumed from step 200" in resumed
    assert '"step": 400' in resumed

    assert re.search(r"Best: .* LR=0\.1,", reader.run("--sweep", TRAINING_TIMEOUT))

    status = dict(re.findall(r"^(\w+) +(\S+)$", reader.run("slipway server status"), re.MULTILINE))
    loopback = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with loopback.open(f"http://{status['http']}/") as console:
        assert console.headers.get_content_type() == "text/html"
    with open(f"{status['data']}/token") as token:
        loopback.addheaders = [("Authorization", f"Bearer {token.read().strip()}")]
    with loopback.open(f"http://{status['http']}/v1/experiments") as listing:
        assert len(json.load(listing)["experiments"]) == 4


@reads("docs/start/platform-developer.md")
def test_a_platform_submits_once_follows_and_bills(reader):
    assert re.search(r'"user": ?"admin"', reader.run("$api/me"))

    experiment_id = reader.run("requestId").strip()
    assert re.fullmatch(r"x-\w+", experiment_id)
    assert reader.run_again().strip() == experiment_id

    *phases, log = reader.run("events:watch").split()
    assert list(dict.fromkeys(phases)) == ["PHASE_PENDING", "PHASE_RUNNING", "PHASE_SUCCEEDED"]
    assert log == "training"

    assert reader.run("filter=") == f"{experiment_id} PHASE_SUCCEEDED\n"

    [row] = json.loads(reader.run("$api/usage"))["rows"]
    assert (row["group"], row["attempts"]) == ({"labels.customer": "acme"}, "1")
    assert row["resourceSeconds"]["cpu"] > 0


@reads("docs/start/operator.md")
def test_an_operator_serves_a_team_and_takes_a_backup(reader):
    site = reader.home / "slipway-site"

    reader.run("slipway token")
    token = json.loads((site / "ana.json").read_text())["token"]
    assert token not in (site / "tokens.yaml").read_text()

    reader.serve("slipwayd", site / "data")

    assert re.search(r"^vision +cpu=1 +cpu=2 ", reader.run("slipway queue set"), re.MULTILINE)

    job = reader.run("slipway run")
    assert "out of a confined job's reach" in job
    assert "[worker-0] hello\n" in job
    assert re.search(r"^ana +1 ", job, re.MULTILINE)

    health = reader.run("readyz")
    assert "slipway.v1.ExperimentService: ok" in health
    assert 'slipway_experiments{phase="succeeded"} 1' in health
    assert gzip.decompress((site / "backup.gz").read_bytes()).startswith(b"SQLite format 3")
    assert (site / "data/key").exists()
