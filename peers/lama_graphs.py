"""Turn LAMA's T-REx into graphs, training text and questions for `score_knowbert`.

Usage: lama_graphs.py LAMA_FOLDER OUT_FOLDER [--alike]

The relations are split into three folds. `OUT/FOLD` trains on the other two and asks about its own,
with subjects that training never sees. Each subject has its true fact and ten seeded ones under
other relations, three of them with objects of the answer's type. `removed.tsv` lacks the true
facts, and `edited.tsv` gives 67 of them, 200 over all folds, another object of their relation.

The other relations are drawn at random. With `--alike`, those three come from the six whose objects
are most like the true relation's, as "official language" is to "native language".
"""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import harness

Triple = tuple[str, str, str]
FOLDS = 3
TRAINING_SUBJECTS = 100
TEST_SUBJECTS = 25
EDITS = (67, 67, 66)


def write_triples(path: Path, triples: list[Triple]) -> None:
    """Write a graph."""
    rows = [("subject", "relation", "object"), *triples]
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def main() -> None:
    """Write the three folds."""
    lama, out = Path(sys.argv[1]), Path(sys.argv[2])
    about = {row["relation"]: row for row in harness.read_rows(lama / "relations.jsonl")}
    files = sorted(lama.glob("trex*/*.jsonl.gz"))
    facts = {file.name.split(".")[0]: harness.read_rows(file) for file in files}
    objects = {name: [row["obj_label"] for row in rows] for name, rows in facts.items()}
    counts = {name: Counter(labels) for name, labels in objects.items()}
    draw = random.Random(0)
    relations = draw.sample(sorted(facts), len(facts))
    taken: set[str] = set()

    def sample(relation: str, count: int) -> list[tuple[str, str]]:
        """Subjects that are new and do not hold their answer."""
        found: list[tuple[str, str]] = []
        for row in draw.sample(facts[relation], len(facts[relation])):
            subject, answer = row["sub_label"], row["obj_label"]
            is_new = subject.lower() not in taken and answer.lower() not in subject.lower()
            if len(found) < count and is_new and '"' not in subject:
                taken.add(subject.lower())
                found.append((subject, answer))
        return found

    def distractors(subject: str, relation: str, answer: str, among: list[str]) -> list[Triple]:
        others = [name for name in among if name != relation]
        others.sort(key=lambda name: -(counts[name] & counts[relation]).total())
        alike = draw.sample(others[:6] if "--alike" in sys.argv else others, 3)
        rest = draw.sample([name for name in others if name not in alike], 7)

        def other(source: str) -> str:
            return draw.choice([label for label in objects[source] if label != answer])

        same_type = [(subject, about[name]["label"], other(relation)) for name in alike]
        return same_type + [(subject, about[name]["label"], other(name)) for name in rest]

    def sentence(relation: str, subject: str, answer: str) -> str:
        template: str = about[relation]["template"]
        return template.replace("[X]", subject).replace("[Y]", answer).replace(" .", ".")

    tests = {name: sample(name, TEST_SUBJECTS) for name in relations}
    lessons = {name: sample(name, TRAINING_SUBJECTS) for name in relations}
    for fold in range(FOLDS):
        folder, asked = out / str(fold), relations[fold::FOLDS]
        folder.mkdir(parents=True, exist_ok=True)
        known = [name for name in relations if name not in asked]
        taught = [(name, *pair) for name in known for pair in lessons[name]]
        graph = [(subject, about[name]["label"], answer) for name, subject, answer in taught]
        graph += [t for name, *pair in taught for t in distractors(pair[0], name, pair[1], known)]
        write_triples(folder / "training.tsv", graph)
        (folder / "training.txt").write_text("\n\n".join(sentence(*row) for row in taught))

        cases = [(name, *pair) for name in asked for pair in tests[name]]
        seeded = [
            t for name, *pair in cases for t in distractors(pair[0], name, pair[1], relations)
        ]
        changed = {
            subject: draw.choice([label for label in objects[name] if label != answer])
            for name, subject, answer in draw.sample(cases, EDITS[fold])
        }
        write_triples(folder / "removed.tsv", seeded)
        for kind, edits in (("true", {}), ("edited", changed)):
            true = [(s, about[name]["label"], edits.get(s, answer)) for name, s, answer in cases]
            write_triples(folder / f"{kind}.tsv", sorted(true + seeded))
            rows = [
                {
                    "text": sentence(name, s, "[MASK]"),
                    "answer": edits.get(s, answer),
                    "relation": name,
                }
                for name, s, answer in cases
                if not edits or s in edits
            ]
            (folder / f"{kind}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main()
