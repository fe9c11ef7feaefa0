"""Takes a moment to save after SIGTERM, for which it needs its child and the processes named."""

import os
import signal
import stat
import sys
import time
from pathlib import Path


def is_alive(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"


signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
helper = os.fork()
if helper == 0:
    signal.sigwait({signal.SIGTERM})
    os.write(2, b"helper stopped\n")
    os._exit(0)

signals = []
signal.signal(signal.SIGTERM, lambda *_: signals.append(True))
signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
print("ready")
fed = stat.S_ISFIFO(os.fstat(0).st_mode)
while not signals:
    time.sleep(0.05)
    if fed and not sys.stdin.readline():
        sys.exit("the data ended")
time.sleep(0.5)
if all(map(is_alive, [helper, *sys.argv[1:]])):
    print(f"saved after {len(signals)} signal")
