"""Sweeps, by gRPC, REST and the CLI."""

import csv
import io
import json
import signal

import pytest

from support.api import pb
from support.cli import until_file
from support.client import refused
from support.rest import Rest
from support.specs import FOREVER, job, named, report, sweep
from support.terminal import Terminal
from support.waiting import wait_until

TELL = report(1, loss="$X")


def finished(client, spec):
    ended = client.wait_sweep(client.sweep("Create", spec=spec).id)
    return ended.status, client.trials(ended.id)


def test_a_grid_runs_each_combination_once_and_no_more_at_once_than_it_may(client, tmp_path):
    script = f'echo "+ $A $B" >> {tmp_path}/log; sleep 0.1; echo - >> {tmp_path}/log'
    values = ["0.10", "a b", "$HOME"]

    status, trials = finished(client, sweep(script, {"A": values, "B": [1, 2]}, None, parallel=2))

    lines = (tmp_path / "log").read_text().splitlines()
    assert sorted(x for x in lines if x != "-") == sorted(
        f"+ {a} {b}" for a in values for b in "12"
    )
    signs = [line[0] for line in lines]
    assert max(signs[:n].count("+") - signs[:n].count("-") for n in range(len(signs))) <= 2
    assert (status.phase, status.succeeded, status.HasField("best")) == (
        pb.PHASE_SUCCEEDED,
        6,
        False,
    )
    assert client.get(trials[4].experiment_id).spec.meta.name == "search-5"


def test_a_seed_fixes_the_draws(client):
    ranges = {
        "X": {"min": 1e-4, "max": 1, "scale": "log"},
        "N": {"min": 2, "max": 4, "integer": True},
    }

    first, again, other = (
        [dict(trial.parameters) for trial in finished(client, spec)[1]]
        for spec in (sweep(TELL, ranges, method="random", trials=6, seed=n) for n in (1, 1, 2))
    )

    assert first == again != other
    assert all(1e-4 <= float(each["X"]) <= 1 and each["N"] in "234" for each in first + other)


def test_a_sweep_whose_first_trials_all_crash_stops_and_says_why(client):
    status, trials = finished(client, sweep("exit 3", {"X": range(100)}, parallel=1))

    assert (status.phase, len(trials)) == (pb.PHASE_FAILED, 5)
    assert "first 5 trials all failed" in status.message
    assert "exited with code 3" in status.message


@pytest.mark.parametrize(
    ("script", "words", "best"),
    [
        (f"{TELL}; [ $X != 1 ]", "1 of 3 trials failed", 2),
        (report(1, los="$X"), 'no trial succeeded with a finite value of "loss"', 0),
        (report(1, loss="NaN"), 'no trial succeeded with a finite value of "loss"', 0),
    ],
)
def test_a_sweep_that_has_not_done_all_its_work_has_failed(client, script, words, best):
    status, _ = finished(client, sweep(script, {"X": [1, 2, 3]}))

    assert (status.phase, status.best.number) == (pb.PHASE_FAILED, best)
    assert words in status.message


def test_trials_wait_for_the_sweeps_dependency_and_a_repeat_is_the_same_sweep(client, tmp_path):
    first = client.create(named("data", until_file(tmp_path / "go")))
    spec = sweep(f'[ -d "$SLIPWAY_AFTER_DATA_DIR" ] && {TELL}', {"X": [1, 2]})
    spec["meta"]["after"] = [first.id]

    created, again = (client.sweep("Create", spec=spec, request_id="once") for _ in range(2))

    [trial, *_] = wait_until(lambda: client.trials(created.id), "a trial")
    assert first.id in client.get(trial.experiment_id).status.message
    (tmp_path / "go").touch()
    assert client.wait_sweep(again.id).status.succeeded == 2
    assert [each.id for each in client.sweep("List").sweeps] == [created.id]


def test_a_spec_goes_to_the_service_that_runs_it(client):
    with refused("INVALID_ARGUMENT") as as_job:
        client.create(sweep(TELL, {"X": [1]}))
    with refused("INVALID_ARGUMENT") as as_sweep:
        client.sweep("Create", spec=job())

    assert "sweep" in as_job.value.details()
    assert "sweep" in as_sweep.value.details()


def test_by_rest_a_sweep_is_cancelled_and_then_deleted_and_its_experiments_stay(slipwayd, client):
    rest = Rest.of(slipwayd)
    made = rest.call("POST", "/v1/sweeps", {"spec": sweep(FOREVER, {"X": range(9)}, parallel=2)})
    path = f"/v1/sweeps/{made['id']}"
    wait_until(lambda: len(client.trials(made["id"])) == 2, "two trials")
    assert rest.send("DELETE", path).status == 400
    assert slipwayd.server("experiment").metrics()["slipway_sweeps_running"] == 1

    rest.call("POST", f"{path}:cancel", {})

    assert client.wait_sweep(made["id"]).status.phase == pb.PHASE_CANCELLED
    states = [trial["state"] for trial in rest.call("GET", f"{path}/trials")["trials"]]
    assert states == ["TRIAL_STATE_CANCELLED"] * 2
    rest.call("DELETE", path)
    assert rest.send("GET", path).status == 404
    assert [each.status.phase for each in client.list()] == [pb.PHASE_CANCELLED] * 2


