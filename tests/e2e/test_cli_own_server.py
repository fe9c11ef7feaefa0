"""The user's own slipwayd, which the CLI starts and finds by itself."""

import fcntl
import json
import os
import re
import signal
import subprocess

import psutil

from support.cli import until_file
from support.specs import job
from support.waiting import wait_until


def server_pid(cli):
    return cli.json("server", "status")["pid"]


def test_a_job_runs_in_the_specs_directory_with_the_callers_environment(cli):
    cli("list")
    cli.env["VIRTUAL_ENV"] = "activated-after-the-server-started"
    cli.env["SLIPWAY_TOKEN"] = (cli.home / "token").read_text()
    cmd = 'echo "$(pwd -P) $VIRTUAL_ENV <$SLIPWAY_TOKEN>"'
    output = cli("run", cli.write(job(cmd), name="project/job.yaml")).stdout
    assert f"] {cli.directory.resolve()}/project activated-after-the-server-started <>\n" in output
    assert "activated" not in cli("get", "test", "-o", "json").stdout


def test_the_server_keeps_nothing_of_the_command_that_started_it(cli):
    reader, writer = os.pipe()
    cli("list", pass_fds=[writer])
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b""
    os.close(reader)
    pid = server_pid(cli)
    assert (os.getsid(pid), psutil.Process(pid).cwd()) == (pid, "/")


def test_commands_that_race_start_one_server(cli):
    commands = [cli.start("list") for _ in range(6)]
    assert [command.finish() for command in commands] == [0] * 6
    log = (cli.home / "slipwayd.log").read_text()
    assert len(re.findall(r"\bready\b", log)) == 1
    assert "cannot serve" not in log


def test_status_and_stop_start_nothing_and_stop_waits(cli):
    assert not cli.json("server", "status", code=1)["running"]
    assert not cli.json("server", "stop")["stopped"]
    assert not cli.home.exists()
    cli("list")
    server = psutil.Process(server_pid(cli))
    assert cli.json("server", "stop")["stopped"]
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
    cli("server", "status", code=1)


def test_stop_spares_a_process_that_only_has_the_noted_id(cli):
    cli.home.mkdir()
    endpoints = cli.home / "slipwayd.json"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        endpoints.write_text(json.dumps({"pid": bystander.pid}))
        assert "was not running" in cli("server", "stop").stdout
        with open(endpoints) as held_from_elsewhere:
            fcntl.flock(held_from_elsewhere, fcntl.LOCK_EX)
            assert "another machine" in cli("server", "stop", code=3).stderr
    endpoints.unlink()
    assert bystander.returncode == 0


def test_a_server_that_cannot_start_says_why(cli):
    cli.home.mkdir()
    (cli.home / "slipwayd.yaml").write_text("noSuchSetting: 1\n")
    assert 'no setting "noSuchSetting"' in cli("list", code=3).stderr


def test_run_and_watch_bring_back_a_killed_server_and_go_on(cli):
    watch = cli.start("watch", "--after", "0", "-o", "json")
    run = cli.start("run", cli.write(job(f"echo before; {until_file('go')}; echo after")))
    run.wait_for("] before")
    watch.wait_for("PHASE_RUNNING")
    first = server_pid(cli)
    os.kill(first, signal.SIGKILL)
    (cli.directory / "go").touch()
    assert run.finish() == 0
    assert re.findall(r"\[worker-0\] (.*)", run.output) == ["before", "after"]
    watch.wait_for("PHASE_SUCCEEDED")
    events = [json.loads(line) for line in watch.output.splitlines() if line.startswith("{")]
    assert [int(event["sequence"]) for event in events] == list(range(1, len(events) + 1))
    assert server_pid(cli) != first
    wait_until(lambda: not psutil.pid_exists(first), "the killed server to be reaped")
