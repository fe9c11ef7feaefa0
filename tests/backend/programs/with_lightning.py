"""Says nothing about nodes."""

import pytorch_lightning as pl
import torch


class Line(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.ones(1))

    def training_step(self, batch, _):
        return (self.slope * batch).square().sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


trainer = pl.Trainer(max_steps=2, barebones=True)
trainer.fit(Line(), torch.utils.data.DataLoader(torch.rand(16)))
print(f"rank {trainer.global_rank} of {trainer.world_size}\n", end="")
# Gloo's threads abort the process if they are still at work when Python shuts down.
torch.distributed.destroy_process_group()
