"""Write what transformers and sentence-transformers compute, for the tests of kelm-bert.

`hub.json` holds published models' outputs. `tiny.json` holds those of small models of every family
and head, whose weights follow from their names by a formula that the tests repeat.
"""

import json
import string
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

import harness

OUT = harness.ROOT / "crates/kelm-bert/tests/reference"
CLOZES = [
    ["Ceres is the largest body in the asteroid [MASK].", ""],
    ["[MASK] orbits Jupiter, as Zoë's café notes (p. 12) say: 木星 has 95 moons!", ""],
    ["Piazzi worked in [MASK].", "Giuseppe Piazzi founded the observatory of Palermo."],
]
PAIRS = [
    ["Who discovered Ceres?", "Ceres was found by Giuseppe Piazzi in 1801, from Palermo."],
    ["A probe reached Vesta in 2011.", "No spacecraft has visited any asteroid."],
    ["Where did Dawn go first?", "Dawn left Earth in 2007. " * 9 + "It first orbited Vesta."],
]
TEXTS = ["Mars has two small moons.", "  ÉTÉ à\tParis, 1801!\n", "", "Rock and ice. " * 12]
# Every this-manyth logit or dimension is kept.
STRIDE = {"MaskedLM": 499, "Model": 7}


def outputs(model: Any, tokenizer: Any, head: str, stride: int) -> list[Any]:
    """For each cloze or pair, what the matching method of `Bert` returns."""
    rows = []
    for first, second in CLOZES if head == "MaskedLM" else PAIRS:
        text = first.replace("[MASK]", tokenizer.mask_token)
        inputs = tokenizer(text, second or None, return_tensors="pt")
        output = model(**inputs)
        if head == "MaskedLM":
            blank = inputs["input_ids"][0].tolist().index(tokenizer.mask_token_id)
            rows.append(output.logits[0, blank, ::stride].tolist())
        elif head == "NextSentencePrediction":
            rows.append(output.logits.softmax(-1)[0, :1].tolist())
        elif head == "QuestionAnswering":
            inside = [at for at, part in enumerate(inputs.sequence_ids()) if part == 1]
            starts, ends = output.start_logits[0], output.end_logits[0]
            spans = [(a, b) for a in inside for b in inside if 0 <= b - a < 30]
            spans = [
                (a, b)
                for a, b in spans
                if inputs.token_to_chars(a)[0] < inputs.token_to_chars(b)[1]
            ]
            rows.append([max(float(starts[a] + ends[b]) for a, b in spans)])
        else:
            rows.append(output.logits[0].tolist())
    return rows


def hub_case(name: str, head: str) -> dict[str, Any]:
    """One head of a published model."""
    stride = STRIDE.get(head, 1)
    if head == "Model":
        rows = SentenceTransformer(name, device="cpu").encode(TEXTS)[:, ::stride].tolist()
    else:
        model = getattr(transformers, f"AutoModelFor{head}").from_pretrained(name)
        rows = outputs(model, transformers.AutoTokenizer.from_pretrained(name), head, stride)
    return {"model": name, "head": head, "stride": stride, "rows": rows}


def fill_by_name(module: Any) -> dict[str, list[int]]:
    """Set each parameter from its name, and return the shapes."""
    shapes = {}
    for name, tensor in module.named_parameters():
        state = np.arange(tensor.numel(), dtype=np.uint32) + np.uint32(
            sum(at * byte for at, byte in enumerate(name.encode(), 1)) * 7919
        )
        for _ in range(2):
            state = (state ^ (state >> 15)) * np.uint32(2654435761)
        values = ((state >> 8) / 2**24 - 0.5) / 4 + (tensor.dim() == 1 and name.endswith("weight"))
        tensor.copy_(torch.from_numpy(values).reshape(tensor.shape))
        shapes[name] = list(tensor.shape)
    return shapes


def tokenizer_files(family: str) -> dict[str, str]:
    """The vocabulary files of a model without tokenizer.json."""
    if family == "roberta":
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "Ġ", "Ġt", "in", "er", "<mask>"]
        pieces += [chr(code) for code in [*range(33, 127), *range(161, 324)] if chr(code) != "Ġ"]
        vocabulary = json.dumps({piece: at for at, piece in enumerate(pieces)}, ensure_ascii=False)
        return {"vocab.json": vocabulary, "merges.txt": "#version: 0.2\nĠ t\ni n\ne r\n"}
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ceres", "##ed", *letters, *".,?"]
    return {"vocab.txt": "\n".join(pieces + [f"##{letter}" for letter in letters])}


