"""An upgrade of slipwayd from the last release, with finished, running and queued jobs.

It needs the released programs, so this file is not named as pytest's tests are, and runs only
through `tools/test upgrade`.
"""

import contextlib
import os
import subprocess
from pathlib import Path

import psutil
import pytest

from support import upgrade
from support.api import pb
from support.cli import until_file
from support.client import phases, refused
from support.deployment import Deployment
from support.history import assert_unbroken
from support.paths import BIN
from support.postgres import Postgres
from support.specs import FOREVER, job
from support.upgrade import answers, create, events_after, point, without_additions
from support.waiting import TIMEOUT, wait_until


def run(*argv):
    result = subprocess.run(argv, capture_output=True, text=True, timeout=TIMEOUT, check=False)
    assert result.returncode == 0, result


class Embedded:
    """The store of the data directory. Its methods take slipwayd's path and that directory."""

    def __init__(self, directory):
        self.flags = []
        self._backup = directory / "backup.gz"

    def back_up(self, slipwayd, data_dir):
        run(slipwayd, "--data-dir", data_dir, "--backup-to", self._backup)

    def restore(self, slipwayd, data_dir):
        run(slipwayd, "--data-dir", data_dir, "--restore-from", self._backup)

    def holds(self, data, data_dir):
        return any(data in path.read_bytes() for path in data_dir.glob("experiment/*.db*"))


class OnPostgres:
    """As Embedded. A dump is restored into a new database, which `flags` then names."""

    def __init__(self, postgres):
        self._postgres = postgres
        self._database = postgres.new_database()
        self._dump = None

    @property
    def flags(self):
        return ["--database", self._postgres.url(self._database)]

    def back_up(self, _slipwayd, _data_dir):
        self._dump = self._postgres.run("pg_dump", self._database)

    def restore(self, slipwayd, _data_dir):
        self._database = self._postgres.new_database()
        self._postgres.sql(self._dump, self._database)
        run(slipwayd.with_name("slipway-experiment"), *self.flags, "--mark-restored")

    def holds(self, data, _data_dir):
        return data.hex() in self._postgres.run("pg_dump", self._database)


class Site:
    """An installation in use. `before` is what the released server answered at its backup.

    The job "running" takes its namespace's only turn, and "queued" waits for it.
    """

    def __init__(self, deployment, store):
        self.deployment = deployment
        self.store = store
        self.directory = deployment.directory
        deployment.start_slipwayd(self._flags())
        self.server = deployment.servers["slipwayd"]
        self.client = client = deployment.client

        upgrade.make_history(client)
        self.cursor = client.list_page().sequence
        self.specs = {
            "trained": upgrade.trained_spec(),
            "running": job(self._running_command(), meta={"name": "running"}),
            "queued": upgrade.coded_spec(client, "queued"),
        }
        running = create(client, self.specs["running"])
        client.wait(running.id, pb.PHASE_RUNNING)
        client.wait_for_log(running.id, "before")
        queued = create(client, self.specs["queued"])
        client.wait_for(queued.id, lambda status: status.message)

        self.ids = {each.spec.meta.name: each.id for each in client.list()}
        self.before = answers(client)
        store.back_up(self.server.bin_dir / "slipwayd", deployment.data_dir)

    def stop(self):
        """The running job writes a line while no server is there."""
        assert self.server.stop() == 0
        (self.directory / "stopped").touch()
        wait_until((self.directory / "written").exists, "the running job to write")

    def start_new(self):
        self.server.bin_dir = BIN
        self.server.flags = self._flags()
        self.server.start()
        assert Path(psutil.Process(self.server.process.pid).exe()).samefile(BIN / "slipwayd")

    def upgrade(self):
        self.stop()
        self.start_new()

    def let_end(self):
        (self.directory / "end").touch()

    def finish(self):
        """Returns the running and the queued experiment, once both have succeeded."""
        self.let_end()
        return [
            self.client.wait(self.ids[name], pb.PHASE_SUCCEEDED) for name in ("running", "queued")
        ]

    @property
    def pid(self):
        """Of the running job, as the released server gave it."""
        return self.before["unfinished"]["running"]["status"]["attempts"][0]["replicas"][0]["pid"]

    def assert_ran_once_and_whole(self, running):
        [attempt] = running.status.attempts
        assert attempt.replicas[0].pid == self.pid
        assert self.client.logs(running.id) == [
            point(1, 3),
            f"before {self.pid}",
            point(2, 2),
            point(3, 1),
            f"after {self.pid}",
        ]
        [loss] = self.client.metrics(running.id).series
        assert (loss.steps, loss.values) == ([1, 2, 3], [3, 2, 1])

    def _flags(self):
        return ["--max-running", "1", *self.store.flags]

    def _running_command(self):
        return "\n".join(
            [
                f"cd '{self.directory}'",
                f"echo '{point(1, 3)}'; echo before $$",
                until_file("stopped"),
                f"echo '{point(2, 2)}'; touch written",
                until_file("end"),
                f"echo '{point(3, 1)}'; echo after $$",
            ]
        )


@pytest.fixture(scope="module")
def released():
    """The directory of the released programs."""
    assert "SLIPWAY_RELEASED_BIN" in os.environ, "run `tools/test upgrade`"
    directory = Path(os.environ["SLIPWAY_RELEASED_BIN"]).resolve()
    assert (directory / "slipwayd").read_bytes() != (BIN / "slipwayd").read_bytes(), "one build"
    return directory


