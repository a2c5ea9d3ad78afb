"""What transformers and PEFT give for the tiny models of pretrained_cases.py."""

import json
import tempfile
from pathlib import Path

import peft
import torch
import transformers
from safetensors.torch import load_file, save_file

from digests import digest, noise, weight, write_cases
from pretrained_cases import ADAPTERS, CASES

FIXTURES = Path(__file__).parents[2] / "packages/models/test/fixtures"
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def shapes_in(path: Path) -> dict[str, list[int]]:
    return {name: list(x.shape) for name, x in load_file(path).items()}


def fill(path: Path, shapes: dict[str, list[int]]) -> None:
    save_file({name: weight(name, shape) for name, shape in shapes.items()}, path, {"format": "pt"})


def build(folder: Path, class_name: str, fields: dict, wish: dict) -> tuple[torch.nn.Module, dict, dict]:
    """The names are those that transformers saves. The values come from the names."""
    kind = getattr(transformers, class_name)
    config = dict(model_type=kind.config_class.model_type, architectures=[class_name], **fields)
    (folder / "config.json").write_text(json.dumps(config))
    kind(kind.config_class.from_pretrained(folder)).save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps(config))
    shapes = shapes_in(folder / "model.safetensors")
    if wish.get("own_head"):
        shapes["lm_head.weight"] = shapes["shared.weight"]
    fill(folder / "model.safetensors", shapes)
    return kind.from_pretrained(folder, attn_implementation="eager").train(wish.get("training", False)), config, shapes


def ids_like(name: str, shape: list[int], least: int = 3, end: int = 23) -> torch.Tensor:
    return ((noise(name, shape) + 1) / 2 * (end - least)).long() + least


def text_inputs(config: transformers.PreTrainedConfig, wish: dict) -> dict:
    length = wish.get("length", 9)
    ids, mask = ids_like("ids", [2, length]), torch.ones(2, length, dtype=torch.long)
    if wish.get("packed"):
        return dict(input_ids=ids, position_ids=torch.tensor([[0, 1, 2, 3, 0, 1, 0, 1, 2], [0, 1, 0, 1, 2, 3, 4, 5, 6]]))
    ids[0, -1] = ids[1, -4] = 2
    padding = slice(3) if wish.get("left") else slice(-3, None)
    ids[1, padding], mask[1, padding] = 1 if config.pad_token_id is None else config.pad_token_id, 0
    inputs = dict(input_ids=ids, attention_mask=mask)
    if wish.get("types"):
        inputs["token_type_ids"] = ids_like("types", [2, length], 0, 2)
    if "first_position" in wish:
        inputs["position_ids"] = (torch.arange(length) + wish["first_position"]).expand(2, -1)
    return inputs


def inputs_for(model: torch.nn.Module, wish: dict) -> dict:
    """A float input is given as its shape."""
    config, name = model.config, type(model).__name__
    if config.model_type == "whisper":
        inputs = dict(input_features=[2, config.num_mel_bins, 2 * config.max_source_positions])
    elif hasattr(config, "num_channels"):
        inputs = dict(pixel_values=[2, config.num_channels, *wish.get("sides", [12, 12])])
    else:
        inputs = text_inputs(config, wish)
    if name in ("T5Model", "WhisperModel"):
        inputs["decoder_input_ids"] = ids_like("decoder", [2, 7])
    elif name.endswith("ConditionalGeneration"):
        inputs["labels"] = ids_like("labels", [2, wish.get("targets", 7)])
        inputs["labels"][0, -2:] = -100
    elif name.endswith(("LM", "LMHeadModel", "TokenClassification")):
        ids = inputs["input_ids"]
        labels = ids % config.num_labels if name.endswith("Classification") else ids.clone()
        mask = inputs.get("attention_mask", torch.ones_like(ids))
        inputs["labels"] = labels.masked_fill((mask == 0) | (mask.cumsum(1) == 1), -100)
    elif name.endswith("Classification"):
        is_class = config.num_labels > 1 and config.problem_type is None
        inputs["labels"] = torch.tensor([1, 0]) if is_class else [2, config.num_labels]
    return inputs


def outputs_of(model: torch.nn.Module, inputs: dict, wish: dict) -> dict[str, torch.Tensor]:
    """What padded places give means nothing, and is zeroed."""
    fed = {name: noise(name, x).abs() if isinstance(x, list) else x for name, x in inputs.items()}
    if wish.get("left"):
        fed["position_ids"] = (fed["attention_mask"].cumsum(1) - 1).clamp(min=0)
    found = model(**fed, **({"use_cache": False} if wish.get("packed") else {}))
    outputs = {name: found[name] for name in ("loss", "logits", "last_hidden_state", "pooler_output") if found.get(name) is not None}
    mask = inputs.get("attention_mask")
    return {name: x * mask[..., None] if mask is not None and x.dim() == 3 and x.shape[:2] == mask.shape else x for name, x in outputs.items()}


def reference(folder: Path, class_name: str, fields: dict, wish: dict = {}) -> dict:
    model, config, shapes = build(folder, class_name, fields, wish)
    inputs = inputs_for(model, wish)
    outputs = outputs_of(model, inputs, wish)
    (outputs["loss"] if "loss" in outputs else sum((x * noise(name, list(x.shape))).sum() for name, x in outputs.items())).backward()
    # Saved in the place of the weights, the gradients get the checkpoint's names.
    for parameter in model.parameters():
        parameter.data = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
    model.save_pretrained(folder / "gradients")
    gradients = load_file(folder / "gradients/model.safetensors")
    return dict(
        config=config,
        training=model.training,
        inputs={name: x if isinstance(x, list) else dict(ids=x.tolist()) for name, x in inputs.items()},
        outputs={name: [list(x.shape), digest(x)] for name, x in outputs.items()},
        tensors={name: [shape, digest(gradients[name])] for name, shape in shapes.items()},
    )


def adapter_reference(folder: Path, case: str, options: dict) -> dict:
    class_name, fields, wish = (*CASES[case], {})[:3]
    model = build(folder, class_name, fields, wish)[0]
    inputs = inputs_for(model, wish)
    peft.get_peft_model(model, peft.LoraConfig(**options)).save_pretrained(folder / "adapter", save_embedding_layers=False)
    shapes = shapes_in(folder / "adapter/adapter_model.safetensors")
    fill(folder / "adapter/adapter_model.safetensors", shapes)
    adapted = peft.PeftModel.from_pretrained(build(folder, class_name, fields, wish)[0], folder / "adapter")
    config = json.loads((folder / "adapter/adapter_config.json").read_text()) | dict(base_model_name_or_path=None)
    config["target_modules"] = sorted(config["target_modules"])
    return dict(case=case, config=config, shapes=shapes, logits=digest(outputs_of(adapted, inputs, wish)["logits"]))


def each(cases: dict, make) -> dict:
    made = {}
    for name, case in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            made[name] = make(Path(folder), *case)
    return made


if __name__ == "__main__":
    write_cases(FIXTURES / "architectures.json", each(CASES, reference))
    write_cases(FIXTURES / "adapters.json", each(ADAPTERS, adapter_reference))
