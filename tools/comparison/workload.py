"""Many experiments at once, on any backend."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from support.api import pb
from support.client import TERMINAL, Client

CLIENTS = 16
COMMAND = "echo trained"
PATIENCE_SECONDS = 3600


def create_all(client: Client, spec: dict[str, Any], count: int) -> list[str]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(lambda _: client.create(spec).id, range(count)))


def run_all(client: Client, spec: dict[str, Any], count: int) -> float:
    """Returns the seconds from the first create to the last end."""
    events = client.watch(timeout=PATIENCE_SECONDS)
    began = time.monotonic()
    unfinished = set(create_all(client, spec, count))
    while unfinished:
        if (event := next(events)).phase in TERMINAL:
            unfinished.discard(event.experiment_id)
    seconds = time.monotonic() - began
    events.stream.cancel()
    return seconds


def check_all_succeeded(client: Client) -> int:
    """Exits unless every experiment ran COMMAND to success. Returns the number of attempts."""
    experiments = client.list(page_size=1000)
    for each in experiments:
        if each.status.phase != pb.PHASE_SUCCEEDED or client.logs(each.id) != ["trained"]:
            sys.exit(f"{each.id} logged {client.logs(each.id)}, and ended so:\n{each.status}")
    return sum(len(each.status.attempts) for each in experiments)
