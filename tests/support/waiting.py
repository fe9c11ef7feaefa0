"""Waiting on a condition."""

import time

# Seconds. Only a failing test waits this long.
TIMEOUT = 120


def wait_until(condition, what, timeout=TIMEOUT):
    """Returns the first true result of `condition()`. `what` is a string, or makes one."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result
