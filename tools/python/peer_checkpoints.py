"""A model of transformers for peer.py, the same as in ../src/bench/checkpoints.ts."""

import torch
from torch import nn
from transformers import AutoModelForImageClassification, AutoModelForSequenceClassification, logging

logging.set_verbosity_error()
logging.disable_progress_bar()


class Logits(nn.Module):
    def __init__(self, name: str, is_text: bool) -> None:
        super().__init__()
        kind = AutoModelForSequenceClassification if is_text else AutoModelForImageClassification
        self.model = kind.from_pretrained(name, num_labels=10, ignore_mismatched_sizes=True, local_files_only=True).train()
        self.is_text = is_text

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.model(input_ids=x, attention_mask=x != 0) if self.is_text else self.model(pixel_values=x)).logits


def training(name: str, shape: list[int]) -> tuple:
    is_text = len(shape) == 2
    model = Logits(name, is_text).to(memory_format=torch.channels_last)
    x = torch.randint(1000, 30000, shape) if is_text else torch.randn(shape).contiguous(memory_format=torch.channels_last)
    return model, torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True), [(x, torch.arange(shape[0]).clamp(max=9))]
