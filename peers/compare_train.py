"""Training BERT-base on masked words and next sentences, beside transformers' Trainer.

Both take the same batches, grouped by length, with dropout and every layer learning. The first
steps warm up and are not counted.
"""

import json
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import harness

WARM_UP, STEPS, BATCH = 2, 10, 16


def trainer_steps(
    batches: list[list[dict[str, Any]]], terms: list[str], folder: Path, bf16: bool
) -> list[tuple[float, float]]:
    """The loss and the seconds of each of the Trainer's steps."""
    import transformers

    from oracle_train import padded

    times = []

    class Clock(transformers.TrainerCallback):
        def on_step_begin(self, *args: Any, **options: Any) -> None:
            times.append(-time.perf_counter())

        def on_step_end(self, *args: Any, **options: Any) -> None:
            times[-1] += time.perf_counter()

    arguments = transformers.TrainingArguments(
        folder,
        use_cpu=True,
        bf16=bf16,
        per_device_train_batch_size=1,
        max_steps=STEPS,
        warmup_steps=1,
        weight_decay=0.01,
        train_sampling_strategy="sequential",
        remove_unused_columns=False,
        logging_steps=1,
        save_strategy="no",
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(
        transformers.AutoModelForPreTraining.from_pretrained("google-bert/bert-base-uncased"),
        arguments,
        data_collator=lambda whole_batches: padded(whole_batches[0], terms),
        train_dataset=batches,
        callbacks=[Clock()],
    )
    with redirect_stdout(StringIO()):
        trainer.train()
    losses = [row["loss"] for row in trainer.state.log_history if "loss" in row]
    return list(zip(losses, times, strict=True))


def main() -> None:
    settings = harness.settings()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        corpus = harness.write_rows(scratch / "corpus.jsonl", settings.documents())
        out, log = scratch / "out", scratch / "batches.jsonl"
        options = f"--steps {STEPS} --batch-size {BATCH} --group-by-length --validation-share 0"
        arguments = [*options.split(), "--device", "cpu", "--batches", log, "--out", out]
        ours = harness.example("train_bert", settings.threads, "adapt", corpus, *arguments)
        history = json.loads((out / "training.json").read_text())["history"]
        batches = [row["examples"] for row in harness.read_rows(log)]

        import torch

        bf16 = torch.cpu._is_avx512_bf16_supported()
        theirs = trainer_steps(batches, history["terms"], scratch / "peer", bf16)

    steps = history["steps"]
    pieces = sum(step["pieces"] for step in steps[WARM_UP:])
    our_loss = sum(term["loss"] for step in steps for term in step["scores"]) / STEPS
    their_loss = sum(loss for loss, _ in theirs) / STEPS
    harness.report(
        "training BERT-base",
        "pieces a second",
        pieces / sum(step["seconds"] for step in steps[WARM_UP:]),
        f"transformers' Trainer, {'bf16' if bf16 else 'fp32'}",
        pieces / sum(seconds for _, seconds in theirs[WARM_UP:]),
        quality=f"mean loss {our_loss:.2f} against {their_loss:.2f}; peak {ours.peak_mb:,.0f} MB",
    )


if __name__ == "__main__":
    main()
