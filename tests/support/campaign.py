"""Users and subscribers who keep a replicated deployment busy while faults strike it."""

import collections
import contextlib
import http.client
import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from support.checker import KINDS, History, witnessed_job
from support.client import TERMINAL
from support.faults import Faults
from support.rest import Rest
from support.waiting import wait_until

USERS = 8
SUBSCRIBERS = 3
# RESOURCE_EXHAUSTED, UNAVAILABLE and DEADLINE_EXCEEDED. Any other error fails the campaign.
_WORTH_REPEATING = {429, 503, 504}


class Campaign:
    """The seed fixes the jobs, and the faults and their lengths, but not the scheduling."""

    def __init__(self, deployment, seed, longest_outage):
        self.faults = Faults(deployment, random.Random(seed), longest_outage)
        self.repeated_calls = 0
        self._deployment = deployment
        self._seed = seed
        self._acknowledged = {}
        self._ended = collections.defaultdict(threading.Event)
        self._stopping = threading.Event()
        self._abandoned = False

    def run(self, rounds, experiments):
        """Goes on until it has had so many of both. Returns the History."""
        deployment = self._deployment
        watchers = [deployment.client_of(each) for each in deployment.replicas["watcher"]]
        with ThreadPoolExecutor(USERS + SUBSCRIBERS) as pool:
            subscribers = [pool.submit(self._subscribe, watchers, n) for n in range(SUBSCRIBERS)]
            users = [pool.submit(self._use, user) for user in range(USERS)]
            try:
                while rounds > 0 or len(self._acknowledged) < experiments:
                    self.faults.run_round()
                    rounds -= 1
                    for worker in [*users, *subscribers]:
                        assert not worker.done(), worker.result()
                self._stopping.set()
                for user in users:
                    user.result()
                self._wait_for_ends()
                self._run_job(random.Random(self._seed), "quick", "last")
                seen = [subscriber.result(timeout=120) for subscriber in subscribers]
            finally:
                self._abandoned = True
                for watcher in watchers:
                    watcher.close()
        starts = (deployment.directory / "starts").read_text().splitlines()
        return History(self._acknowledged, deployment.client.list(page_size=1000), seen, starts)

    def _use(self, user):
        jobs = random.Random(f"{self._seed}/jobs/{user}")
        routes = random.Random(f"{self._seed}/routes/{user}")
        for number in itertools.count():
            self._run_job(routes, jobs.choice(list(KINDS)), f"{user}-{number}")
            if self._stopping.wait(jobs.uniform(0, 0.5)):
                return

    def _run_job(self, routes, kind, name):
        request = {
            "spec": witnessed_job(kind, name=name),
            "requestId": name,
            "launchContext": {"workingDirectory": str(self._deployment.directory)},
        }
        experiment_id = self._post(routes, "/v1/experiments", request)["id"]
        self._acknowledged[experiment_id] = kind
        if kind == "cancelled":
            time.sleep(0.1)
            self._post(routes, f"/v1/experiments/{experiment_id}:cancel", {})
        # Only so long, so that users go on submitting while the leader is away.
        self._ended[experiment_id].wait(0.5)

    def _wait_for_ends(self):
        def unfinished():
            return [each for each in list(self._acknowledged) if not self._ended[each].is_set()]

        wait_until(lambda: not unfinished(), lambda: f"{unfinished()} to end")

    def _post(self, routes, path, body):
        """Tries one gateway after another until it is answered."""

        def attempt():
            assert not self._abandoned
            gateway = routes.choice(self._deployment.replicas["gateway"])
            rest = Rest(gateway.addresses["http"], self._deployment.token)
            with contextlib.suppress(OSError, http.client.HTTPException):
                answer = rest.send("POST", path, body)
                if answer.status not in _WORTH_REPEATING:
                    assert answer.status == 200, answer.body
                    return answer.json
            self.repeated_calls += 1
            return None

        return wait_until(attempt, f"an answer to {path}")

    def _subscribe(self, watchers, number):
        """Resumes at the next watcher whenever its stream breaks."""
        events = []
        for watcher in itertools.islice(itertools.cycle(watchers), number, None):
            assert not self._abandoned
            cursor = events[-1].sequence if events else 0
            try:
                for event in watcher.watch(after_sequence=cursor, timeout=3600):
                    events.append(event)
                    if event.phase in TERMINAL:
                        self._ended[event.experiment_id].set()
                        if event.name == "last":
                            return events
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                time.sleep(0.1)
