"""PyTorch as the oracle of the trainer and of the pickle reader.

python peers/oracle_train.py fixtures         write the files that kelm-bert's tests read
python peers/oracle_train.py follow [INPUT]   repeat 20 steps of `train_bert adapt` on BERT-base
"""

import json
import os
import sys
import tempfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import harness

TESTS = harness.ROOT / "crates/kelm-bert/tests"
STEPS = 20
Example = dict[str, Any]


def padded(examples: list[Example], terms: list[str]) -> dict[str, torch.Tensor]:
    """Our examples as a batch for transformers."""
    width = max(len(example["ids"]) for example in examples)

    def rows(key: str) -> torch.Tensor:
        return torch.tensor([row[key] + [0] * (width - len(row[key])) for row in examples])

    labels = torch.full((len(terms), len(examples), width), -100)
    for row, example in enumerate(examples):
        for target in example["targets"]:
            labels[target["term"], row, target["position"]] = target["class"]
    lengths = torch.tensor([len(example["ids"]) for example in examples])
    batch = {"input_ids": rows("ids"), "attention_mask": (torch.arange(width) < lengths[:, None])}
    if rows("segments").any():
        batch["token_type_ids"] = rows("segments")
    batch["labels"] = labels[0] if terms[0] == "masked-word" else labels[0, :, 0]
    if len(terms) > 1:
        batch["next_sentence_label"] = labels[1, :, 0].contiguous()
    return batch


def train(
    model: Any, batches: list[dict[str, torch.Tensor]], rate: float, settings: dict[str, Any]
) -> list[float]:
    """The usual loop, without dropout: AdamW, clipping, warm-up and linear decay."""

    def group(name: str, tensor: torch.Tensor) -> dict[str, Any]:
        own = [g["rate"] for g in settings.get("groups", []) if name.startswith(g["prefix"])]
        decay = settings.get("weight_decay", 0.01) * (tensor.dim() > 1)
        return {"params": [tensor], "lr": [*own, rate][0], "weight_decay": decay}

    optimizer = torch.optim.AdamW([group(*named) for named in model.eval().named_parameters()])
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, STEPS // 10, STEPS)
    losses = []
    for batch in batches:
        loss = model(**batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


def tiny_case(family: str, head: str, terms: list[str], sizes: dict[str, int]) -> dict[str, Any]:
    """A model whose weights follow a formula that the Rust test repeats."""
    config = {"model_type": family, "vocab_size": 40, "max_position_embeddings": 24} | sizes
    model = getattr(transformers, head).from_config(transformers.AutoConfig.for_model(**config))
    for name, tensor in model.named_parameters():
        index = torch.arange(tensor.numel(), dtype=torch.float64)
        values = 0.2 * torch.sin(0.37 * index * index + sum(name.encode()))
        values += tensor.dim() == 1 and not name.endswith("bias")
        tensor.data.copy_(values.view_as(tensor))

    random = np.random.default_rng(0)
    examples: list[Example] = []
    for length in random.integers(4, 20, size=16).tolist():
        first = length // 2 if len(terms) > 1 else length
        places = [(term, 0, 2) for term, name in enumerate(terms) if name != "masked-word"]
        if terms[0] == "masked-word":
            places += [(0, at, 40) for at in range(1, length, 5)]
        targets = [
            {"term": term, "position": at, "class": int(random.integers(classes))}
            for term, at, classes in places
        ]
        ids = random.integers(5, 40, size=length).tolist()
        segments = [0] * first + [1] * (length - first)
        examples.append({"ids": ids, "segments": segments, "targets": targets})

    settings: dict[str, Any] = {
        "steps": STEPS,
        "batch_size": 4,
        "accumulation": 2,
        "order": "as_given",
        "rate": 0.01,
        "weight_decay": 0.3,
        "groups": [{"prefix": f"{family}.embeddings", "rate": 0.002}],
    }
    batches = [padded(examples[step % 2 * 8 :][:8], terms) for step in range(STEPS)]
    losses = train(model, batches, settings["rate"], settings)
    case = {"config": config, "terms": terms, "settings": settings}
    return case | {"examples": examples, "losses": losses}


def write_fixtures() -> None:
    bert = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    bert |= {"intermediate_size": 32, "type_vocab_size": 2}
    distilbert = {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 32}
    cases = [
        tiny_case("bert", "AutoModelForPreTraining", ["masked-word", "next-sentence"], bert),
        tiny_case("roberta", "AutoModelForMaskedLM", ["masked-word"], bert),
        tiny_case(
            "distilbert", "AutoModelForSequenceClassification", ["classification"], distilbert
        ),
    ]
    (TESTS / "train/pytorch_losses.json").write_text(
        json.dumps(cases, separators=(",", ":")) + "\n"
    )

    table = torch.arange(6.0).view(2, 3)
    state: Any = OrderedDict(
        table=table,
        turned=table[:, 1:].T,
        half=torch.tensor([0.5, -2.0]).half(),
        brain=torch.tensor(1.5).bfloat16(),
        positions=torch.arange(2).expand(2, 2),
        parameter=torch.nn.Parameter(torch.tensor([7.0])),
        epoch=3,
    )
    state._metadata = {"": {"version": 1}}
    folder = TESTS / "pickles"
    folder.mkdir(exist_ok=True)
    torch.save(state, folder / "legacy.bin", _use_new_zipfile_serialization=False)
    torch.save(state, folder / "zip.bin")
    torch.save(state, folder / "zip-protocol-4.bin", pickle_protocol=4)
    torch.save(torch.nn.Identity(), folder / "module.bin")


def follow(corpus: str) -> None:
    """Check each step's loss, and that transformers loads the checkpoint whole."""
    with tempfile.TemporaryDirectory() as scratch:
        out, log = Path(scratch) / "out", Path(scratch) / "batches.jsonl"
        options = f"--steps {STEPS} --batch-size 4 --max-length 64 --dropout 0 --precision fp32"
        arguments = [*options.split(), "--validation-share", 0, "--batches", log, "--out", out]
        harness.example("train_bert", os.cpu_count() or 1, "adapt", corpus, *arguments)
        history = json.loads((out / "training.json").read_text())["history"]
        batches = [padded(row["examples"], history["terms"]) for row in harness.read_rows(log)]
        load = transformers.AutoModelForPreTraining.from_pretrained
        model = load("google-bert/bert-base-uncased")
        theirs = train(model, batches, 5e-5, {})
        saved, problems = load(out, output_loading_info=True)
        with torch.no_grad():
            after = [each(**batches[0]).loss.item() for each in (saved, model)]
    ours = [sum(term["loss"] for term in step["scores"]) for step in history["steps"]]
    pairs = zip([*ours, after[0]], [*theirs, after[1]], strict=True)
    gap = max(abs(mine / other - 1) for mine, other in pairs)
    print(f"largest gap over {STEPS} steps and the saved checkpoint: {gap:.4%}")
    if gap > 0.01 or any(problems.values()):
        sys.exit(f"ours {ours}\nPyTorch {theirs}\n{problems}")


if __name__ == "__main__":
    if sys.argv[1:] == ["fixtures"]:
        write_fixtures()
    elif sys.argv[1:2] == ["follow"]:
        follow([*sys.argv[2:], str(harness.ROOT / "samples/corpus")][0])
    else:
        sys.exit(__doc__)
