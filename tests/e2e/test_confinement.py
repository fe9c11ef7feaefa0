"""What a user's job on the local backend can and cannot reach."""

import json
import os
import shutil

import pytest

from support.api import pb
from support.archives import archive
from support.client import refused
from support.history import reasons
from support.identity import token_of, tokens_file
from support.ordinary_user import OrdinaryUser
from support.paths import BIN
from support.specs import FOREVER, job
from support.waiting import wait_until

USERS = {
    "ana": {"default": "submitter"},
    "ben": {"default": "submitter"},
    "boss": {"default": "admin"},
}


class Lab:
    """One machine that three users share. `shared` holds the tokens file, and jobs may read it."""

    def __init__(self, deploy, directory, *flags, **options):
        self.storage, self.shared = directory / "storage", directory / "shared"
        for path in (self.storage / "data", self.shared):
            path.mkdir(parents=True)
        (self.storage / "data/set").write_text("rows\n")
        (self.shared / "tool").write_text("public\n")
        self.tokens = self.shared / "tokens"
        self.tokens.write_text(tokens_file(USERS))
        settings = ["--tokens-file", self.tokens, "--storage-root", self.storage]
        self.deployment = deploy(*settings, "--confined-read-only", self.shared, *flags, **options)
        self.root = self.deployment.client
        self.ana, self.ben, self.boss = (self.deployment.connect(token_of(user)) for user in USERS)


@pytest.fixture
def lab(deploy, tmp_path):
    return Lab(deploy, tmp_path)


def allowed(client, commands, **sections):
    """Those of the commands that succeed in one job."""
    script = "".join(
        f"if ({each}) >/dev/null 2>&1; then echo {n}; fi\n" for n, each in enumerate(commands)
    )
    done = client.run(job(script) | sections)
    return [commands[int(line)] for line in client.logs(done.id)]


def test_a_job_cannot_reach_the_server_or_another_users_job(lab):
    secret = "echo mine | tee $SLIPWAY_WORK_DIR/secret /tmp/bens /dev/shm/bens; sleep 3600"
    other = lab.ben.create(job(secret) | {"storage": {}})
    lab.ben.wait_for_log(other.id, "mine")

    # The replica's own pid may be that of `tee`, which ends.
    def sleepers():
        processes = lab.deployment.job_processes()
        return [each.pid for each in processes if each.info["cmdline"] == ["sleep", "3600"]]

    [pid] = wait_until(sleepers, "the other job to sleep")
    data, server = lab.deployment.data_dir, lab.deployment.server("slipwayd").process.pid
    files = [
        f"cat {data}/token",
        f"cat {data}/experiment/experiments.db",
        f"cat {lab.tokens}",
        f"ls {data}/submitter/logs/{other.id}",
        f"cat {lab.storage}/users/ben/work/secret",
    ]
    processes = [
        *(f"kill -0 {each}" for each in (server, pid)),
        *(f"cat /proc/{each}/environ" for each in (server, pid)),
        f"prlimit --pid {server}",
        "grep -q 'tee [$]SLIPWAY_WORK' /proc/[0-9]*/cmdline",
    ]
    fine = [f"cat {lab.shared}/tool", "python3 -c 'import ssl'", "touch $HOME/a $SLIPWAY_JOB_DIR/a"]
    never = ["cat /tmp/bens", "cat /dev/shm/bens", "cat /etc/shadow"]
    never += [f"touch {lab.shared}/new", "touch /new", "touch /usr/new"]

    assert allowed(lab.ana, [*files, *processes, *fine, *never], storage={}) == fine
    # The same commands do succeed for the server's owner.
    assert allowed(lab.root, [*files, *processes]) == [*files, *processes]


def test_read_only_directories_are_read_only(lab):
    commands = [
        "cat $SLIPWAY_DATA_DIR/set",
        "touch $SLIPWAY_JOB_DIR/new",
        "touch $SLIPWAY_WORK_DIR/new",
        "echo more >> $SLIPWAY_DATA_DIR/set",
        "chmod 0 $SLIPWAY_DATA_DIR/set",
        "unshare -rm sh -c 'mount -o remount,bind,rw $SLIPWAY_DATA_DIR; rm $SLIPWAY_DATA_DIR/set'",
    ]

    assert allowed(lab.ana, commands, storage={}) == commands[:3]
    assert allowed(lab.ana, commands, storage={"work": {"readOnly": True}}) == commands[:2]


