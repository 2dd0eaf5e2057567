"""BERT on the peer runtimes, and the side-by-side timing that the two comparisons share.

The exported graphs are the peers at their best: pooling is inside the graph, and the masked-word
head runs only on the blank. As a script, this answers one text, to time a peer from its start.
"""

import itertools
import json
import random
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

MODELS = {
    "fill": "google-bert/bert-base-uncased",
    "embed": "sentence-transformers/all-MiniLM-L6-v2",
}
BATCH = 32


# Texts to one result each: a first answer, or a vector.
Runtime = Callable[[list[str]], list[Any]]


def sentences(settings: harness.Settings, count: int) -> list[str]:
    """A seeded sample of the documents' sentences of 5 to 60 words."""
    lines = (line for document in settings.documents() for line in document["text"].split("\n"))
    found = [s for line in lines for s in re.split(r"(?<=[.!?]) ", line)]
    found = [sentence for sentence in found if 5 <= len(sentence.split()) <= 60]
    return random.Random(0).sample(found, min(count, len(found)))


def of_length(settings: harness.Settings, task: str, pieces: int, count: int) -> list[str]:
    """Running text, without its words of several pieces, cut to exactly this many pieces."""
    vocabulary = json.loads((exported(task) / "tokenizer.json").read_text())["model"]["vocab"]
    text = " ".join(sentences(settings, 400)).lower()
    words = itertools.cycle(word for word in re.findall(r"[a-z]+|[.,]", text) if word in vocabulary)
    texts = [list(itertools.islice(words, pieces - 2)) for _ in range(count)]
    if task == "fill":
        for row in texts:
            row[len(row) // 2] = "[MASK]"
    return [" ".join(row) for row in texts]


def torch_module(task: str) -> Any:
    """The model in transformers, from padded ids to the task's output."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader = transformers.AutoModelForMaskedLM if task == "fill" else transformers.AutoModel
    model = loader.from_pretrained(MODELS[task])

    class Task(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: Any, mask: Any, blanks: Any) -> Any:
            hidden = self.model.base_model(input_ids=ids, attention_mask=mask)[0]
            if task == "fill":
                return self.model.cls(hidden.flatten(0, 1)[blanks])
            return (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    return Task().eval()


def exported(task: str) -> Path:
    """The folder of the ONNX and OpenVINO files, which are made on first use."""
    folder = harness.CACHE / "peer-models" / MODELS[task].replace("/", "--")
    if folder.exists():
        return folder
    import openvino
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    draft = folder.with_name(folder.name + ".draft")
    transformers.AutoTokenizer.from_pretrained(MODELS[task]).save_pretrained(draft)
    ids, mask = torch.full((2, 9), 2000), torch.ones(2, 9, dtype=torch.long)
    mask[1, 5:] = 0
    module, example = torch_module(task), (ids, mask, torch.tensor([1, 11]))
    names, axes = ["ids", "mask", "blanks"], {0: "batch", 1: "length"}
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        dynamic = {"ids": axes, "mask": axes, "blanks": {0: "batch"}}
        onnx = draft / "fp32.onnx"
        torch.onnx.export(
            module, example, onnx, input_names=names, dynamic_axes=dynamic, dynamo=False
        )
        converted = openvino.convert_model(module, example_input=example)
    if task == "embed":
        # Without sentence-transformers' settings, which stop at 256 pieces.
        module.model.save_pretrained(draft)
    openvino.save_model(converted, draft / "openvino.xml", compress_to_fp16=False)
    quantize_dynamic(onnx, draft / "int8.onnx")
    return draft.rename(folder)


def graph(name: str, task: str, threads: int) -> Callable[[list[Any]], Any]:
    """One runtime's function from ids, mask and blanks to the output."""
    if name == "OpenVINO":
        import openvino

        options = {"INFERENCE_NUM_THREADS": threads}
        model = openvino.Core().compile_model(exported(task) / "openvino.xml", "CPU", options)
        return lambda inputs: model(inputs[: len(model.inputs)])[0]
    if name.startswith("ONNX Runtime"):
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(exported(task) / f"{name[-4:]}.onnx", settings)
        names = [declared.name for declared in session.get_inputs()]
        return lambda inputs: session.run(None, dict(zip(names, inputs, strict=False)))[0]
    import torch

    module = torch_module(task).to(torch.bfloat16 if name.endswith("bf16") else torch.float32)
    return torch.inference_mode()(lambda x: module(*map(torch.from_numpy, x)).float().numpy())


def runtime(name: str, task: str, threads: int) -> Runtime:
    """A peer with its tokenizer, in batches sorted by length."""
    if name == "sentence-transformers":
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(MODELS[task], device="cpu")
        return lambda texts: list(model.encode(texts, batch_size=BATCH))
    import numpy as np
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(exported(task) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    forward, blank = graph(name, task, threads), tokenizer.token_to_id("[MASK]")

    def run(texts: list[str]) -> list[Any]:
        pieces = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        order = sorted(range(len(texts)), key=lambda index: len(pieces[index]))
        results: list[Any] = [None] * len(texts)
        for start in range(0, len(texts), BATCH):
            batch = order[start : start + BATCH]
            ids = np.zeros((len(batch), len(pieces[batch[-1]])), np.int64)
            for row, index in enumerate(batch):
                ids[row, : len(pieces[index])] = pieces[index]
            output = forward([ids, (ids != 0).astype(np.int64), np.flatnonzero(ids == blank)])
            for index, row in zip(batch, output, strict=True):
                results[index] = tokenizer.id_to_token(row.argmax()) if task == "fill" else row
        return results

    return run


@dataclass
class Timing:
    """The results of a run, and the texts a second of its fastest round."""

    results: list[Any]
    rate: float


def ours(
    task: str, threads: int, texts: list[str], *options: object, model: Path | None = None
) -> harness.Run:
    """One run of our example."""
    with tempfile.TemporaryDirectory() as folder:
        file = harness.write_rows(Path(folder) / "texts.jsonl", [{"text": text} for text in texts])
        arguments = [task, file, "--model", model or MODELS[task], "--device", "cpu", *options]
        return harness.example("run_bert", threads, *arguments)


def our_results(run: harness.Run) -> list[Any]:
    """First answers or vectors, as a `Runtime` gives them."""
    return [row.get("vector") or row["answers"][0]["text"] for row in run.rows()]


def race(
    task: str,
    threads: int,
    texts: list[str],
    precisions: list[str],
    peers: dict[str, Runtime],
    *,
    singly: bool = False,
    warm_up: int = 4 * BATCH,
    rounds: int = 1,
    model: Path | None = None,
) -> dict[str, Timing]:
    """Time our precisions and the peers in turns, so that a busy machine slows them alike."""
    timings = {name: Timing([], 0.0) for name in [*precisions, *peers]}
    batches = [[text] for text in texts] if singly else [texts]
    for _ in range(rounds):
        for name, timing in timings.items():
            if name in peers:
                peers[name](batches[0][:warm_up])
                start = time.perf_counter()
                timing.results = [result for batch in batches for result in peers[name](batch)]
                rate = len(texts) / (time.perf_counter() - start)
            else:
                options = ["--precision", name, "--batch", len(batches[0]), "--warm-up", warm_up]
                run = ours(task, threads, texts, *options, model=model)
                timing.results, rate = our_results(run), run.rate("run")
            timing.rate = max(timing.rate, rate)
    return timings


def compare_lengths(
    settings: harness.Settings,
    task: str,
    peers: dict[str, Runtime],
    lengths: list[int],
    pieces: int,
    model: Path | None = None,
) -> None:
    """Report batches of `pieces` pieces and single texts at each length, beside the best peer."""
    for length in lengths:
        for singly in (False, True):
            texts = of_length(settings, task, length, min(pieces // length, 32 if singly else 999))
            timings = race(
                task,
                settings.threads,
                texts,
                ["auto"],
                peers,
                singly=singly,
                warm_up=len(texts),
                model=model,
            )
            best = max(peers, key=lambda name: timings[name].rate)
            rates = timings["auto"].rate, timings[best].rate
            if singly:
                feature = f"{task}, one text of {length} pieces"
                ours_ms, peer_ms = (1000 / rate for rate in rates)
                harness.report(feature, "ms", ours_ms, best, peer_ms, lower_is_better=True)
            else:
                harness.report(f"{task}, {length} pieces", "texts/s", rates[0], best, rates[1])


def compare_start(task: str, threads: int, names: list[str]) -> None:
    """Report the time from a process's start to its first answer, beside the quickest peer."""
    text = "The capital of France is [MASK]."
    seconds = {
        name: harness.run(sys.executable, __file__, name, task, threads, text).seconds
        for name in names
    }
    best = min(seconds, key=lambda name: seconds[name])
    started = ours(task, threads, [text]).seconds
    feature = f"{task}, start to first answer"
    harness.report(feature, "s", started, best, seconds[best], lower_is_better=True)


if __name__ == "__main__":
    peer, task_name, thread_count, question = sys.argv[1:]
    print(json.dumps(str(runtime(peer, task_name, int(thread_count))([question]))))
