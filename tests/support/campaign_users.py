"""What the campaign's users do, by REST, and what they have been told."""

import base64
import collections
import contextlib
import http.client
import itertools
import random
import threading

from support.checker import witnessed_job
from support.rest import Rest
from support.waiting import TIMEOUT, wait_until

# RESOURCE_EXHAUSTED, UNAVAILABLE and DEADLINE_EXCEEDED. Any other error fails the campaign.
_WORTH_REPEATING = {429, 503, 504}


class Users:
    """Thread-safe. `acknowledged` is as in History, and a subscriber sets the events of `ended`."""

    def __init__(self, site):
        self.acknowledged = {}
        self.ended = collections.defaultdict(threading.Event)
        self.repeated_calls = 0
        self.abandoned = False
        self._site = site
        self._token = site.token
        self._numbers = itertools.count()

    def submit(self, kind, name=None, target="", **sections):
        """Returns the id. `sections` are added to the spec."""
        name = name or f"job-{next(self._numbers)}"
        spec = witnessed_job(kind, self._site.directory, name=name, target=target) | sections
        experiment_id = self._call("POST", "/v1/experiments", {"spec": spec, "requestId": name})[
            "id"
        ]
        self.acknowledged[experiment_id] = kind
        return experiment_id

    def upload(self, archive):
        return self._call("POST", "/v1/snapshots", {"archive": base64.b64encode(archive).decode()})[
            "id"
        ]

    def cancel(self, experiment_id):
        # A fault may have ended it first. The checker knows whether rightly.
        self._call(
            "POST", f"/v1/experiments/{experiment_id}:cancel", {}, also_fine="which is final"
        )

    def has_started(self, experiment_id):
        return self._call("GET", f"/v1/experiments/{experiment_id}")["status"].get("startTime")

    def finish(self, experiment_id):
        assert self.ended[experiment_id].wait(TIMEOUT), self._call(
            "GET", f"/v1/experiments/{experiment_id}"
        )

    def _call(self, method, path, body=None, also_fine=None):
        """Tries one gateway after another until it is answered."""

        def attempt():
            assert not self.abandoned
            gateway = random.choice(self._site.replicas["gateway"])
            with contextlib.suppress(OSError, http.client.HTTPException):
                answer = Rest(gateway.addresses["http"], self._token).send(method, path, body)
                if answer.status not in _WORTH_REPEATING:
                    fine = answer.status == 200 or (also_fine and also_fine.encode() in answer.body)
                    assert fine, answer.body
                    return answer.json
            self.repeated_calls += 1
            return None

        return wait_until(attempt, f"an answer to {path}")
