"""What the stand-ins for controllers share. Only a watch, or a failure, makes one look at a job."""

import http.client
import queue
import threading
import time
import traceback

from support.kube import ApiError

_PASSING_FAULTS = (ApiError, OSError, http.client.HTTPException)


class ControlLoop:
    """Calls `look_at(*key)` for each key that has been added, one at a time."""

    def __init__(self, kube, look_at):
        self._kube = kube
        self._look_at = look_at
        self._queue = queue.SimpleQueue()
        self._queued = set()

    def add(self, key):
        if key not in self._queued:
            self._queued.add(key)
            self._queue.put(key)

    def follow(self, plural, selector, on_change):
        def follow():
            while True:
                try:
                    for item in self._kube.watch(plural, selector):
                        on_change(item)
                except _PASSING_FAULTS:
                    time.sleep(1)

        threading.Thread(target=follow, daemon=True).start()

    def run(self):
        while True:
            key = self._queue.get()
            self._queued.discard(key)
            try:
                self._look_at(*key)
            except _PASSING_FAULTS:
                traceback.print_exc()
                threading.Timer(1, self.add, [key]).start()


def owner_reference(owner):
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }


def loose_crd(group, version, kind, spec=None):
    """It takes any status, and with no schema of the `spec`, any of that too."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"type": "object", "properties": {"spec": spec or anything, "status": anything}}
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }
