"""Hugging Face's Trainer, with nothing said about nodes."""

import tempfile

import torch
from transformers import Trainer, TrainingArguments


class Line(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.ones(1))

    def forward(self, x):
        return {"loss": (self.slope * x).square().sum()}


with tempfile.TemporaryDirectory() as directory:
    arguments = TrainingArguments(directory, max_steps=2, save_strategy="no", disable_tqdm=True)
    Trainer(Line(), arguments, train_dataset=[{"x": x} for x in torch.rand(64)]).train()
print(f"rank {arguments.process_index} of {arguments.world_size}\n", end="")
# Gloo's threads abort the process if they are still at work when Python shuts down.
torch.distributed.destroy_process_group()
