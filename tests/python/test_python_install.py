"""The ways to install the Python package, and its types."""

import contextlib
import re
import shutil
import subprocess
import zipfile

import pytest
from python_package import Python, install, succeed, tool

from support.paths import ROOT
from support.specs import job

pytestmark = pytest.mark.xdist_group("python")


def run_a_job(spec):
    import importlib.metadata

    import slipway

    experiment = slipway.Client().submit(spec)
    lines = [line.text for line in experiment.logs(follow=True)]
    return [lines, str(experiment.wait().phase), importlib.metadata.version("slipway")]


def folder(_):
    return ROOT / "tools/python"


def git_url(tmp_path):
    """Of a repository that has the working tree's files, committed or not."""
    repository = tmp_path / "repository"
    listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    wanted = ["CMakeLists.txt", "LICENSE", ".gitignore", "proto", "tools/python"]
    for name in succeed("git", *listing, *wanted, cwd=ROOT).split("\0")[:-1]:
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Slipway"]):
        succeed(*git, *command, cwd=repository)
    return f"git+file://{repository}#subdirectory=tools/python"


@pytest.mark.parametrize("source", [folder, git_url])
def test_an_install_from_source_runs_a_job(source, cli, tmp_path):
    interpreter = install(source(tmp_path), tmp_path / "venv")

    with contextlib.closing(Python(interpreter, cli)) as python:
        lines, phase, version = python(run_a_job, job("echo hello"))

    assert (lines, phase) == (["hello"], "Succeeded")
    assert version in cli("--version").stdout


def test_the_wheel_runs_a_job_and_has_only_the_public_api(python, wheel):
    assert python(run_a_job, job("echo hello"))[:2] == [["hello"], "Succeeded"]

    names = zipfile.ZipFile(wheel).namelist()
    assert [name for name in names if "internal" in name or name.startswith("google")] == []


def test_the_wheel_trains_the_pytorch_example_outside_the_checkout(python, tmp_path):
    folder = shutil.copytree(ROOT / "examples/pytorch-digits", tmp_path / "example")

    lines, phase, _ = python(run_a_job, str(folder / "experiment.yaml"))

    assert phase == "Succeeded", lines
    [accuracy] = re.findall(r"test accuracy: ([\d.]+)", "\n".join(lines))
    assert float(accuracy) > 0.9


def test_every_public_service_has_a_stub(python):
    def stubs():
        import slipway

        return sorted(type(stub).__name__ for stub in vars(slipway.Client().stubs).values())

    protos = "".join(path.read_text() for path in ROOT.glob("proto/slipway/v1/*.proto"))
    assert python(stubs) == sorted(f"{s}Stub" for s in re.findall(r"(?m)^service (\w+)", protos))


def test_a_type_checker_sees_the_installed_types(wheel, tmp_path):
    succeed(tool("pip"), "install", "--no-deps", "--target", tmp_path / "site", wheel)
    (tmp_path / "user.py").write_text(
        "import slipway\n"
        "client = slipway.Client()\n"
        "reveal_type(client.submit('job.yaml').wait().phase)\n"
        "reveal_type(client.stubs.secrets.GetSecret(slipway.v1.GetSecretRequest(name='a')).owner)\n"
        "client.stubs.secrets.GetSecret(slipway.v1.GetQueueRequest())\n"
    )

    said = subprocess.run(
        [tool("mypy"), "--strict", "--cache-dir=/dev/null", "user.py"],
        cwd=tmp_path,
        env={"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
        check=False,
    ).stdout

    assert re.search(r'user.py:3: note: Revealed type is "slipway\..*Phase"', said), said
    assert re.search(r'user.py:4: note: Revealed type is "(builtins\.)?str"', said), said
    assert re.findall(r"user.py:(\d): error", said) == ["5"], said
