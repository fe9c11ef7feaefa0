"""Says nothing about nodes."""

import torch
from accelerate import Accelerator

accelerator = Accelerator()
ranks = len(accelerator.gather(torch.ones(1)))
print(f"rank {accelerator.process_index} of {ranks}\n", end="")
accelerator.end_training()
