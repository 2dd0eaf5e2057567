"""The equations of Peters et al. 2019 in PyTorch, one sequence and one span at a time.

python peers/oracle_knowbert.py    write the file that knowbert's tests compare the block with

Weights come from a formula of their name and place, so the file holds results only.
"""

import json
import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import harness

HIDDEN, WIDTH, HEADS, ENTITIES = 12, 8, 4, 6
LENGTHS = [6, 3, 4]
# For each sequence: a span's start and end, its candidates with priors, and its gold candidate.
# A span without candidates is a mask, gold -1 is NULL, and None is no label.
Span = tuple[int, int, list[tuple[int, float]], int | None]
SPANS: list[list[Span]] = [
    [(1, 3, [(0, 0.6), (3, 0.3), (5, 0.1)], 1), (2, 3, [(2, 1.0)], 0), (4, 5, [], None)],
    [],
    [(1, 2, [(4, 0.5), (0, 0.5)], -1), (1, 3, [(1, 0.9), (2, 0.1)], None)],
]


def values(name: str, *shape: int) -> Tensor:
    """Numbers from -0.5 to 0.5."""
    seed = sum(byte * (at + 1) for at, byte in enumerate(name.encode()))
    places = torch.arange(math.prod(shape)) + seed
    return ((places * places * 7919 % 2003) / 2003 - 0.5).double().reshape(shape)


class Block:
    """Makes each tensor when it is first used."""

    def __init__(self) -> None:
        self.tensors: dict[str, Tensor] = {}
        self.nulls = 0

    def tensor(self, name: str, *shape: int) -> Tensor:
        if name not in self.tensors:
            self.tensors[name] = values(name, *shape).requires_grad_()
        return self.tensors[name]

    def linear(self, name: str, rows: Tensor, outputs: int) -> Tensor:
        weight = self.tensor(f"{name}.weight", outputs, rows.shape[-1])
        return rows @ weight.T + self.tensor(f"{name}.bias", outputs)

    def norm(self, name: str, rows: Tensor, epsilon: float = 1e-5) -> Tensor:
        centred = rows - rows.mean(-1, keepdim=True)
        unit = centred / (centred.square().mean(-1, keepdim=True) + epsilon).sqrt()
        scale, shift = (self.tensor(f"{name}.{p}", rows.shape[-1]) for p in ("weight", "bias"))
        return unit * scale + shift

    def layer(self, name: str, queries: Tensor, keys: Tensor) -> Tensor:
        inputs = (("query", queries), ("key", keys), ("value", keys))
        parts = [
            self.linear(f"{name}.{part}", rows, WIDTH).chunk(HEADS, 1) for part, rows in inputs
        ]
        scale = math.sqrt(WIDTH / HEADS)
        heads = [(q @ k.T / scale).softmax(1) @ v for q, k, v in zip(*parts, strict=True)]
        mixed = self.linear(f"{name}.mix", torch.cat(heads, 1), WIDTH)
        rows = self.norm(f"{name}.mix_norm", queries + mixed, 1e-12)
        wide = functional.gelu(self.linear(f"{name}.up", rows, 1024))
        output = self.linear(f"{name}.down", wide, WIDTH)
        return self.norm(f"{name}.output_norm", rows + output, 1e-12)

    def run(self, hidden: Tensor, spans: list[Span], has_null: bool) -> tuple[Tensor, Tensor]:
        """One sequence's new states and its linking loss."""
        loss = torch.zeros((), dtype=torch.double)
        if not spans:
            return hidden, loss
        words = self.linear("linker.down", hidden, WIDTH)
        inside = [words[start:end] for start, end, _, _ in spans]
        pooled = [self.linear("linker.pool", rows, 1)[:, 0].softmax(0) @ rows for rows in inside]
        states = self.norm("linker.span_norm", torch.stack(pooled))
        states = self.layer("linker.spans", states, states)
        enriched = []
        for state, (_, _, candidates, gold) in zip(states, spans, strict=True):
            rows = values("entities", ENTITIES, WIDTH)[[entity for entity, _ in candidates]]
            rows = rows if candidates else self.tensor("linker.mask", 1, WIDTH)
            entities = self.norm("linker.entity_norm", rows)
            priors = torch.tensor([prior for _, prior in candidates] or [1.0]).double()
            both = torch.stack([entities @ state / math.sqrt(WIDTH), priors], 1)
            inner = self.linear("linker.prior_in", both, 100).relu()
            scores = self.linear("linker.prior_out", inner, 1)[:, 0]
            kept = scores >= 0 if has_null else torch.ones_like(scores).bool()
            if kept.any():
                entity = scores[kept].softmax(0) @ entities[kept]
            else:
                entity = self.tensor("reader.null", 1, WIDTH)[0]
                self.nulls += 1
            enriched.append(self.norm("reader.sum_norm", state + entity))
            if gold is not None and has_null:
                for at, score in enumerate(scores):
                    loss = loss + (0.2 + (-score if at == gold else score)).relu()
            elif gold is not None and gold >= 0:
                loss = loss - scores.log_softmax(0)[gold]
        words = self.layer("reader.words", words, torch.stack(enriched))
        return self.norm(
            "reader.output_norm", hidden + self.linear("reader.up", words, HIDDEN)
        ), loss


def case(has_null: bool, shift: float) -> dict[str, Any]:
    """The output, the loss and a projection of each gradient. `shift` moves the linking scores."""
    block = Block()
    block.tensors["linker.prior_out.bias"] = torch.tensor([shift]).double().requires_grad_()
    hidden = block.tensor("hidden", sum(LENGTHS), HIDDEN)
    parts = zip(hidden.split(LENGTHS), SPANS, strict=True)
    results = [block.run(rows, spans, has_null) for rows, spans in parts]
    output = torch.cat([rows for rows, _ in results])
    loss = torch.stack([loss for _, loss in results]).sum()
    ((output * values("outer", *output.shape)).sum() + loss).backward()  # type: ignore[no-untyped-call]
    gradients = {
        name: float((tensor.grad * values("probe", *tensor.shape)).sum())
        for name, tensor in block.tensors.items()
        if tensor.grad is not None
    }
    found = {"output": output.flatten().tolist(), "loss": loss.item(), "gradients": gradients}
    return {"has_null": has_null, "shift": shift, "nulls": block.nulls, **found}


if __name__ == "__main__":
    cases = [case(False, 0.0), *(case(True, shift) for shift in (-1.0, -0.5, 0.0, 0.5, 1.0))]
    record = {"lengths": LENGTHS, "spans": SPANS, "cases": cases}
    (harness.ROOT / "crates/knowbert/tests/pytorch.json").write_text(json.dumps(record) + "\n")