def tiny_case(family: str, head: str, width: int, pooling: Any = None, **more: Any) -> Any:
    """One head of a two-layer model, with the files that describe it."""
    config = {
        "model_type": family,
        "vocab_size": 270,
        "max_position_embeddings": 300,
        "id2label": {"0": "no", "1": "maybe", "2": "yes"} if "Class" in head else None,
        **more,
    }
    names = ["hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"]
    if family == "distilbert":
        names = ["dim", "hidden_dim", "n_layers", "n_heads"]
    config |= dict(zip(names, [width, 2 * width, 2, 4 if family == "roberta" else 2], strict=True))
    files = {"config.json": json.dumps({k: v for k, v in config.items() if v is not None})}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in (files | tokenizer_files(family)).items():
            (folder / file).write_text(text)
        loader = getattr(transformers, "AutoModel" if head == "Model" else f"AutoModelFor{head}")
        model = loader.from_config(transformers.AutoConfig.from_pretrained(folder)).eval()
        tensors = {"model.safetensors": fill_by_name(model)}
        if head == "Model":
            model.save_pretrained(folder)
            encoder = modules.Transformer(name, max_seq_length=24)
            dense = modules.Dense(len(pooling) * width, 10)
            tensors["2_Dense/model.safetensors"] = fill_by_name(dense)
            steps = [encoder, modules.Pooling(width, pooling), dense, modules.Normalize()]
            embedder = SentenceTransformer(modules=steps, device="cpu")
            rows = embedder.encode(TEXTS).tolist()
            embedder.save(str(folder / "saved"), create_model_card=False)
            for file in ["modules.json", "1_Pooling/config.json", "2_Dense/config.json"]:
                files[file] = json.dumps(json.loads((folder / "saved" / file).read_text()))
            files["tokenizer_config.json"] = json.dumps({"model_max_length": 24})
        else:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            if family == "roberta":
                mask = transformers.AddedToken("<mask>", lstrip=True, special=True)
                tokenizer.add_special_tokens({"mask_token": mask})
            rows = outputs(model, tokenizer, head, 9 if head == "MaskedLM" else 1)
    stride = 9 if head == "MaskedLM" else 1
    case = {"model": family, "head": head, "stride": stride, "rows": rows}
    return case | {"files": files | tokenizer_files(family), "tensors": tensors}


def write(name: str, cases: list[dict[str, Any]]) -> None:
    """One case a line, after the inputs."""
    for case in cases:
        case["rows"] = [[round(value, 5) for value in row] for row in case["rows"]]
    inputs = json.dumps({"clozes": CLOZES, "pairs": PAIRS, "texts": TEXTS}, ensure_ascii=False)
    lines = ",\n".join(json.dumps(c, ensure_ascii=False, separators=(",", ":")) for c in cases)
    OUT.mkdir(exist_ok=True)
    (OUT / name).write_text(f'{inputs[:-1]}, "cases": [\n{lines}\n]}}\n')


@torch.no_grad()
def main() -> None:
    """Write both files."""
    heads = ["MaskedLM", "SequenceClassification", "QuestionAnswering"]
    tiny = [tiny_case(f, head, 128) for f in ("bert", "roberta", "distilbert") for head in heads]
    every_way = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
    tiny += [
        tiny_case("bert", "NextSentencePrediction", 128, hidden_act="relu"),
        tiny_case("bert", "MaskedLM", 128, hidden_act="gelu_new", tie_word_embeddings=False),
        tiny_case("bert", "MaskedLM", 24),
        tiny_case("bert", "Model", 128, ["cls"]),
        tiny_case("distilbert", "Model", 128, every_way),
        tiny_case("roberta", "Model", 24, every_way),
    ]
    write("tiny.json", tiny)
    hub = [
        ("google-bert/bert-base-uncased", "MaskedLM"),
        ("google-bert/bert-base-uncased", "NextSentencePrediction"),
        ("google-bert/bert-base-cased", "MaskedLM"),
        ("google-bert/bert-large-uncased", "MaskedLM"),
        ("sentence-transformers/all-MiniLM-L6-v2", "Model"),
        ("cross-encoder/ms-marco-MiniLM-L6-v2", "SequenceClassification"),
        ("cross-encoder/nli-MiniLM2-L6-H768", "SequenceClassification"),
        ("FacebookAI/roberta-large-mnli", "SequenceClassification"),
        ("distilbert/distilbert-base-cased-distilled-squad", "QuestionAnswering"),
    ]
    write("hub.json", [hub_case(name, head) for name, head in hub])


if __name__ == "__main__":
    main()
