"""Trains a small network on scikit-learn's digits with Lightning.

Nothing here knows of nodes or ranks: it runs as it is on a laptop, and as one job under Slipway.
"""

import argparse
import json
from pathlib import Path

import pytorch_lightning as pl
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(pl.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.network = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))

    def training_step(self, batch: list[torch.Tensor], _: int) -> torch.Tensor:
        images, labels = batch
        loss = nn.functional.cross_entropy(self.network(images), labels)
        self.log("loss", loss, on_step=False, on_epoch=True, sync_dist=True)
        return loss

    def validation_step(self, batch: list[torch.Tensor], _: int) -> None:
        images, labels = batch
        hits = self.network(images).argmax(dim=1) == labels
        self.log("accuracy", hits.float().mean(), sync_dist=True)

    def on_train_epoch_end(self) -> None:
        """Prints the line from which Slipway draws training curves."""
        point = {name: round(float(x), 4) for name, x in self.trainer.callback_metrics.items()}
        self.print("slipway-metrics", json.dumps({"step": self.global_step, **point}))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--output", type=Path, default=Path("."))
    args = parser.parse_args()

    images, labels = load_digits(return_X_y=True)
    split = train_test_split(images.astype("float32") / 16, labels, random_state=0)
    train_x, test_x, train_y, test_y = map(torch.from_numpy, split)

    torch.manual_seed(0)
    checkpoint = args.output / "digits.ckpt"
    trainer = pl.Trainer(
        max_epochs=args.epochs,
        callbacks=[
            pl.callbacks.ModelCheckpoint(args.output, checkpoint.stem, enable_version_counter=False)
        ],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(
        Classifier(),
        DataLoader(TensorDataset(train_x, train_y), batch_size=32, shuffle=True),
        DataLoader(TensorDataset(test_x, test_y), batch_size=150),
        # A retry goes on from the last epoch.
        ckpt_path=checkpoint if checkpoint.exists() else None,
    )
    print(f"rank {trainer.global_rank} of {trainer.world_size} took {trainer.global_step} steps")
    if trainer.is_global_zero and "accuracy" in trainer.callback_metrics:
        print(f"test accuracy: {trainer.callback_metrics['accuracy']:.4f}")
    # Gloo's threads abort the process if they are still at work when Python shuts down.
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
