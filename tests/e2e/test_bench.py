"""The driver of tools/bench, against a slipway-bench that prints what the test says."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from support.paths import ROOT


def figure(key, value, **target):
    return json.dumps({"key": key, "name": f"the {key}", "value": value, "unit": "ms", **target})


def prints(*lines):
    return shlex.join(["printf", r"%s\n", *lines])


def line_with(text, result):
    (line,) = [line for line in result.stdout.splitlines() if text in line]
    return " ".join(line.split())


def released_in_cache(tmp_path):
    """A cache with only the release's directory, so that tools/build-released builds nothing."""
    (commit,) = re.findall(r"^COMMIT=(\w+)", (ROOT / "tools/build-released").read_text(), re.M)
    (tmp_path / "cache/slipway/released" / commit / "bin").mkdir(parents=True)
    (tmp_path / "the-scratch").mkdir()
    return str(tmp_path / "cache")


@pytest.fixture
def bench(tmp_path):
    """Runs the driver. `scenarios` maps a name to a shell command; by default all those run."""

    def run(scenarios, *words, **env):
        cases = "".join(f"{name}) {command};;\n" for name, command in scenarios.items())
        fake = tmp_path / "slipway-bench"
        fake.write_text(
            f'#!/bin/bash\ncase "${{@: -1}}" in\n--list) {prints(*scenarios)};;\n{cases}esac\n'
        )
        fake.chmod(0o755)
        paths = ["--bench", fake, "--slipwayd", "the-slipwayd", "--scratch", "the-scratch"]
        return subprocess.run(
            [sys.executable, "-m", "comparison.driver", *paths, *(words or scenarios)],
            env={**os.environ, "PYTHONPATH": str(ROOT / "tools"), "CI": "", **env},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    return run


def test_a_figure_is_shown_beside_its_target_and_a_miss_is_no_error(bench):
    result = bench(
        {
            "one": prints(figure("a", 9.1, below=50), figure("b", 50, below=50), figure("c", 1)),
            "two": prints(figure("d", 3, above=2), figure("e", 1, above=2)),
        }
    )

    assert result.returncode == 0, result.stderr
    assert [" ".join(line.split()) for line in result.stdout.splitlines()] == [
        "one the a 9.10 ms target: under 50, met",
        "one the b 50.0 ms target: under 50, MISSED",
        "one the c 1.00 ms",
        "two the d 3.00 ms target: over 2, met",
        "two the e 1.00 ms target: over 2, MISSED",
    ]


def test_a_ratio_is_judged_only_if_both_its_sides_were_measured(bench):
    ours = {"latency.p50": 12, "jobs.rate": 150, "creates.rate": 4000, "start.p50": 30}
    theirs = {"ray.latency": 1200, "ray.jobs": 1, "echo.rate": 8000}
    sizes = {"small.cpu": 5, "large.cpu": 51, "small.requests": 7, "large.requests": 70}
    scenarios = {
        name: prints(*(figure(*each) for each in values.items()))
        for name, values in {"ours": ours, "theirs": theirs, "sizes": sizes}.items()
    }

    result = bench(scenarios)

    assert result.returncode == 0, result.stderr
    rows = result.stdout.split("\n\n")[1].splitlines()
    assert [" ".join(row.split("=")[1].split()) for row in rows] == [
        "100.0 target: at least 100, met",
        "150.0 target: at least 200, MISSED",
        "0.50",
        "10.2 target: at most 10, MISSED",
        "10.0 target: at most 10, met",
    ]
    assert "ray.latency / latency.p50 1,200 / 12.0" in line_with("submit to Succeeded", result)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("echo 'the disk is full' >&2; exit 1", "the disk is full"), ("echo hm", "not a figure: hm")],
)
def test_a_failed_scenario_is_an_error_and_gives_no_ratio_but_the_rest_run(bench, ending, cause):
    result = bench(
        {
            "bad": f"{prints(figure('creates.rate', 1))}; {ending}",
            "good": prints(figure("echo.rate", 1)),
        }
    )

    assert result.returncode == 1
    assert cause in result.stderr
    assert "bad failed" in result.stderr
    assert "the echo.rate" in result.stdout
    assert "=" not in result.stdout


def test_only_the_chosen_scenario_runs(bench):
    result = bench({"one": "exit 1", "two": 'echo "$@" >&2'}, "two", "--quick")

    assert (result.returncode, result.stderr) == (0, "the-slipwayd the-scratch --quick two\n")


def test_an_unknown_scenario_is_refused_with_the_known_ones(bench):
    result = bench({"one": "true"}, "onw")

    assert result.returncode == 2
    assert (
        'no scenario "onw"; choose from: one released hyperqueue ray apiserver slurm'
        in result.stderr
    )


@pytest.mark.parametrize(("ci", "code"), [("", 0), ("true", 1)])
def test_a_peer_that_is_not_installed_is_skipped_loudly(bench, tmp_path, ci, code):
    peers = ["hyperqueue", "ray", "apiserver", "slurm", "cluster"]

    result = bench({"one": "true"}, *peers, XDG_CACHE_HOME=str(tmp_path), CI=ci)

    assert result.returncode == code
    for peer in peers:
        assert f"SKIPPED: {peer}:" in result.stderr


def test_a_variant_runs_only_when_it_is_named(bench, tmp_path):
    cache = released_in_cache(tmp_path)
    scenarios = {"latency": prints(figure("latency.p50", 1))}

    by_default = bench(scenarios, "--quick", XDG_CACHE_HOME=cache)
    named = bench(scenarios, "cluster-kubeflow", XDG_CACHE_HOME=cache)

    assert by_default.returncode == 0, by_default.stderr
    assert "SKIPPED: cluster-restart:" in by_default.stderr
    assert "cluster-kubeflow" not in by_default.stderr
    assert "SKIPPED: cluster-kubeflow:" in named.stderr


def test_a_tie_with_hyperqueue_is_a_miss(bench):
    result = bench({"one": prints(figure("jobs.rate", 5), figure("hyperqueue.journal.jobs", 5))})

    assert line_with("jobs beside HyperQueue", result).endswith("= 1.00 target: over 1, MISSED")


def test_the_release_and_the_present_take_turns_and_each_gives_its_median(bench, tmp_path):
    # The 14 runs give 1, 4, 9, ... ms.
    line = figure("latency.p50", 0).replace(": 0,", ": %d,")
    latency = f"""echo "$1" >>runs; n=$(wc -l <runs); printf '{line}\\n' $((n * n))"""

    result = bench({"latency": latency}, "released", XDG_CACHE_HOME=released_in_cache(tmp_path))

    assert result.returncode == 0, result.stderr
    runs = (tmp_path / "runs").read_text().splitlines()
    assert "".join("C" if run == "the-slipwayd" else "R" for run in runs) == "RCCRRCCRRCCRRC"
    assert "current.p50 / released.p50 49.0 / 64.0" in line_with("beside the release", result)
