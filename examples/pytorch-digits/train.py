"""Trains a small network on scikit-learn's digits with DistributedDataParallel.

A retry, or `slipway resume`, goes on from the last checkpoint, which rank 0 keeps in the job
directory. On a cluster, a job has one if its spec has `storage` or `code`.
"""

import argparse
import json
import os
import signal
import statistics
import sys
import tempfile
import threading
from pathlib import Path

import torch
import torch.distributed as dist
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

BATCH_SIZE = 32
CHECKPOINT_EVERY = 100
REPORT_EVERY = 40


class Checkpoint:
    def __init__(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        self.path = Path(os.environ.get("SLIPWAY_JOB_DIR") or tempfile.mkdtemp(), "checkpoint.pt")
        self.parts = {"model": model, "optimizer": optimizer}

    def save(self, step: int) -> None:
        if dist.get_rank() == 0:
            # Renamed into place, so that a kill never leaves half a file.
            draft = self.path.with_suffix(".tmp")
            states = {name: part.state_dict() for name, part in self.parts.items()}
            torch.save({"step": step, **states}, draft)
            draft.replace(self.path)

    def restore(self) -> int:
        """Returns the steps already done. Rank 0 reads for all, so no storage need be shared."""
        saved = [torch.load(self.path) if dist.get_rank() == 0 and self.path.exists() else {}]
        dist.broadcast_object_list(saved)
        if not saved[0]:
            return 0
        for name, part in self.parts.items():
            part.load_state_dict(saved[0][name])
        print(f"resumed from step {saved[0]['step']}")
        return saved[0]["step"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--lr", type=float, default=0.1)
    args = parser.parse_args()

    # Slipway has set MASTER_ADDR, MASTER_PORT, RANK and WORLD_SIZE.
    dist.init_process_group("gloo")
    rank, world_size = dist.get_rank(), dist.get_world_size()

    images, labels = load_digits(return_X_y=True)
    split = train_test_split(images.astype("float32") / 16, labels, random_state=0)
    train_x, test_x, train_y, test_y = map(torch.from_numpy, split)
    train_x, train_y = train_x[rank::world_size], train_y[rank::world_size]
    print(f"rank {rank} of {world_size} has {len(train_x)} images")

    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))
    optimizer = torch.optim.SGD(network.parameters(), lr=args.lr, momentum=0.9)
    checkpoint = Checkpoint(network, optimizer)
    step = checkpoint.restore()
    model = nn.parallel.DistributedDataParallel(network)

    def accuracy() -> float:
        with torch.no_grad():
            hits = network(test_x).argmax(dim=1) == test_y
        return round(float(hits.float().mean()), 4)

    losses: list[float] = []
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    try:
        while step < args.steps:
            if stopping.is_set():
                sys.exit(128 + signal.SIGTERM)
            batch = torch.randint(len(train_x), (BATCH_SIZE,), generator=torch.manual_seed(step))
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(train_x[batch]), train_y[batch])
            loss.backward()
            optimizer.step()
            step += 1
            if step % CHECKPOINT_EVERY == 0:
                checkpoint.save(step)
            losses.append(loss.item())
            if step % REPORT_EVERY == 0:
                if rank == 0:
                    mean = round(statistics.fmean(losses), 4)
                    point = {"step": step, "loss": mean, "accuracy": accuracy()}
                    print("slipway-metrics", json.dumps(point))
                losses.clear()
    except (SystemExit, RuntimeError):
        # Told to stop, or a peer is gone. Either way the weights are those of a whole step.
        checkpoint.save(step)
        print(f"stopped at step {step}")
        raise

    checkpoint.save(step)
    if rank == 0:
        print(f"test accuracy: {accuracy():.4f}")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
