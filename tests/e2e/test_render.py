"""`slipway render`, and the launcher that it shows, run by this machine's /bin/sh."""

import os
import shutil
import signal
import subprocess

import pytest

from support.specs import job
from support.waiting import TIMEOUT


@pytest.fixture
def launch(cli):
    """Runs a command as the container of a job of one replica would."""
    rendered = cli.json("render", cli.write(job()), "--set", "environment.image=image")
    [workload] = [each for each in rendered["items"] if each["kind"] == "Job"]
    [container] = workload["spec"]["template"]["spec"]["containers"]
    launcher = [word.replace("$$", "$") for word in container["command"]]

    def run(*command, path=os.environ["PATH"]):
        return subprocess.run(
            [*launcher, *command],
            cwd=cli.directory,
            env={"PATH": path, "SLIPWAY_INDEX": "0"},
            start_new_session=True,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )

    return run


def test_the_launcher_leaves_sigint_and_sigquit_to_the_command(launch):
    ignored = int(launch("grep", "^SigIgn", "/proc/self/status").stdout.split()[1], 16)

    assert [each for each in (signal.SIGINT, signal.SIGQUIT) if ignored >> (each - 1) & 1] == []


@pytest.mark.parametrize("has_env", [True, False])
def test_the_launcher_runs_any_name_and_gives_a_shells_codes(launch, tmp_path, has_env):
    path = os.environ["PATH"] if has_env else str(tmp_path)
    shutil.copy("/bin/echo", tmp_path / "lr=1")
    (tmp_path / "plain").touch()

    done = launch("./lr=1", "a  b", "", "$c", path=path)

    assert (done.returncode, done.stdout, done.stderr) == (0, "a  b  $c\n", "")
    assert launch("./plain", path=path).returncode == 126
    assert launch("./missing", path=path).returncode == 127


def test_a_refusal_names_the_backend_and_no_server(cli):
    spec = job(framework="PyTorch", roles={"Master": 1, "Worker": 1})

    said = cli("render", cli.write(spec), code=2).stderr

    assert "Master, Worker have no image" in said
    assert said.endswith("the kubernetes backend cannot run the spec\n")
