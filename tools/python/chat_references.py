"""transformers' greedy replies with real checkpoints."""

from pathlib import Path

import torch
import transformers

from digests import write_cases

PROMPTS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "Write a line about the sea in French, with an emoji.",
    "openai-community/gpt2": "The oldest bridge in the town",
    "google/flan-t5-small": "Translate to German: The old bridge is closed for the winter, so take the ferry.",
}


def reference(name: str, prompt: str) -> dict:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    kind = transformers.AutoModelForSeq2SeqLM if "t5" in name else transformers.AutoModelForCausalLM
    messages = [dict(role="user", content=prompt)]
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) if tokenizer.chat_template else prompt
    inputs = tokenizer(text, return_tensors="pt")
    written = kind.from_pretrained(name, dtype=torch.float32).generate(**inputs, max_new_tokens=48, do_sample=False)
    ids = written[0, 1 if "t5" in name else inputs["input_ids"].shape[1] :]
    return dict(prompt=prompt, text=tokenizer.decode(ids, skip_special_tokens=True))


if __name__ == "__main__":
    write_cases(Path(__file__).parents[1] / "models/fixtures/replies.json", {name: reference(name, text) for name, text in PROMPTS.items()})
