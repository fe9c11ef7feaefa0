"""Trains on scikit-learn's digits, until rank 2 sleeps before an all-reduce, as if on a dead disk.

The other ranks then wait for it, and nothing crashes.
"""

import json
import time

import torch
import torch.distributed as dist
from sklearn.datasets import load_digits
from torch import nn

HANGING_RANK = 2
HANGING_STEP = 100


def next_batch(step: int, count: int) -> torch.Tensor:
    if (dist.get_rank(), step) == (HANGING_RANK, HANGING_STEP):
        time.sleep(24 * 3600)
    return torch.randint(count, (32,))


def average_gradients(model: nn.Module) -> None:
    for parameter in model.parameters():
        if parameter.grad is not None:
            dist.all_reduce(parameter.grad)
            parameter.grad /= dist.get_world_size()


def main() -> None:
    dist.init_process_group("gloo")
    digits = load_digits()
    images, labels = torch.from_numpy(digits.data).float() / 16, torch.from_numpy(digits.target)
    torch.manual_seed(0)
    model = nn.Linear(64, 10)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    torch.manual_seed(dist.get_rank())
    for step in range(1, 2 * HANGING_STEP):
        batch = next_batch(step, len(images))
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
        loss.backward()
        average_gradients(model)
        optimizer.step()
        if dist.get_rank() == 0 and step % 11 == 0:
            print("slipway-metrics", json.dumps({"step": step, "loss": round(loss.item(), 4)}))


if __name__ == "__main__":
    main()
