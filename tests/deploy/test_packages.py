"""The Debian packages, unpacked outside the checkout, and what is built against them."""

import contextlib
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.cli import until_file
from support.ordinary_user import OrdinaryUser
from support.paths import BUILD
from support.specs import job
from support.waiting import TIMEOUT

# They share the packages, and the training fills the machine as the examples do.
pytestmark = pytest.mark.xdist_group("examples")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """The path of each, by its name."""
    folder = tmp_path_factory.mktemp("packages")
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


@pytest.fixture(scope="module")
def user():
    with contextlib.closing(OrdinaryUser()) as someone:
        yield someone


@pytest.fixture(scope="module")
def usr(packages, user):
    """The packages' /usr. Its programs are first on the user's PATH."""
    root = user.home / "root"
    for package in packages.values():
        output_of("dpkg-deb", "--extract", package, root)
    user.env["PATH"] = f"{root}/usr/bin:{user.env['PATH']}"
    yield root / "usr"
    user.run("slipway", "server", "stop")


@pytest.fixture(scope="module")
def cpp_example(usr, tmp_path_factory):
    build = tmp_path_factory.mktemp("cpp-client")
    source = usr / "share/slipway/examples/cpp-client"
    output_of("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={usr}")
    output_of("cmake", "--build", build)
    return [build / "submit_and_watch"]


@pytest.fixture(scope="module")
def python_example(usr, tmp_path_factory):
    modules = tmp_path_factory.mktemp("python-client")
    source = usr / "share/slipway/examples/python-client"
    output_of(source / "generate", modules)
    return ["env", f"PYTHONPATH={modules}", "/usr/bin/python3", source / "submit_and_watch.py"]


def test_an_ordinary_user_runs_the_pytorch_example(user, usr):
    output = user.run(
        "slipway", "run", usr / "share/slipway/examples/pytorch-digits/experiment.yaml"
    )

    [accuracy] = re.findall(r"test accuracy: ([\d.]+)", output)
    assert float(accuracy) > 0.9
    server = json.loads(user.run("slipway", "server", "status", "-o", "json"))
    process = Path(f"/proc/{server['pid']}")
    assert (process / "exe").readlink() == usr / "bin/slipwayd"
    assert process.stat().st_uid == user.uid != 0


def test_the_packages_dependencies_hold_each_library_that_it_needs(packages, usr):
    needed = set(re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", *usr.glob("bin/*"))))
    depends = output_of("dpkg-deb", "--field", packages["slipway"], "Depends")
    named = {each.split()[0] for each in depends.split(",")}

    listing = output_of("dpkg-query", "--show", "--showformat=${Package} ${Provides}\n")
    known_as = [line.replace(",", "").split() for line in listing.splitlines()]
    providers = [names[0] for names in known_as if named & set(names)]
    files = output_of("dpkg-query", "--listfiles", *providers).splitlines()

    assert "libgrpc++.so.1.51" in needed
    assert needed - {Path(file).name for file in files} == set()
    assert [name for name in named if name.endswith("-dev")] == []


@pytest.mark.parametrize("example", ["cpp_example", "python_example"])
def test_a_client_example_follows_its_job_through_a_crash_of_the_server(
    request, example, slipwayd, cli
):
    cli.use(slipwayd)
    gate = cli.directory / "go"
    spec = cli.write(job(f"echo before; {until_file(gate)}; echo after"))
    command = ["timeout", str(TIMEOUT), *request.getfixturevalue(example), spec]

    with subprocess.Popen(
        command, cwd=cli.directory, env=cli.env, stdout=subprocess.PIPE, text=True
    ) as process:
        assert [process.stdout.readline() for _ in range(2)] == [
            "PHASE_PENDING\n",
            "PHASE_RUNNING\n",
        ]
        slipwayd.server("slipwayd").kill()
        gate.touch()
        slipwayd.server("slipwayd").start()

        assert process.stdout.read() == "PHASE_SUCCEEDED\nWorker-0: before\nWorker-0: after\n"
    assert process.returncode == 0


def test_the_library_starts_the_users_own_server_if_none_is_named(cpp_example, usr, cli):
    env = cli.env | {"PATH": f"{usr}/bin:{os.environ['PATH']}"}

    output = output_of(*cpp_example, cli.write(job("echo hello")), cwd=cli.directory, env=env)

    assert output.endswith("PHASE_SUCCEEDED\nWorker-0: hello\n")


@pytest.mark.parametrize(
    ("shell", "set_up"),
    [
        ("bash --norc", "source {}/share/bash-completion/completions/slipway"),
        ("zsh -f", "fpath+=({}/share/zsh/vendor-completions); autoload compinit; compinit -uD"),
    ],
    ids=["bash", "zsh"],
)
def test_a_shell_completes_commands_flags_and_files(user, usr, shell, set_up):
    (user.home / "sample.yaml").write_text(json.dumps(job(meta={"name": "from-the-file"})))
    typed = [
        set_up.format(shlex.quote(str(usr))),
        "slipway --server list templ\tprev\t--hel\t",
        "slipway vali\tsam\t--outp\tjson",
        "exit\n",
    ]

    # `script` gives the shell a terminal.
    command = ["script", "--quiet", "--command", shell, os.devnull]
    screen = output_of(
        *command, input="\n".join(typed), cwd=user.home, env=user.env, timeout=TIMEOUT
    )

    assert "Usage: slipway template preview" in screen
    assert '"from-the-file"' in screen


def test_systemd_finds_no_fault_in_the_units(usr, tmp_path):
    for unit in usr.glob("lib/systemd/system/*"):
        # It checks that the program exists.
        text = unit.read_text().replace("ExecStart=slipwayd", f"ExecStart={usr}/bin/slipwayd")
        (tmp_path / unit.name).write_text(text)

    units = [tmp_path / "slipwayd.service", tmp_path / "slipway-jobs.service"]
    assert output_of("systemd-analyze", "verify", "--recursive-errors=no", *units) == ""


def test_the_units_settings_start_a_server_that_does_without_its_cgroup(usr, deploy, tmp_path):
    config = usr / "share/slipway/slipwayd.yaml"

    server = deploy("--config", config, "--local-cgroups", tmp_path / "absent").server("slipwayd")

    assert server.metrics()["slipway_local_memory_limits_degraded"] == 1
    assert f"{tmp_path}/absent" in server.log()
