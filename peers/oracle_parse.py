"""Checks kelm-parse against spaCy, or writes the files that its tests take from spaCy.

oracle_parse.py check FILE...   agreement on text, JSON Lines or CoNLL-U files
oracle_parse.py write           the crate's tables and its reference parses
"""

import argparse
import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

CRATE = harness.ROOT / "crates/kelm-parse"
FIELDS = ["text", "tag", "pos", "morph", "lemma", "head", "dep", "entity", "starts_sentence"]

Tokens = dict[int, dict[str, Any]]


def load_spacy(*, entities: bool = True) -> Any:
    """The pipeline, from the same files as ours."""
    import spacy

    nlp = spacy.load(harness.spacy_model(), exclude=[] if entities else ["ner"])
    nlp.max_length = 1 << 24
    return nlp


def spacy_tokens(doc: Any) -> Tokens:
    """A parse by each token's first character, so that one wrong split stays one difference."""
    return {
        token.idx: {
            "text": token.text,
            "tag": token.tag_,
            "pos": token.pos_,
            "morph": str(token.morph),
            "lemma": token.lemma_,
            "head": token.head.idx,
            "dep": token.dep_,
            "entity": f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type_ else None,
            "starts_sentence": bool(token.is_sent_start),
        }
        for token in doc
    }


def our_tokens(row: dict[str, Any]) -> Tokens:
    """The same from a row of `parse_text --json`, whose offsets are bytes."""
    data, tokens = row["text"].encode(), row["tokens"]
    starts, characters, done = [], 0, 0
    for token in tokens:
        characters += len(data[done : token["start"]].decode())
        done = token["start"]
        starts.append(characters)
    sentence_starts = {sentence["start"] for sentence in row["sentences"]}
    entity_starts = {entity["start"] for entity in row["entities"]}
    return {
        start: {
            **token,
            "head": starts[token["head"]],
            "entity": token["entity"]
            and f"{'B' if token['start'] in entity_starts else 'I'}-{token['entity']}",
            "starts_sentence": token["start"] in sentence_starts,
        }
        for start, token in zip(starts, tokens, strict=True)
    }


@dataclass
class Agreement:
    """How many of spaCy's tokens there are, and those on which we differ in any field."""

    tokens: int
    differences: list[str]

    def __str__(self) -> str:
        same = self.tokens - len(self.differences)
        return f"{same:,} of {self.tokens:,} tokens equal ({same / self.tokens:.3%})"


def agreement(theirs: Iterable[Tokens], rows: list[dict[str, Any]]) -> Agreement:
    """Compare spaCy's parses with the rows of `parse_text --json`."""
    result = Agreement(0, [])
    for expected, row in zip(theirs, rows, strict=True):
        found = our_tokens(row)
        result.tokens += len(expected)
        for start, token in expected.items():
            ours = found.get(start, {})
            wrong = {f: (token[f], ours.get(f)) for f in FIELDS if token[f] != ours.get(f)}
            if wrong:
                result.differences.append(f"{row['doc']}:{start} {token['text']!r} {wrong}")
    return result


def parse_text(texts: list[str], threads: int, *args: str) -> harness.Run:
    """Run our example on the texts."""
    with tempfile.TemporaryDirectory() as folder:
        rows = [{"id": str(number), "text": text} for number, text in enumerate(texts, 1)]
        path = harness.write_rows(Path(folder) / "texts.jsonl", rows)
        return harness.example("parse_text", threads, path, "--json", *args)


def read_texts(path: Path) -> list[str]:
    """The documents of JSON Lines, the sentences of CoNLL-U, or the lines of anything else."""
    if ".jsonl" in path.suffixes:
        return [row["text"] for row in harness.read_rows(path)]
    lines = [line for line in path.read_text().split("\n") if line.strip()]
    if path.suffix == ".conllu":
        return [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    return lines


def check(paths: list[Path]) -> bool:
    """Print the agreement on each file, and say whether all reach 99.9%."""
    nlp, passed = load_spacy(), True
    for path in paths:
        rows = parse_text(read_texts(path), 1).rows()
        docs = nlp.pipe((row["text"] for row in rows), batch_size=8)
        result = agreement(map(spacy_tokens, docs), rows)
        print(f"{path.name}: {result}", *result.differences[:20], sep="\n  ")
        passed &= len(result.differences) * 1000 <= result.tokens
    return passed


def write() -> None:
    """Export spaCy's two tables, and its parses of the project's own test texts."""
    from spacy.lang.norm_exceptions import BASE_NORMS
    from spacy.symbols import IDS

    symbols = {name: int(number) for name, number in IDS.items()}
    for name, table in [("symbols", symbols), ("base_norms", BASE_NORMS)]:
        rows = "".join(f"{key}\t{value}\n" for key, value in table.items())
        (CRATE / f"tables/{name}.tsv").write_text(rows)

    nlp, data = load_spacy(), CRATE / "tests/data"
    texts = json.loads((data / "texts.json").read_text())
    # Joined, they are long enough to be cut into several segments.
    parses = [*nlp.pipe(texts), nlp(" ".join(texts))]
    lines = ["".join(reference_line(token) for token in doc) for doc in parses]
    (data / "parses.tsv").write_text("\n".join(lines))
    words = (data / "words.txt").read_text().split()
    splits = [" ".join(token.text for token in nlp.tokenizer(word)) + "\n" for word in words]
    (data / "splits.txt").write_text("".join(splits))


def reference_line(token: Any) -> str:
    """One token as the Rust tests print it."""
    text, lemma = (json.dumps(word, ensure_ascii=False) for word in (token.text, token.lemma_))
    entity = f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type_ else "O"
    cells = [text, lemma, token.tag_, token.pos_, token.morph, token.dep_, token.head.i]
    return "\t".join(map(str, [*cells, token.sent.start, entity])) + "\n"


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["check", "write"])
    parser.add_argument("files", nargs="*", type=Path)
    args = parser.parse_args()
    if args.command == "write":
        write()
    elif not args.files:
        parser.error("name the files to check")
    elif not check(args.files):
        raise SystemExit("agreement is below 99.9%")


if __name__ == "__main__":
    main()
