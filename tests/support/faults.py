"""The faults of the campaign. Each is mended before the next begins."""

import collections
import contextlib
import time

from support import disks
from support.job_faults import JobFaults
from support.replicated import paused
from support.waiting import TIMEOUT, wait_until

# What a new leader logs once a submitter has taken its epoch, and told it all that it runs.
_IN_CHARGE = "submitter connected"
_NO_SPACE = "No space left on device"


@contextlib.contextmanager
def _killed(server):
    server.kill()
    yield
    server.start()


class Faults:
    """`takeovers` maps a fault of the leader to the seconds that each took to overcome."""

    def __init__(self, deployment, users, chance, longest_outage, calm):
        self.of_jobs = JobFaults(deployment, users, self._outage)
        self._calm = calm
        self.counts = collections.Counter()
        self.takeovers = collections.defaultdict(list)
        self._deployment = deployment
        self._postgres = deployment.postgres
        self._chance = chance
        self._longest_outage = longest_outage

    def run_round(self):
        """Every fault once, in a random order."""
        proxies = self._deployment.proxies
        of_the_leader = {
            "leader killed": _killed,
            "leader paused": paused,
            "leader cut off from PostgreSQL": lambda leader: proxies[leader].silence(),
        }
        others = {
            "any server killed": lambda: self._hit_any(_killed),
            "any server paused": lambda: self._hit_any(paused),
            **self.of_jobs.by_name(),
        }
        if self._postgres:
            others |= {
                "connections to PostgreSQL cut": self._cut_connections,
                "PostgreSQL restarted": lambda: self._restart_postgres(crash=False),
                "PostgreSQL crashed": lambda: self._restart_postgres(crash=True),
                "PostgreSQL's disk full": self._fill_disk,
            }
        else:
            of_the_leader = {}
            others |= {
                "experiment service killed": self._kill_the_only_leader,
                "SQLite's disk full": self._fill_sqlites_disk,
            }
        names = [*of_the_leader, *others]
        for name in self._chance.sample(names, len(names)):
            self._deployment.leader()
            time.sleep(self._calm * self._chance.uniform(0.4, 1.6))
            if name in others:
                others[name]()
            else:
                self.takeovers[name].append(self._depose(of_the_leader[name]))
            self.counts[name] += 1

    def _outage(self):
        time.sleep(self._chance.uniform(0, self._longest_outage))

    def _depose(self, fault):
        leader = self._deployment.leader()
        with contextlib.ExitStack() as stack:
            logs = [
                stack.enter_context(open(s.log_path)) for s in self._deployment.peers_of(leader)
            ]
            for log in logs:
                log.read()
            start = time.monotonic()
            stack.enter_context(fault(leader))
            while not any(_IN_CHARGE in log.read() for log in logs):
                assert time.monotonic() < start + TIMEOUT, "no replica took over"
                time.sleep(0.005)
            seconds = time.monotonic() - start
            time.sleep(self._chance.uniform(0, 0.5))
        return seconds

    def _hit_any(self, fault):
        """One replica each of two services at once."""
        with contextlib.ExitStack() as stack:
            for servers in self._chance.sample(list(self._deployment.replicas.values()), 2):
                stack.enter_context(fault(self._chance.choice(servers)))
            self._outage()

    def _cut_connections(self):
        for _ in range(5):
            self._chance.choice(list(self._deployment.proxies.values())).cut()
            time.sleep(self._chance.uniform(0, 0.2))

    def _restart_postgres(self, crash):
        self._postgres.stop(crash)
        self._outage()
        self._postgres.start()

    def _fill_disk(self):
        before = len(self._postgres.log())
        with self._postgres.full_disk():
            wait_until(lambda: _NO_SPACE in self._postgres.log()[before:], "a write to fail")
            self._outage()

    def _kill_the_only_leader(self):
        with _killed(self._deployment.leader()):
            self._outage()

    def _fill_sqlites_disk(self):
        with disks.filled(self._deployment.store_disk):
            self._outage()
            self._deployment.leader().restart()
