"""Has nodegrad save each tiny model and an adapter for it, and checks what transformers and PEFT make of those."""

import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import peft
import torch
import transformers
from safetensors.torch import load_file

from pretrained_cases import CASES
from pretrained_references import build, inputs_for, outputs_of

SAVER = Path(__file__).parents[1] / "dist/save-pretrained.js"


def loaded(kind: type, folder: Path) -> torch.nn.Module:
    model, notes = kind.from_pretrained(folder, output_loading_info=True, attn_implementation="eager")
    assert not any(notes.values()), notes
    assert json.loads((folder / "config.json").read_text())["architectures"] == [kind.__name__]
    return model


def check(folder: Path, class_name: str, _: dict, wish: dict = {}) -> None:
    kind = getattr(transformers, class_name)
    original = kind.from_pretrained(folder, attn_implementation="eager")
    inputs = inputs_for(original, wish)
    expected = outputs_of(original, inputs, wish)
    torch.testing.assert_close(outputs_of(loaded(kind, folder / "saved"), inputs, wish), expected)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*(missing|unexpected).*")
        adapted = peft.PeftModel.from_pretrained(original, folder / "adapter")
    written = load_file(folder / "adapter/adapter_model.safetensors").keys()
    assert peft.get_peft_model_state_dict(adapted, save_embedding_layers=False).keys() == written
    merged = outputs_of(loaded(kind, folder / "merged"), inputs, wish)
    torch.testing.assert_close(outputs_of(adapted, inputs, wish), merged, rtol=1e-3, atol=1e-4)
    assert not all(torch.allclose(merged[name], x) for name, x in expected.items())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        folders = {name: Path(root) / str(index) for index, name in enumerate(CASES)}
        for name, folder in folders.items():
            folder.mkdir()
            build(folder, *(*CASES[name], {})[:3])
        subprocess.run(["node", SAVER, *folders.values()], check=True)
        failures = 0
        for name, folder in folders.items():
            try:
                check(folder, *CASES[name])
            except Exception as error:
                failures += 1
                print(f"{name}: {error!r:.300}")
    print(f"{len(CASES) - failures} of {len(CASES)} models and their adapters load and agree.")
    raise SystemExit(failures > 0)