def test_the_cli_ends_with_the_best_and_gives_it_again_as_json_and_csv(cli):
    file = cli.write(job(report(5, loss="$LR")))

    ran = cli(
        "run", file, "--sweep", "LR=0.10, 0.01", "--sweep", "NOTE==1+1,b", "--minimize", "loss"
    )

    heading, first, *_, last = ran.stdout.splitlines()
    assert heading.split() == ["TRIAL", "ID", "LR", "NOTE", "loss", "STEP", "STATE"]
    assert first.split()[2:] == ["0.01", "=1+1", "0.01", "5", "succeeded"]
    assert last.startswith("Best: trial")
    assert last.endswith("LR=0.01 NOTE==1+1, loss 0.01")
    assert cli("sweep", "get", "test").stdout == ran.stdout
    found = cli.json("sweep", "get", "test")
    assert (len(found["trials"]), found["status"]["best"]["value"]) == (4, 0.01)
    rows = list(csv.DictReader(io.StringIO(cli("sweep", "get", found["id"], "--csv").stdout)))
    assert sorted((row["LR"], row["NOTE"]) for row in rows) == [
        (rate, note) for rate in ("0.01", "0.10") for note in ("'=1+1", "b")
    ]
    assert "is a sweep" in cli("cancel", found["id"], code=2).stderr
    assert "4/4" in cli("sweep", "list").stdout

    cli.submit(job(meta={"name": "silent"}))
    listed = cli("list", "--order-by", "metrics.loss desc").stdout.splitlines()
    column = listed[0].index("loss")
    assert [line[column:].split()[0] for line in listed[1:]] == ["0.1", "0.1", "0.01", "0.01", "-"]


def test_no_two_columns_of_the_csv_have_one_name(cli):
    cli("run", cli.write(sweep(report(1, loss=2), {"loss": ["mse"], "state": ["on"]})))

    [row] = csv.DictReader(io.StringIO(cli("sweep", "get", "search", "--csv").stdout))

    columns = ("parameters.loss", "loss", "parameters.state", "state")
    assert [row[name] for name in columns] == ["mse", "2", "on", "succeeded"]


def test_a_sweep_needs_no_file_and_draws_from_a_range(cli):
    flags = ["--sweep", "N=1..1000:log:int", "--trials", "3", "--maximize", "n"]
    line = 'slipway-metrics {"step": 1, "n": $(N)}'

    found = json.loads(cli("run", "-o", "json", *flags, "--", "echo", line).stdout)

    drawn = [int(trial["parameters"]["N"]) for trial in found["trials"]]
    assert [trial["value"] for trial in found["trials"]] == drawn
    assert found["status"]["best"]["value"] == max(drawn)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--sweep", "LR"], "NAME=VALUES"),
        (["--sweep", "LR=1,"], "empty value"),
        (["--sweep", "L=[1,2],[3,4]"], "comma inside brackets"),
        (["--sweep", "LR=1", "--sweep", "LR=2"], "names a variable again"),
        (["--sweep", "LR=1..2"], "sweep.trials: is missing"),
        (["--sweep", "LR=1..2:logs", "--trials", "2"], "only :log and :int"),
        (["--sweep", "RANK=1,2", "--set", "meta.framework=PyTorch"], "sweep.parameters.RANK"),
        (["--sweep", "LR=1", "--stop-early", "3"], "needs a goal"),
        (["--sweep", "LR=1", "--minimize", "a", "--maximize", "b"], "one goal"),
        (["--minimize", "loss"], "sweep.parameters: is missing"),
    ],
)
def test_a_bad_sweep_flag_is_named(cli, flags, words):
    assert words in cli("validate", cli.write(job()), *flags, code=2).stderr


def test_the_live_table_shows_running_trials_and_ctrl_c_cancels_the_sweep(cli):
    file = cli.write(sweep(f"{report(7, loss='0.12$X')}; {FOREVER}", {"X": range(5)}, parallel=2))

    with Terminal(cli, "run", file) as terminal:
        terminal.wait_for("0.121")
        terminal.wait_for("0 of 5 trials have ended")
        terminal.process.send_signal(signal.SIGINT)

        assert terminal.finish() == 130
    status = cli.json("sweep", "get", "search")["status"]
    assert (status["phase"], status["created"]) == ("PHASE_CANCELLED", 2)


def test_a_sweep_goes_on_when_the_terminal_closes(cli):
    file = cli.write(sweep(f"{until_file('go')}; {TELL}", {"X": range(5)}, parallel=2))
    running = cli.start("run", file)
    running.wait_for("Submitted the sweep")

    running.process.kill()

    cli("sweep", "wait", "search", "--timeout", "0.1s", code=124)
    (cli.directory / "go").touch()
    assert (
        json.loads(cli("sweep", "wait", "search", "-o", "json").stdout)["status"]["succeeded"] == 5
    )
    cli("sweep", "cancel", "search", code=3)
    cli("sweep", "delete", "search")
    assert cli.json("sweep", "list")["sweeps"] == []
