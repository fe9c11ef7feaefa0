"""The commands of the CLI, against a server that is named to it."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest

from support.api import pb
from support.cli import until_file
from support.specs import FOREVER, job


@pytest.fixture
def named(cli, slipwayd):
    cli.use(slipwayd)
    return cli


BAD_SPEC = """\
meta:
  name: bad
  framework: Generic
  cmd: "true"
spec:
  Worker:
    resources: memory=2GB
"""


@pytest.mark.parametrize("command", ["validate", "submit", "run"])
def test_a_bad_spec_is_shown_by_line_and_starts_no_server(cli, command):
    result = cli(command, "-", input=BAD_SPEC.replace("2GB", "2G") + "---\n" + BAD_SPEC, code=2)
    assert re.match(r"<stdin>:15:\d+: error: spec.Worker.resources: ", result.stderr)
    assert result.stdout == ""
    assert not cli.home.exists()


def test_validate_prints_a_normal_form_that_is_its_own(cli):
    name = cli.write(job(meta={"framework": "generic", "envVars": {"A": "no", "B": "007"}}))
    spec = cli.json("validate", "--set", "spec.Worker.replicas=3", name)
    assert spec["meta"]["framework"] == "Generic"
    assert spec["spec"]["Worker"]["replicas"] == 3
    as_yaml = cli("-o", "yaml", "validate", "-", input=json.dumps(spec)).stdout
    assert cli.json("validate", "-", input=as_yaml) == spec


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["frobnicate"], "frobnicate"),
        (["validate", "missing.yaml"], "cannot read missing.yaml"),
        (["validate", "/dev/zero"], "/dev/zero"),
        (["list", "-o", "xml"], "write text, json or yaml"),
        (["list", "--phase", "done"], "is no phase"),
        (["list", "--tag", b"\xff"], "is not UTF-8"),
        (["submit", "--", "echo", b"\xff"], "a word that is not UTF-8"),
        (["exec", "x", "--", "echo", b"\xff"], "a word that is not UTF-8"),
        (["list", "--server", "http://127.0.0.1:1"], "HOST:PORT"),
        (["delete", "--tag", ""], "is empty"),
        (["cancel"], "or --tag"),
        (["wait", "x", "--timeout", "5"], "is not a duration"),
        (["logs", "x", "--tail=-1"], "whole number"),
        (["update", "x"], "nothing to change"),
    ],
)
def test_bad_input_is_named_and_exits_2(cli, words, complaint):
    assert complaint in cli(*words, code=2).stderr
    assert not cli.home.exists()


def test_run_prints_each_attempts_lines_between_its_phases(named):
    cmd = "seq -f $SLIPWAY_ATTEMPT:%g 3000; printf end; test $SLIPWAY_ATTEMPT = 3"
    output = named("run", named.write(job(cmd))).stdout
    seen = re.findall(r"^\[worker-0\] (.*)|^\S+  (Running|Succeeded)", output, re.MULTILINE)
    expected = []
    for attempt in (1, 2, 3):
        expected += ["Running", *(f"{attempt}:{line}" for line in range(1, 3001)), "end"]
    assert [line or phase for line, phase in seen] == [*expected, "Succeeded"]
    assert output.index("1:3000") < output.index("Restarting") < output.index("2:1\n")


def test_a_failure_exits_1_and_get_explains_it(named):
    cmd = r"[ $SLIPWAY_INDEX = 0 ] && sleep 600; printf 'bad \033]0;x\007shape\n'; exit 3"
    spec = job(cmd, roles={"Worker": 2}, backoffLimit=0)
    experiment = named.json("run", named.write(spec), code=1)
    assert experiment["status"]["reason"] == "REASON_EXIT_CODE"
    text = named("get", experiment["id"]).stdout
    assert "Failed (exit_code)" in text.splitlines()[0]
    assert re.search(r"last output of worker-1:\n  \| bad .*shape", text)
    assert re.search(r"worker-1 +failed +3 ", text)
    assert "\033" not in text + named("list").stdout
    named("wait", experiment["id"], code=1)


def test_run_mixes_the_documents_of_a_file_and_fails_if_one_does(named):
    good = job("echo fine", meta={"name": "good"})
    bad = job("echo broken; false", meta={"name": "bad"}, backoffLimit=0)
    output = named("run", named.write(good, bad), code=1).stdout
    assert "[good worker-0] fine\n" in output
    assert "[bad worker-0] broken\n" in output


def test_one_document_that_the_server_refuses_stops_them_all(named, client):
    huge = job(roles={"Worker": {"resources": "memory=100Ti"}})
    result = named("submit", named.write(job(), huge), code=2)
    assert re.search(r"job.yaml: error: spec.*memory", result.stderr)
    assert client.list() == []


def test_a_dry_run_stores_nothing_and_shows_warnings(named, client):
    spec = {**job(), "environment": {"image": "busybox:1"}}
    result = named("run", named.write(spec), "--dry-run")
    assert "warning: environment.image" in result.stderr
    assert client.list() == []


def test_a_request_id_makes_a_file_safe_to_submit_twice(named):
    words = ["submit", named.write(job(), job()), "--request-id", "nightly"]
    ids = named(*words).stdout.split()
    assert len(set(ids)) == 2
    assert named(*words).stdout.split() == ids
    named(*words, "--set", "meta.cmd=date", code=3)


def test_ctrl_c_cancels_and_shows_the_jobs_last_words(named, client):
    cmd = "trap 'echo checkpoint; exit' TERM; echo started; while :; do sleep 0.05; done"
    run = named.start("run", named.write(job(cmd)))
    run.wait_for("] started")
    run.process.send_signal(signal.SIGINT)
    assert run.finish() == 130
    assert "] checkpoint" in run.output
    assert client.list()[0].status.phase == pb.PHASE_CANCELLED


@pytest.mark.parametrize("loss", ["hangup", "closed pipe"])
def test_a_lost_terminal_leaves_the_job_running(named, client, loss):
    name = named.write(job(f"echo started; {until_file('more')}; echo more; {until_file('end')}"))
    run = named.spawn("run", name, stdout=subprocess.PIPE)
    assert any(b"] started" in line for line in run.stdout)
    if loss == "hangup":
        run.send_signal(signal.SIGHUP)
    run.stdout.close()
    (named.directory / "more").touch()
    assert run.wait(120) in (-signal.SIGHUP, 141)
    (named.directory / "end").touch()
    client.wait(client.list()[0].id, pb.PHASE_SUCCEEDED)


def test_a_terminal_gets_live_progress_that_is_erased_at_the_end(named):
    named.env["TERM"] = "xterm"
    name = named.write(job(until_file("go")))
    ours, theirs = pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(theirs), os.O_RDWR))

    run = named.spawn("run", name, stdout=theirs, stderr=theirs, preexec_fn=take_terminal)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal:
        while b"test is Running" not in shown:
            shown += terminal.read(4096)
        (named.directory / "go").touch()
        while b"Succeeded" not in shown:
            shown += terminal.read(4096)
        assert run.wait(120) == 0
    assert b"\r\033[K" in shown[shown.rindex(b"test is Running") :]


def test_a_tag_selects_what_to_list_wait_for_cancel_and_delete(named):
    done = named.submit(job(meta={"tags": ["own"]}), "--tag", "sweep")
    named("wait", "--tag", "sweep")
    running = named.submit(job(FOREVER), "--tag", "sweep")
    other = named.submit(job(FOREVER))
    assert named.json("get", done)["spec"]["meta"]["tags"] == ["own", "sweep"]
    assert [row.split()[0] for row in named("list", "--tag", "sweep").stdout.splitlines()] == [
        "ID",
        running,
        done,
    ]
    assert running in named("wait", "--tag", "sweep", "--timeout", "100ms", code=124).stderr
    named("cancel", "--tag", "sweep")
    assert (named.phase(done), named.phase(running)) == ("PHASE_SUCCEEDED", "PHASE_CANCELLED")
    named("wait", "--tag", "sweep", code=1)
    named("delete", "--tag", "sweep")
    assert [each["id"] for each in named.json("list")["experiments"]] == [other]
    assert "no experiment has the tag" in named("wait", "--tag", "sweep", code=3).stderr


def test_a_shared_name_reads_the_newest_and_changes_none(named):
    named.submit(job())
    newest = named.submit(job())
    assert named.json("get", "test")["id"] == newest
    assert "several" in named("delete", "test", code=2).stderr
    assert len(named.json("list")["experiments"]) == 2
    assert [each["id"] for each in named.json("list", "--limit", "1")["experiments"]] == [newest]
    assert "no experiment" in named("get", "nothing", code=3).stderr


def test_logs_selects_replicas_and_gives_one_byte_for_byte(named):
    cmd = r"printf 'one\n\377 %s\r\nend' $SLIPWAY_INDEX"
    experiment = named.submit(job(cmd, roles={"Worker": 2}))
    named("wait", experiment)
    assert named("logs", experiment, "worker-1", text=False).stdout == b"one\n\xff 1\r\nend"
    assert named("logs", experiment, "--role=WORKER", "--index=0", "--tail=1").stdout == "end"
    assert b"[worker-0] one\n" in named("logs", experiment, "worker", text=False).stdout
    assert "it has worker-0, worker-1" in named("logs", experiment, "ps", code=2).stderr
    lines = named("logs", experiment, "-o", "json").stdout.splitlines()
    assert {json.loads(line)["index"] for line in lines} == {0, 1}


def test_logs_follows_through_an_update_and_clone_overrides(named):
    experiment = named.submit(job(FOREVER))
    logs = named.start("logs", "-f", experiment)
    logs.wait_for("] started")
    assert (
        "error: spec.Worker"
        in named("update", experiment, "--set", "spec.Worker.replicas=x", code=2).stderr
    )
    named("update", experiment, "--set", "meta.cmd=echo second", "--etag", "stale", code=3)
    named("update", experiment, named.write(job("echo second")))
    assert logs.finish() == 0
    assert "] second" in logs.output
    clone = named("clone", experiment, "--name=copy", "--set=meta.cmd=echo third").stdout.strip()
    assert named("logs", "-f", "copy").stdout == "[worker-0] third\n"
    events = [json.loads(line) for line in named("watch", clone, "-o=json").stdout.splitlines()]
    assert (events[0]["type"], events[-1]["phase"]) == ("EVENT_TYPE_CREATED", "PHASE_SUCCEEDED")


def test_a_wrong_token_and_a_stopped_server_are_explained(named, slipwayd):
    assert "SLIPWAY_TOKEN" in named("list", "--token", "wrong", code=3).stderr
    slipwayd.server("slipwayd").stop()
    assert f"cannot reach {slipwayd.address()}" in named("list", code=3).stderr


def test_a_named_server_gets_the_directory_but_not_the_environment(named):
    named.env["CALLERS_SECRET"] = "s3"
    name = named.write(job('echo "$(pwd -P) <$CALLERS_SECRET>"'), name="project/job.yaml")
    assert f"] {named.directory.resolve()}/project <>\n" in named("run", name).stdout
    assert f"] {named.directory.resolve()} <>\n" in named("run", name, "-C", ".").stdout


def test_run_loses_and_repeats_nothing_when_each_service_is_killed(cli, services):
    cli.use(services)
    victims = ["watcher", "submitter", "experiment"]
    cmd = "; ".join(f"echo before-{name}; {until_file(name)}" for name in victims)
    run = cli.start("run", cli.write(job(cmd + "; echo after")))
    for name in victims:
        run.wait_for(f"] before-{name}")
        services.server(name).kill()
        (cli.directory / name).touch()
        services.server(name).start()
    assert run.finish() == 0
    lines = re.findall(r"\[worker-0\] (.*)", run.output)
    assert lines == [*(f"before-{name}" for name in victims), "after"]
    assert run.output.count("  Succeeded") == 1


def test_run_ends_when_a_job_times_out_waiting_for_its_submitter(cli, services):
    cli.use(services)
    services.server("submitter").stop()
    result = cli("run", cli.write(job(pendingTimeoutSeconds=1)), code=1)
    assert "Failed (pending_timeout)" in result.stdout


@pytest.mark.parametrize(
    ("words", "unknown", "group"),
    [
        (["status", "mine"], "status", "slipway"),
        (["-o", "json", "job", "list"], "job", "slipway"),
        (["server", "start"], "start", "slipway server"),
    ],
)
def test_an_unknown_command_is_named(cli, words, unknown, group):
    said = cli(*words, code=2).stderr
    assert (
        said == f'slipway: there is no command "{unknown}"; `{group} --help` lists the commands\n'
    )


def test_a_stray_argument_is_not_taken_for_a_command(cli):
    assert "See `slipway list --help`" in cli("list", "mine", code=2).stderr


def test_a_directory_that_does_not_exist_is_called_so(named):
    said = named("submit", named.write(job()), "-C", "missing", code=2).stderr
    assert 'missing" is not a directory on the machine that runs the job: No such file' in said
