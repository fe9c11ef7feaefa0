"""Every rank waits in one place, but for rank 1."""

import os
import time


def wait_for_the_others():
    print("hanging")
    time.sleep(3600)


def read_the_disk():
    print("hanging")
    time.sleep(3600)


if os.environ["RANK"] == "1":
    read_the_disk()
else:
    wait_for_the_others()
