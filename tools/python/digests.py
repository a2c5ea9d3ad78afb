"""Values that both sides can make from a name, and short digests of results. As in packages/models/test/tiny.ts."""

import json
import zlib
from pathlib import Path

import numpy as np
import torch


def noise(name: str, shape: list[int]) -> torch.Tensor:
    """Uniform from -1 to 1, by MurmurHash3's last step."""
    bits = np.arange(int(np.prod(shape)), dtype=np.uint32) + np.uint32(zlib.crc32(name.encode()))
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        bits = (bits ^ (bits >> shift)) * np.uint32(factor)
    return torch.from_numpy((bits / 2**31 - 1).astype(np.float32)).reshape(shape)


def weight(name: str, shape: list[int]) -> torch.Tensor:
    if name.endswith("num_batches_tracked"):
        return torch.tensor(3)
    is_factor = len(shape) == 1 and not name.endswith(("bias", "mean"))
    return noise(name, shape) * 0.25 + (1 if is_factor else 0)


def digest(x: torch.Tensor) -> list[float]:
    """The length, and the product with noise, which any wrong element moves."""
    flat = x.detach().double().flatten()
    return [float(f"{value:.7g}") for value in (flat.norm(), flat @ noise("digest", [len(flat)]).double())]


def write_cases(path: Path, cases: dict) -> None:
    lines = [f"{json.dumps(name)}:{json.dumps(case, separators=(',', ':'))}" for name, case in cases.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
