"""Trains a small network on scikit-learn's digits with Accelerate."""

import argparse
import json

import torch
from accelerate import Accelerator
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=15)
    args = parser.parse_args()

    accelerator = Accelerator()
    images, labels = load_digits(return_X_y=True)
    split = train_test_split(images.astype("float32") / 16, labels, random_state=0)
    train_x, test_x, train_y, test_y = map(torch.from_numpy, split)

    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))
    model, optimizer, batches = accelerator.prepare(
        network,
        torch.optim.SGD(network.parameters(), lr=0.1, momentum=0.9),
        DataLoader(TensorDataset(train_x, train_y), batch_size=32, shuffle=True),
    )
    rank, world_size = accelerator.process_index, accelerator.num_processes
    print(f"rank {rank} of {world_size} has {len(batches)} batches")

    for epoch in range(args.epochs):
        for batch_x, batch_y in batches:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(batch_x), batch_y)
            accelerator.backward(loss)
            optimizer.step()
        if accelerator.is_main_process:
            print("slipway-metrics", json.dumps({"step": epoch + 1, "loss": round(loss.item(), 4)}))

    with torch.no_grad():
        hits = network(test_x.to(accelerator.device)).argmax(dim=1).cpu() == test_y
    if accelerator.is_main_process:
        print(f"test accuracy: {hits.float().mean():.4f}")
    accelerator.wait_for_everyone()
    accelerator.end_training()


if __name__ == "__main__":
    main()
