"""The last rank raises, closes its connections before it prints why, and is slow to exit."""

import atexit
import time

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
try:
    dist.all_reduce(torch.ones(1))
    if dist.get_rank() == dist.get_world_size() - 1:
        atexit.register(time.sleep, 2)
        print({}["label"])
    dist.all_reduce(torch.ones(1))
finally:
    dist.destroy_process_group()