def test_a_secret_that_is_replaced_while_a_job_runs_stays_hidden(lab):
    look = f"echo up; until [ -e $SLIPWAY_JOB_DIR/go ]; do sleep 0.05; done; ! cat {lab.tokens}"
    created = lab.ana.create(job(look, backoffLimit=0))
    lab.ana.wait_for_log(created.id, "up")

    shutil.copy(lab.tokens, lab.shared / "next")
    (lab.shared / "next").replace(lab.tokens)
    (lab.deployment.data_dir / f"submitter/backend/work/{created.id}/go").touch()

    lab.ana.wait(created.id, pb.PHASE_SUCCEEDED)


def test_a_job_cannot_have_the_server_unpack_code_through_its_links(lab, tmp_path):
    (tmp_path / "outside").mkdir()
    plant = f"rm -rf .slipway; ln -s {tmp_path}/outside .slipway; exit 1"
    code = {"snapshot": lab.ana.upload(archive({"a": ""})).id}

    failed = lab.ana.run(job(plant, backoffLimit=1) | {"code": code}, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["EXIT_CODE", "CODE_UNAVAILABLE"]
    assert list((tmp_path / "outside").iterdir()) == []


def test_the_variables_of_a_job_do_not_act_before_it_is_confined(lab, tmp_path):
    variables = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(lab.shared / "trace")}

    lab.ana.run(job(meta={"envVars": variables}))

    assert list(lab.shared.glob("trace*")) == []


def test_a_job_of_the_owner_is_confined_once_another_has_had_a_say_in_it(lab):
    read = f"cat {lab.deployment.data_dir}/token"
    owners = lab.root.wait(lab.root.create(job(FOREVER)).id, pb.PHASE_RUNNING)
    anas = lab.ana.run(job(read, backoffLimit=0), expect=pb.PHASE_FAILED)

    lab.boss.update(owners.id, job(read, backoffLimit=0))

    lab.root.wait(owners.id, pb.PHASE_FAILED)
    lab.root.wait(lab.root.clone(anas.id).id, pb.PHASE_FAILED)


def test_a_confined_job_ends_stops_and_meets_its_peers_as_any_other(lab, repository, git):
    repository.commit("1")
    ana = lab.ana
    missing = job(backoffLimit=0, meta={"cmd": "", "command": ["no-such-program"]})
    assert ana.run(missing, expect=pb.PHASE_FAILED).status.attempts[0].cause.exit_code == 127
    left = ana.run(job("sleep 3600 & echo one > >(sleep 0.2; cat)"))
    assert ("sleep" in left.status.message, "bwrap" in left.status.message) == (True, False)
    assert ana.logs(left.id) == ["one"]
    meet = "cd /dev/shm; touch $SLIPWAY_INDEX; until [ -e 0 -a -e 1 ]; do sleep 0.05; done"
    assert ana.run(job(meet, roles={"Worker": 2})).status.message == ""
    assert ana.run(job("ls $CODE_PATH/current/.git") | {"code": {"git": git}}).status.code_commit

    saves = "import signal, time; signal.signal(15, lambda *_: exit(print('saved')))"
    saves += "; print('up'); time.sleep(3600)"
    running = ana.create(job(f'python3 -c "{saves}"; echo never'))
    ana.wait_for_log(running.id, "up")
    lab.deployment.server("slipwayd").restart()
    ana.cancel(running.id)

    ana.wait(running.id, pb.PHASE_CANCELLED)
    assert ana.logs(running.id) == ["up", "saved"]
    scratch = lab.deployment.data_dir / "submitter/backend/tmp"
    wait_until(lambda: not list(scratch.iterdir()), "the temporary files to go")
    assert not [name for name in os.listdir("/dev/shm") if running.id in name]


def test_a_job_that_is_cancelled_while_its_sandbox_is_built_does_not_run_on(deploy, tmp_path):
    ana = Lab(deploy, tmp_path, "--stop-grace", "10m").ana

    for _ in range(10):
        created = ana.create(job(FOREVER, roles={"Worker": 4}))
        ana.wait(created.id, pb.PHASE_RUNNING)
        ana.wait(ana.cancel(created.id).id, pb.PHASE_CANCELLED)


def test_a_directory_out_of_reach_is_refused_whether_or_not_it_exists(lab):
    for directory in (lab.deployment.data_dir, lab.shared / "../absent"):
        with refused("INVALID_ARGUMENT") as caught:
            lab.ana.create(job(), launch_context={"working_directory": str(directory)})
        assert "out of a confined job's reach" in caught.value.details()

    lab.ana.run(job("cat tool"), launch_context={"working_directory": str(lab.shared)})


