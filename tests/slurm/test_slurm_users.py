"""A researcher's own server on a login node, and the tenants of a platform's."""

import json
import shutil
import subprocess

import pytest

from support.api import pb
from support.client import refused
from support.history import reasons
from support.identity import token_of, tokens_file
from support.ordinary_user import NOBODY, OrdinaryUser
from support.paths import BIN
from support.specs import FOREVER, job
from support.waiting import TIMEOUT, wait_until

PROGRAMS = ("slipway", "slipwayd", "slipway-supervisor", "slipway-slurm-task")


class Researcher:
    """A user who is not root. The login node has their home as a network file system would give it:
    with no locks that other nodes see, and no notice of what those write."""

    def __init__(self, slurm):
        self._slurm = slurm
        self._user = OrdinaryUser()
        self.home = self._user.home
        self.data = self.home / ".local/share/slipway"
        self.data.mkdir(parents=True)
        (self.data / "slipwayd.yaml").write_text("backend: slurm\n")
        (self.home / "bin").mkdir()
        (self.home / "project").mkdir()
        for program in PROGRAMS:
            shutil.copy(BIN / program, self.home / "bin")
        self._user.own(self.home)
        mount = ["bindfs", "-o", "nonempty,attr_timeout=0", self.home, self.home]
        subprocess.run([*slurm.on("login"), *mount], check=True)

    def command(self, host, *words):
        become = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        env = [f"HOME={self.home}", f"PATH={self.home}/bin:/usr/bin:/bin", "MINE=my value"]
        shell = ["env", "-i", f"--chdir={self.home}/project", *env]
        return [*self._slurm.on(host), *become, *shell, *words]

    def run(self, host, *words, code=0):
        done = subprocess.run(
            self.command(host, *words), capture_output=True, text=True, timeout=TIMEOUT
        )
        assert (done.returncode == 0) == (code == 0), done
        return done.stdout + done.stderr

    def close(self):
        self._slurm.down()
        self._user.close()


@pytest.fixture
def researcher(own_slurm):
    user = Researcher(own_slurm())
    yield user
    user.close()


def test_slipway_run_uses_the_researchers_directory_and_environment(researcher):
    script = 'echo "$(id -u) $(hostname) $PWD $MINE"; until [ -e go ]; do sleep 0.1; done'
    words = ["slipway", "run", "--replicas=3", "--gpus=2", "--framework=Generic"]
    output = researcher.home / "output"
    with output.open("w") as file:
        command = researcher.command("login", *words, "--", "sh", "-c", script)
        run = subprocess.Popen(command, stdout=file, stderr=file)

    # The lines come while the job runs, though another machine writes them.
    expected = [f"{NOBODY} n{number} {researcher.home}/project my value" for number in (1, 2, 3)]
    wait_until(lambda: all(line in output.read_text() for line in expected), output.read_text)
    (researcher.home / "project/go").touch()

    assert run.wait(TIMEOUT) == 0 and "Succeeded" in output.read_text()


def test_a_second_login_node_never_runs_a_second_server(researcher):
    researcher.run("login", "slipway", "submit", "--name=first", "--", "true")
    told = f"{researcher.data} belongs to a server on login"
    server = ["slipwayd", f"--config={researcher.data}/slipwayd.yaml"]

    for command in (["slipway", "list"], server, ["slipwayd"], ["slipwayd", "--backup-to=copy"]):
        assert told in researcher.run("n1", *command, code=1)

    # A crash frees nothing for the other node, which cannot tell it from a broken network.
    pid = json.loads((researcher.data / "slipwayd.json").read_text())["pid"]
    researcher.run("login", "sh", "-c", f"kill -9 {pid}; while kill -0 {pid}; do sleep 0.1; done")
    assert told in researcher.run("n1", "slipway", "list", code=1)
    researcher.run("login", "slipway", "wait", "first")
    researcher.run("login", "slipway", "server", "stop")
    assert "first" in researcher.run("n1", "slipway", "list", "--all")
    assert "belongs to a server on n1" in researcher.run("login", "slipway", "list", code=1)


