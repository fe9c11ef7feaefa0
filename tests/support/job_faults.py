"""The campaign's faults of a submitter and its surroundings. Most bring the jobs that they hurt."""

import contextlib
import random
import time

from support import disks
from support.archives import archive
from support.client import refused
from support.rest import Rest
from support.waiting import wait_until


class JobFaults:
    """`excuses` is as in History."""

    def __init__(self, site, users, outage):
        self.excuses = []
        self._site = site
        self._users = users
        self._outage = outage
        self._submitter = site.servers["submitter"]

    def by_name(self):
        return {
            "submitter killed after a launch": self._kill_after_launch,
            "ledger lost": self._lose_ledger,
            "power cut": self._cut_power,
            "submitter's disk full": self._fill_disk,
            "servers and jobs asleep": self._sleep,
            "mount hangs": self._hang_mount,
            "slow link to a target": self._slow_link,
            "target removed": self._remove_target,
            "stray service on an empty store": self._start_stray,
            "clients that do not read": self._leave_logs_unread,
        }

    @contextlib.contextmanager
    def _excusing(self, *reasons):
        began = time.time_ns()
        yield
        self._users.finish(self._users.submit("lone"))
        self.excuses.append((began, time.time_ns(), reasons))

    def _code(self, size=0):
        noise = random.randbytes(size + 8).hex()
        return {"snapshot": self._users.upload(archive({"noise": noise}))}

    def _fill_gpus(self, **sections):
        """Returns as the second holder starts, with others queued behind it."""
        with open(self._site.directory / "starts") as starts:
            starts.seek(0, 2)
            first, second, *_ = (self._users.submit("gpu holder", **sections) for _ in range(3))
            seen = []

            def both_started():
                seen.append(starts.read())
                return all(each in "".join(seen) for each in (first, second))

            wait_until(both_started, "both GPUs to be held")

    def _kill_after_launch(self):
        self._fill_gpus(code=self._code())
        self._submitter.restart()

    def _lose_ledger(self):
        self._fill_gpus()
        with self._excusing("LOST", "PREEMPTED"):
            self._submitter.kill()
            self._site.lose_ledger()
            self._submitter.start()

    def _cut_power(self):
        self._fill_gpus()
        with self._excusing("LOST", "PREEMPTED"):
            self._site.cut_power()
            self._submitter.start()

    def _fill_disk(self):
        flood = self._users.submit("flood")
        # A launch that is under way at that moment fails, and is retried free of charge.
        with self._excusing("PREEMPTED"), disks.filled(self._site.data_dir):
            self._outage()
        self._users.finish(flood)
        self._remove_log(flood)

    def _sleep(self):
        chatty = self._users.submit("chatty")
        wait_until(lambda: self._users.has_started(chatty), "the job to start")
        with self._site.asleep():
            time.sleep(5.5)

    def _hang_mount(self):
        with disks.hung(self._site.storage):
            waiting = self._users.submit("quick", storage={})
            self._users.finish(self._users.submit("lone"))
        self._users.finish(waiting)

    def _slow_link(self):
        running = self._users.submit("cancelled", target="spare")
        wait_until(lambda: self._users.has_started(running), "the job to start")
        self._site.link.bytes_a_second = 50_000
        heavy = self._users.submit("lone", target="spare", code=self._code(1 << 20))
        self._users.cancel(running)
        self._users.finish(running)
        assert not self._users.has_started(heavy), "the stop waited for the archive"
        self._site.link.bytes_a_second = None
        self._users.finish(heavy)

    def _remove_target(self):
        running = self._users.submit("cancelled", target="spare")
        wait_until(lambda: self._users.has_started(running), "the job to start")
        servers = self._site.replicas["experiment"]
        flags = [server.flags for server in servers]
        for server in servers:
            at = server.flags.index(f"spare={self._site.link.address}")
            server.flags = server.flags[: at - 1] + server.flags[at + 1 :]
            server.restart()
        self._users.cancel(running)
        self._users.finish(running)
        for server, before in zip(servers, flags, strict=True):
            server.flags = before
            server.restart()
        runs = self._site.directory / "spare/submitter/backend/runs"
        wait_until(lambda: not (runs / f"{running}.1").exists(), "the job to be collected")

    def _start_stray(self):
        site = self._site
        flags = ["--token-file", site.data_dir / "token", "--validator", site.address("validator")]
        flags += ["--target", f"default={site.address('submitter')}"]
        stray = site.start_server(
            "stray", flags, data_dir=site.directory / "stray", program="slipway-experiment"
        )
        with refused("FAILED_PRECONDITION"):
            site.client_of(stray).create(
                "meta: {name: a, framework: Generic, cmd: x}\nspec: {Worker: {}}"
            )
        site.servers.pop("stray").kill()

    def _leave_logs_unread(self):
        flood = self._users.submit("flood")
        self._users.finish(flood)
        rest = Rest(self._site.replicas["gateway"][0].addresses["http"], self._site.token)
        with contextlib.ExitStack() as stack:
            for _ in range(30):
                stack.enter_context(rest.raw(rest.head_of(f"GET /v1/experiments/{flood}/logs")))
            self._users.finish(self._users.submit("lone"))
            self._outage()
        self._remove_log(flood)

    def _remove_log(self, experiment_id):
        """A delete would take the experiment from the checker."""
        for path in self._site.data_dir.glob(f"submitter/logs/{experiment_id}/**/*.log"):
            path.unlink()
