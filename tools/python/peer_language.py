"""transformers' and PEFT's side of ../src/bench/language, in float32. It prints one object of JSON."""

import json
import random
import statistics
import sys
import time
from collections.abc import Callable

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

from peer import peak_megabytes

IGNORED = -100
job = json.loads(sys.argv[1])
torch.manual_seed(0)
torch.set_flush_denormal(True)
model = AutoModelForCausalLM.from_pretrained(job["from"], dtype=torch.float32)


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_seconds(action: Callable[[], object]) -> float:
    action()
    return statistics.median(seconds_of(action) for _ in range(job["repeats"]))


def adapted(rate: float) -> tuple[torch.nn.Module, torch.optim.Optimizer]:
    tuned = get_peft_model(model, LoraConfig(r=8, lora_alpha=16, target_modules="all-linear")).train()
    trained = [weight for weight in tuned.parameters() if weight.requires_grad]
    return tuned, torch.optim.AdamW(trained, lr=rate, weight_decay=0, fused=True)


def step() -> dict:
    tuned, optimizer = adapted(1e-4)

    def once() -> None:
        optimizer.zero_grad()
        tuned(input_ids=torch.tensor(job["ids"]), labels=torch.tensor(job["labels"]), use_cache=False).loss.backward()
        optimizer.step()

    return {"seconds": median_seconds(once)}


def generate() -> dict:
    ids, count = torch.tensor([job["prompt"]]), job["tokens"]
    options = {"max_new_tokens": count, "min_new_tokens": count, "do_sample": False}
    return {"seconds": median_seconds(lambda: model.generate(ids, attention_mask=torch.ones_like(ids), **options))}


def epoch() -> dict:
    tokenizer = AutoTokenizer.from_pretrained(job["from"], padding_side="left")
    end = tokenizer.eos_token_id

    def prompt_of(messages: list) -> str:
        return tokenizer.apply_chat_template(messages[:-1], tokenize=False, add_generation_prompt=True)

    def batch_of(chats: list) -> dict:
        pairs = [[tokenizer.encode(text) for text in (prompt_of(chat), chat[-1]["content"])] for chat in chats]
        width = max(len(prompt) + len(reply) + 1 for prompt, reply in pairs)

        def rows(make: Callable, padding: int) -> torch.Tensor:
            return torch.tensor([(make(prompt, reply + [end]) + [padding] * width)[:width] for prompt, reply in pairs])

        return {
            "input_ids": rows(lambda prompt, reply: prompt + reply, end),
            "attention_mask": rows(lambda prompt, reply: [1] * len(prompt + reply), 0),
            "labels": rows(lambda prompt, reply: [IGNORED] * len(prompt) + reply, IGNORED),
        }

    def in_eights(chats: list) -> list:
        return [chats[first : first + 8] for first in range(0, len(chats), 8)]

    training, test = ([chat["messages"] for chat in json.load(open(job[name]))] for name in ("training", "test"))
    random.Random(0).shuffle(training)
    batches = [batch_of(chats) for chats in in_eights(training)]
    tuned, optimizer = adapted(1e-3)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))

    def loss_on_test() -> float:
        with torch.no_grad():
            scored = [(tuned.eval()(**batch).loss, (batch["labels"] != IGNORED).sum()) for batch in map(batch_of, in_eights(test))]
        return float(sum(loss * count for loss, count in scored) / sum(count for _, count in scored))

    def train() -> None:
        for batch in batches:
            optimizer.zero_grad()
            tuned(**batch, use_cache=False).loss.backward()
            torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1)
            optimizer.step()
            schedule.step()

    result = {"seconds": seconds_of(train), "megabytes": peak_megabytes(), "loss": loss_on_test(), "exact": 0}
    tuned = tuned.merge_and_unload()
    for chats in in_eights(test):
        inputs = tokenizer([prompt_of(chat) for chat in chats], return_tensors="pt", padding=True)
        written = tuned.generate(**inputs, max_new_tokens=job["tokens"], do_sample=False)
        replies = tokenizer.batch_decode(written[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        result["exact"] += sum(reply == chat[-1]["content"] for reply, chat in zip(replies, chats)) / len(test)
    return result


result = {"step": step, "generate": generate, "epoch": epoch}[job["name"]]()
print(json.dumps({"megabytes": peak_megabytes(), **result}))