@pytest.fixture(scope="module")
def postgres():
    with contextlib.closing(Postgres()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def site(request, released, tmp_path, show_logs_of):
    if request.param == "sqlite":
        store = Embedded(tmp_path)
    else:
        store = OnPostgres(request.getfixturevalue("postgres"))
    with contextlib.closing(Deployment(tmp_path, bin_dir=released)) as deployment:
        show_logs_of(deployment)
        yield Site(deployment, store)


def test_the_new_server_answers_as_the_old_one_did(site):
    site.upgrade()

    assert answers(site.client) == site.before
    assert site.client.waits(site.ids["queued"], "MAX_RUNNING").position == 1
    site.finish()
    assert answers(site.client)["finished"].items() > site.before["finished"].items()


def test_old_templates_environments_and_snapshots_serve_new_jobs(site):
    site.upgrade()
    site.finish()

    upgrade.assert_history_is_usable(site.client, site.ids)


def test_the_running_job_is_adopted_and_the_queued_one_starts_after_it(site):
    site.upgrade()
    site.client.wait_for_log(site.ids["running"], point(2, 2))

    running, queued = site.finish()

    site.assert_ran_once_and_whole(running)
    [attempt] = queued.status.attempts
    assert attempt.start_time.ToNanoseconds() >= running.status.end_time.ToNanoseconds()
    assert site.client.logs(queued.id) == upgrade.QUEUED_LOG


def test_a_job_that_ends_between_the_servers_keeps_its_result(site):
    site.stop()
    site.let_end()
    site.deployment.wait_for_no_job_processes()
    site.start_new()

    running, _ = site.finish()

    site.assert_ran_once_and_whole(running)


def test_the_new_server_can_cancel_the_job_that_it_adopted(site):
    process = psutil.Process(site.pid)
    site.upgrade()

    site.client.cancel(site.ids["running"])

    site.client.wait(site.ids["running"], pb.PHASE_CANCELLED)
    assert not process.is_running()


def test_a_watch_resumes_from_its_old_cursor_with_no_gap(site):
    old_events = events_after(site.client, site.cursor)
    site.upgrade()
    watch = site.client.watch(after_sequence=site.cursor)

    _, queued = site.finish()

    events = watch.until(lambda event: event.sequence >= queued.status.sequence)
    assert events[: len(old_events)] == old_events
    sequences = [event.sequence for event in events]
    assert sequences == list(range(site.cursor + 1, queued.status.sequence + 1))
    for name in ("running", "queued"):
        own = [event for event in events if event.name == name]
        assert_unbroken(own)
        assert phases(own) == ["PENDING", "RUNNING", "SUCCEEDED"]


def test_a_repeated_request_starts_nothing(site):
    site.upgrade()

    repeated = {name: create(site.client, spec).id for name, spec in site.specs.items()}

    assert repeated == {name: site.ids[name] for name in site.specs}
    site.finish()
    assert {each.id for each in site.client.list()} == set(site.ids.values())
    assert [len(site.client.get(each).status.attempts) for each in repeated.values()] == [1, 1, 1]


def test_the_old_backup_restores_with_the_new_programs(site):
    site.upgrade()
    later = site.client.run(job(meta={"namespace": "other"}))
    site.stop()

    site.store.restore(BIN / "slipwayd", site.deployment.data_dir)
    site.start_new()

    assert answers(site.client) == site.before
    with refused("NOT_FOUND"):
        site.client.get(later.id)
    with refused("OUT_OF_RANGE"):
        site.client.watch(after_sequence=site.cursor)
    running, queued = site.finish()
    site.assert_ran_once_and_whole(running)
    assert site.client.logs(queued.id) == upgrade.QUEUED_LOG


def test_the_old_cli_works_with_the_new_server(site, released, cli):
    cli.bin_dir = released
    cli.use(site.deployment)

    def look():
        listed = [without_additions(each) for each in cli.json("list")["experiments"]]
        return listed, cli.json("get", "failed"), cli.json("logs", "failed", "--attempt", "2")

    before = look()
    site.upgrade()

    assert look() == before
    site.finish()
    done = cli.submit(job("echo hello", meta={"name": "done"}))
    cli("wait", done)
    assert cli("logs", done).stdout == "[worker-0] hello\n"
    assert "Succeeded" in cli("get", done).stdout
    lasting = cli.submit(job(FOREVER, meta={"name": "lasting"}))
    site.client.wait_for_log(lasting, "started")
    cli("cancel", lasting)
    cli("wait", lasting, code=1)
    assert cli.phase(lasting) == "PHASE_CANCELLED"
    listed = {each["id"] for each in cli.json("list")["experiments"]}
    assert listed == {done, lasting, *site.ids.values()}


def test_an_environment_that_the_release_stored_is_encrypted_and_still_serves(site):
    context = pb.LaunchContext(environment=[b"PATH=/usr/bin:/bin", b"MINE=hunter2"])
    spec = job('echo "${#MINE}"', meta={"namespace": "other"})
    done = site.client.run(spec, launch_context=context)
    assert site.store.holds(b"hunter2", site.deployment.data_dir)

    site.upgrade()

    site.server.stop()
    assert not site.store.holds(b"hunter2", site.deployment.data_dir)
    site.server.start()
    clone = site.client.wait(site.client.clone(done.id).id, pb.PHASE_SUCCEEDED)
    assert site.client.logs(clone.id) == ["7"]
