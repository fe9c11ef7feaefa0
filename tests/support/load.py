"""Users who keep a deployment busy while its servers are killed."""

import itertools
import random
import threading

from support.checker import KINDS, witnessed_job
from support.client import TERMINAL, insist
from support.waiting import TIMEOUT


class Load:
    """Users who each run one job after another, and a subscriber, until `stopping` is set."""

    def __init__(self, client, directory, seed, patience=TIMEOUT):
        self.patience = patience
        self.client = client
        self.directory = directory
        self.seed = seed
        self.stopping = threading.Event()
        self.acknowledged = {}
        self.events = []

    def use(self, user):
        chance = random.Random(f"{self.seed}/{user}")
        for number in itertools.count():
            self.run(chance.choice(list(KINDS)), f"{user}/{number}")
            if self.stopping.is_set():
                return

    def subscribe(self):
        """Reads on from the last event seen, to the one that is tagged as the last."""
        cursor = self.events[-1].sequence if self.events else 0
        for event in self.client.watch(after_sequence=cursor, timeout=600):
            self.events.append(event)
            if "last" in event.tags and event.phase in TERMINAL:
                return

    def run(self, kind, request_id, **meta):
        client = self.client
        spec = witnessed_job(kind, **meta)
        context = {"working_directory": str(self.directory)}
        created = insist(lambda: client.create(spec, request_id=request_id, launch_context=context))
        self.acknowledged[created.id] = kind
        if kind == "cancelled":
            insist(lambda: client.cancel(created.id))
        insist(lambda: client.wait(created.id, timeout=self.patience))
