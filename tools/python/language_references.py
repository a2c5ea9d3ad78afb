"""transformers' greedy tokens and TRL's DPO loss, for the tiny models of pretrained_cases.py."""

from pathlib import Path

import datasets
import peft
import tokenizers
import torch
import transformers
import trl

from digests import write_cases
from pretrained_cases import ADAPTERS, CASES
from pretrained_references import FIXTURES, adapter_reference, build, each

GENERATING = ["gpt2, causal", "llama, causal", "qwen2, causal", "qwen3, causal", "gemma3, causal", "t5, generation", "t5, Flan"]
PROMPTS = [[5, 9, 4, 17, 11, 3], [20], [7, 7, 13]]
# Without a penalty, a random model soon repeats one token, and would do so with any cache.
PENALTIES = [1, 3]
PAIRS = [([5, 9, 4], [17, 11, 3], [8]), ([20, 6], [7], [7, 13, 12, 4]), ([3, 3, 10, 15], [9, 21], [14, 5])]
END = 2


def greedy(folder: Path, class_name: str, fields: dict, wish: dict = {}) -> list:
    model = build(folder, class_name, fields, wish)[0]
    model.generation_config.eos_token_id = None
    count = 7 if model.config.model_type == "gpt2" else 20
    cases = []
    for penalty in PENALTIES:
        for prompt in PROMPTS:
            ids = torch.tensor([prompt])
            written = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=count, do_sample=False, repetition_penalty=float(penalty))
            cases.append(dict(prompt=prompt, penalty=penalty, tokens=written[0, -count:].tolist()))
    return cases


def preference(folder: Path, case: str, options: dict) -> dict:
    adapter_reference(folder, case, options)
    model = peft.PeftModel.from_pretrained(build(folder, *(*CASES[case], {})[:3])[0], folder / "adapter", is_trainable=True)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{id}": id for id in range(23)}, "w0"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token=f"w{END}", pad_token="w0")
    tokenizer.split_special_tokens = True
    texts = [[" ".join(f"w{id}" for id in ids) + " " for ids in pair] for pair in PAIRS]
    data = datasets.Dataset.from_list([dict(zip(("prompt", "chosen", "rejected"), pair)) for pair in texts])
    settings = trl.DPOConfig(folder / "dpo", beta=0.3, use_cpu=True, bf16=False, gradient_checkpointing=False, report_to=[])
    trainer = trl.DPOTrainer(model, args=settings, train_dataset=data, processing_class=tokenizer)
    # TRL takes an adapter that it is handed as the reference. Without that copy, it switches the adapter off.
    if "ref" in trainer.model.peft_config:
        trainer.model.delete_adapter("ref")
    rows = list(trainer.train_dataset)
    loss = trainer.compute_loss(trainer.model, trainer.data_collator(rows))
    return dict(beta=0.3, pairs=[[row[f"{name}_ids"] for name in ("prompt", "chosen", "rejected")] for row in rows], loss=loss.item())


if __name__ == "__main__":
    write_cases(FIXTURES / "greedy.json", each({name: CASES[name] for name in GENERATING}, greedy))
    chosen = {name: ADAPTERS[name] for name in ("all linear layers", "GPT-2's matrices")}
    write_cases(FIXTURES.parents[2] / "tasks/test/fixtures/preference.json", each(chosen, preference))
