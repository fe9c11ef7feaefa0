"""Saves with its peers after SIGTERM, which PyTorch prevents if a loader's worker gets it too."""

import os
import signal
import time
from pathlib import Path

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
stop = torch.zeros(1)
signal.signal(signal.SIGTERM, lambda *_: stop.fill_(1))
for step, _ in enumerate(torch.utils.data.DataLoader(range(10**6), num_workers=2)):
    if step == 1:
        print("training")
    time.sleep(0.2)
    stopping = stop.clone()
    dist.all_reduce(stopping)
    if stopping == dist.get_world_size():
        time.sleep(0.5)
        Path(os.environ["SLIPWAY_JOB_DIR"], f"saved.{dist.get_rank()}").touch()
        break
