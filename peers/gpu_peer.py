"""Time transformers on the shapes that gpu-check timed. It needs no network.

    ./gpu-check --out timings.json && python gpu_peer.py timings.json

Weights are random, and nothing is tokenized.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import BertConfig, BertForMaskedLM, BertForPreTraining

BATCH, TIMED_RUNS = 32, 3


class Peer:
    def __init__(self, record: dict[str, Any]) -> None:
        self.device = torch.device(record["device"])
        self.config = BertConfig(**record["config"])
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
            self.bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            self.bf16 = torch.cpu._is_avx512_bf16_supported()

    def batch(self, lengths: list[int]) -> tuple[Tensor, Tensor]:
        ids = torch.randint(self.config.vocab_size, (len(lengths), max(lengths)))
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        return ids.to(self.device), mask.long().to(self.device)

    def fastest(self, work: Callable[[list[int]], None], batches: list[list[int]]) -> float:
        """Each piece of work ends by reading a result, so the device has finished by then."""
        times = []
        for _ in range(1 + TIMED_RUNS):
            start = time.perf_counter()
            for lengths in batches:
                work(lengths)
            times.append(time.perf_counter() - start)
        return min(times)

    def fill_mask(self, calls: list[list[int]]) -> dict[str, float]:
        kind = torch.bfloat16 if self.bf16 else torch.float32
        model = BertForMaskedLM(self.config).to(self.device, kind).eval()

        @torch.inference_mode()
        def work(lengths: list[int]) -> None:
            model(*self.batch(lengths)).logits[:, 1].float().softmax(1).topk(5).indices.tolist()

        def split(lengths: list[list[int]], size: int) -> list[list[int]]:
            return [call[at : at + size] for call in lengths for at in range(0, len(call), size)]

        ways = {f"batches of {BATCH}": split(calls, BATCH)}
        by_length = [sorted(call) for call in calls]
        for size in (BATCH, 8 * BATCH, 32 * BATCH) if self.device.type == "cuda" else (BATCH,):
            if split(by_length, size) not in ways.values():
                ways[f"sorted batches of {size}"] = split(by_length, size)
        return {way: self.fastest(work, batches) for way, batches in ways.items()}

    def training(self, batches: list[list[int]]) -> dict[str, float]:
        model = BertForPreTraining(self.config).to(self.device).train()
        optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)

        def work(lengths: list[int]) -> None:
            ids, mask = self.batch(lengths)
            labels = ids.masked_fill(torch.rand(ids.shape, device=self.device) > 0.15, -100)
            follows = ids[:, 0] % 2
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
                loss = model(ids, mask, labels=labels, next_sentence_label=follows).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            loss.item()

        lengths, size = sorted(sum(batches, [])), len(batches[0])
        grouped = [lengths[at : at + size] for at in range(0, len(lengths), size)]
        return {"grouped by length": self.fastest(work, grouped)}


def main() -> None:
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    record = json.loads(Path(sys.argv[1]).read_text())
    if (record.get("format"), record.get("version")) != ("kelm-gpu-check", 1):
        sys.exit(f"{sys.argv[1]} was not written by this version of gpu-check")
    torch.set_num_threads(record["threads"])
    peer = Peer(record)
    print(f"Pieces a second on {peer.device}, transformers in {'bf16' if peer.bf16 else 'fp32'}\n")
    print("| Task | kelm | Its batches | transformers | kelm's lead |\n|---|--:|---|--:|--:|")
    for timing in record["timings"]:
        pieces, ours = sum(map(sum, timing["batches"])), timing["seconds"]
        task = {"fill-mask": peer.fill_mask, "training": peer.training}[timing["task"]]
        for way, theirs in task(timing["batches"]).items():
            cells = [
                f"{pieces / ours:,.0f}",
                way,
                f"{pieces / theirs:,.0f}",
                f"{theirs / ours:.2f}x",
            ]
            print(f"| {timing['task']}, {timing['name']} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