@pytest.fixture
def platform(slurm, on_slurm, tmp_path):
    users = {name: {"default": "submitter"} for name in ("ana", "ben")}
    (tmp_path / "tokens").write_text(tokens_file(users))
    flags = ["--tokens-file", tmp_path / "tokens", "--storage-root", tmp_path / "storage"]
    return on_slurm(slurm, *flags, "--slurm-containers=apptainer")


def test_a_tenants_job_reaches_neither_the_server_nor_another_tenant_nor_slurm(platform, tmp_path):
    ana, ben = (platform.connect(token_of(name)) for name in ("ana", "ben"))
    other = ben.create(job(f"echo mine >$SLIPWAY_WORK_DIR/secret; {FOREVER}") | {"storage": {}})
    ben.wait_for_log(other.id, "started")
    private = [
        f"cat {platform.data_dir}/token",
        f"cat {tmp_path}/tokens",
        f"cat {tmp_path}/storage/users/ben/work/secret",
        f"cat {platform.data_dir}/submitter/backend/slurm/runs/{other.id}.1/0.order",
        f"ls {platform.data_dir}/submitter/logs/{other.id}",
        "munge --no-input",
        "sbatch --test-only --wrap=true",
    ]
    fine = ["touch $HOME/a $SLIPWAY_JOB_DIR/a", "python3 -c 'import ssl'"]

    def allowed(client):
        tries = (f"if ({each}) >/dev/null 2>&1; then echo {n}; fi" for n, each in enumerate(both))
        done = client.run(job("\n".join(tries)) | {"storage": {}})
        return [both[int(line)] for line in client.logs(done.id)]

    both = private + fine
    assert allowed(ana) == fine
    both = private
    assert allowed(platform.client) == private


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"environment": {"image": "busybox"}}, "environment.image: cannot be used in a confined"),
        ({"slurm": {"account": "others"}}, 'slurm.account: "others" is not allowed on this target'),
    ],
    ids=["image", "account"],
)
def test_what_cannot_be_kept_apart_is_refused_to_a_tenant(platform, section, words):
    with refused("INVALID_ARGUMENT") as caught:
        platform.connect(token_of("ana")).create(job() | section)

    assert words in caught.value.details()


def test_a_node_that_cannot_confine_a_tenants_job_does_not_run_it(own_slurm, on_slurm, tmp_path):
    slurm = own_slurm()
    subprocess.run([*slurm.on("n1"), "mount", "--bind", "/bin/false", "/usr/bin/bwrap"], check=True)
    (tmp_path / "tokens").write_text(tokens_file({"ana": {"default": "submitter"}}))
    flags = ["--tokens-file", tmp_path / "tokens", "--slurm-constraint=large"]
    ana = on_slurm(slurm, *flags).connect(token_of("ana"))

    failed = ana.run(job("echo ran"), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["REJECTED"] and ana.logs(failed.id) == []
    assert "must confine users' jobs, and cannot on n1" in failed.status.message


@pytest.mark.parametrize("hidden", ["data directory", "working directory"])
def test_a_directory_that_the_nodes_lack_is_named(own_slurm, on_slurm, tmp_path, hidden):
    slurm = own_slurm()
    deployment = on_slurm(slurm)
    (tmp_path / "local/project").mkdir(parents=True)
    covered = deployment.data_dir if hidden == "data directory" else tmp_path / "local"
    subprocess.run([*slurm.on("n1"), "mount", "-t", "tmpfs", "tmpfs", covered], check=True)

    failed = deployment.client.run(
        job() | {"slurm": {"constraint": "large"}},
        launch_context={"working_directory": str(tmp_path / "local/project")},
        expect=pb.PHASE_FAILED,
    )

    assert reasons(failed) == ["REJECTED"]
    assert str(covered) in failed.status.message and "file system" in failed.status.message
