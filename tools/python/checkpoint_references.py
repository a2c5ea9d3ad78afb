"""What transformers gives for real checkpoints and their tokenizers."""

from pathlib import Path

import torch
import transformers

from digests import digest, noise, write_cases

CHECKPOINTS = [
    "google-bert/bert-base-uncased",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "google/vit-base-patch16-224",
    "facebook/dinov2-small",
    "microsoft/resnet-50",
    "openai/whisper-tiny",
]
TEXTS = ["The café's ½ price deal ends at 5 o'clock, doesn't it?", "Привет, 世界! 🙂 x_y"]
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def reference(name: str) -> dict:
    config = transformers.AutoConfig.from_pretrained(name)
    kind = transformers.AutoModel if name.startswith("sentence-transformers") else getattr(transformers, config.architectures[0])
    model = kind.from_pretrained(name, dtype=torch.float32)
    case: dict = {}
    if model.main_input_name == "input_ids":
        # For SmolLM2, AutoTokenizer leaves out the splitting of digits that tokenizer.json has.
        kind = transformers.PreTrainedTokenizerFast if config.model_type == "llama" else transformers.AutoTokenizer
        tokenizer = kind.from_pretrained(name, padding_side="right")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        inputs = dict(tokenizer(TEXTS, padding=True, return_tensors="pt"))
        case = dict(texts=TEXTS, pair=tokenizer(*TEXTS, truncation=True, max_length=16)["input_ids"])
    else:
        inputs = {model.main_input_name: [1, 80, 3000] if config.model_type == "whisper" else [2, 3, 224, 224]}
    if config.is_encoder_decoder:
        inputs["labels"] = torch.tensor([[5, 300, 2000]] * (2 if case else 1))
    with torch.no_grad():
        found = model(**{key: noise(key, x).abs() if isinstance(x, list) else x for key, x in inputs.items()})
    mask = inputs.get("attention_mask")
    outputs = {key: found[key] for key in ("loss", "logits", "last_hidden_state", "pooler_output") if found.get(key) is not None}
    outputs = {key: x * mask[..., None] if case and x.dim() == 3 and x.shape[:2] == mask.shape else x for key, x in outputs.items()}
    return case | dict(
        inputs={key: x if isinstance(x, list) else dict(ids=x.tolist()) for key, x in inputs.items()},
        outputs={key: [list(x.shape), digest(x)] for key, x in outputs.items()},
    )


if __name__ == "__main__":
    write_cases(Path(__file__).parents[1] / "models/fixtures/checkpoints.json", {name: reference(name) for name in CHECKPOINTS})