def test_without_confinement_users_jobs_are_refused_until_they_are_trusted(deploy, tmp_path):
    broken = tmp_path / "bin/bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace'; exit 1\n")
    broken.chmod(0o755)
    lab = Lab(deploy, tmp_path, env={"PATH": f"{broken.parent}:{os.environ['PATH']}"})

    with refused("INVALID_ARGUMENT") as caught:
        lab.ana.create(job())

    assert "No permissions" in caught.value.details() and "--trust-users" in caught.value.details()
    lab.root.run(job())
    server = lab.deployment.server("slipwayd")
    server.flags.append("--trust-users")
    server.restart()
    lab.ana.run(job(f"cat {lab.tokens}"))


def test_it_needs_no_root():
    user = OrdinaryUser()
    for program in ("slipway", "slipwayd", "slipway-supervisor"):
        shutil.copy(BIN / program, user.home)
    data = user.home / ".local/share/slipway"
    data.mkdir(parents=True)
    (data / "tokens").write_text(tokens_file(USERS))
    (data / "slipwayd.yaml").write_text(f"tokensFile: {data}/tokens")
    spec = job(f"! cat {data}/token && ! ls {user.home}/job.yaml")
    (user.home / "job.yaml").write_text(json.dumps(spec))
    user.own(user.home)
    try:
        user.run("./slipway", "list")
        address = json.loads((data / "slipwayd.json").read_text())["grpc"]
        as_ana = ["--server", address, "--token", token_of("ana")]
        said = user.run("./slipway", "run", "job.yaml", *as_ana)
        assert "so the job starts in a directory of its own" in said and "Succeeded" in said
    finally:
        user.run("./slipway", "server", "stop")
        user.close()


def test_a_secret_that_the_local_backend_cannot_give_is_refused(client):
    spec = job('[ "$KEY" = mine ]') | {
        "kubernetes": {"secretEnvVars": {"KEY": {"name": "a", "key": "b"}}}
    }

    with refused("INVALID_ARGUMENT") as caught:
        client.create(spec)

    assert (
        "kubernetes.secretEnvVars.KEY: the local backend has no Secrets" in caught.value.details()
    )
    client.run(spec, launch_context={"environment": [b"KEY=mine"]})


def test_each_event_names_who_made_the_change(lab):
    created = lab.ana.wait(lab.ana.create(job(FOREVER)).id, pb.PHASE_RUNNING)
    lab.boss.cancel(created.id)
    lab.deployment.server("slipwayd").restart()

    actors = [event.actor for event in lab.ana.events(created.id)]

    assert [actor for actor in actors if actor] == ["ana", "boss"]
    assert (actors[0], actors[-1]) == ("ana", "")


def test_a_command_in_a_job_is_confined_as_the_job_is_and_audited(lab):
    running = lab.ana.create(job(f"echo mine > /tmp/note; {FOREVER}"))
    lab.ana.wait_for_log(running.id, "started")
    lab.ana.wait(running.id, pb.PHASE_RUNNING)
    server = lab.deployment.server("slipwayd")
    forbidden = [
        f"cat {lab.deployment.data_dir}/token",
        f"cat {lab.tokens}",
        f"touch {lab.shared}/new",
        f"kill -0 {server.process.pid}",
    ]

    for user in (lab.ana, lab.boss):
        assert user.exec(running.id, "cat", f"{lab.shared}/tool", "/tmp/note") == (
            0,
            b"public\nmine\n",
            b"",
        )
        assert [each for each in forbidden if user.exec(running.id, "sh", "-c", each)[0] == 0] == []
    with refused("PERMISSION_DENIED"):
        lab.ben.exec(running.id, "true")

    audited = [line for line in server.log().splitlines() if "StartExec" in line]
    assert [json.loads(line)["user"] for line in audited] == ["ana"] * 5 + ["boss"] * 5
    assert "/tmp/note" in audited[0]


def test_a_namespaces_admin_cannot_reach_a_users_files_or_the_host_through_their_job(lab):
    for owner, spec in ((lab.ana, job(FOREVER) | {"storage": {}}), (lab.root, job(FOREVER))):
        running = owner.wait(owner.create(spec).id, pb.PHASE_RUNNING)

        with refused("PERMISSION_DENIED"):
            lab.boss.exec(running.id, "true")
        assert owner.exec(running.id, "true") == (0, b"", b"")
