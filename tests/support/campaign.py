"""Users and subscribers who keep a replicated deployment busy while faults strike it."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from support.campaign_users import Users
from support.checker import History
from support.client import TERMINAL
from support.faults import Faults

USERS = 8
SUBSCRIBERS = 3
# Of the jobs that are not "lone".
_MIXED = ["quick", "slow", "flaky", "cancelled", "gpu"]


class Campaign:
    """The seed fixes the jobs, and the faults and their lengths, but not the scheduling.

    Faults come `calm` seconds apart. With `hurry` the users never pause, and most jobs are of the
    cheapest kind, so that a large number can be reached.
    """

    def __init__(self, site, seed, longest_outage, calm=0.5, hurry=False):
        self.users = Users(site)
        self.faults = Faults(site, self.users, random.Random(seed), longest_outage, calm)
        self._site = site
        self._seed = seed
        self._hurry = hurry
        self._stopping = threading.Event()

    def run(self, rounds, experiments):
        """Goes on until it has had so many of both. Returns the History."""
        site, users = self._site, self.users
        for name in ("starts", "clashes"):
            (site.directory / name).touch()
        watchers = [site.client_of(each) for each in site.replicas["watcher"]]
        with ThreadPoolExecutor(USERS + SUBSCRIBERS) as pool:
            subscribers = [pool.submit(self._subscribe, watchers, n) for n in range(SUBSCRIBERS)]
            working = [pool.submit(self._use, user, experiments) for user in range(USERS)]
            try:
                while rounds > 0 or len(users.acknowledged) < experiments:
                    self.faults.run_round()
                    rounds -= 1
                    for worker in [*working, *subscribers]:
                        assert not worker.done(), worker.result()
                self._stopping.set()
                for user in working:
                    user.result()
                for experiment_id in list(users.acknowledged):
                    users.finish(experiment_id)
                users.submit("quick", name="last")
                seen = [subscriber.result(timeout=120) for subscriber in subscribers]
            finally:
                users.abandoned = True
                for watcher in watchers:
                    watcher.close()
        starts, clashes = (
            (site.directory / name).read_text().splitlines() for name in ("starts", "clashes")
        )
        stored = site.client.list(page_size=1000)
        return History(
            users.acknowledged, stored, seen, starts, clashes, self.faults.of_jobs.excuses
        )

    def _use(self, user, enough):
        jobs = random.Random(f"{self._seed}/jobs/{user}")
        while True:
            hurries = self._hurry and len(self.users.acknowledged) < enough
            kind = "lone" if hurries and jobs.random() < 0.95 else jobs.choice(_MIXED)
            experiment_id = self.users.submit(kind)
            if kind == "cancelled":
                time.sleep(0.1)
                self.users.cancel(experiment_id)
            # Only so long, so that users go on submitting while the leader is away.
            self.users.ended[experiment_id].wait(0.5)
            if self._stopping.wait(0 if hurries else jobs.uniform(0, 0.5)):
                return

    def _subscribe(self, watchers, number):
        """Resumes at the next watcher whenever its stream breaks."""
        events = []
        for watcher in itertools.islice(itertools.cycle(watchers), number, None):
            assert not self.users.abandoned
            cursor = events[-1].sequence if events else 0
            try:
                for event in watcher.watch(after_sequence=cursor, timeout=3600):
                    events.append(event)
                    if event.phase in TERMINAL:
                        self.users.ended[event.experiment_id].set()
                        if event.name == "last":
                            return events
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                time.sleep(0.1)
