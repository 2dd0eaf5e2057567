"""What the comparison scripts share.

`cargo xtask compare` builds the examples and runs each `compare_*.py`.
A script runs our example and its peers one after the other, on the same input and threads, and
calls `report` once for each figure. Only `report` writes to standard output.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(
    os.environ.get("KELM_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kelm"
)


@dataclass
class Settings:
    """The arguments that every script takes."""

    data: Path | None
    threads: int

    def data_set(self, name: str) -> Path | None:
        """A file or folder under `--data`, such as `carb/dev.txt`, if it is there."""
        path = self.data / name if self.data else None
        return path if path and path.exists() else None

    def documents(self) -> list[dict[str, Any]]:
        """The astronomy articles under `--data`, else the project's samples."""
        if path := self.data_set("wikipedia-science/astronomy-85.jsonl.gz"):
            return read_rows(path)
        files = sorted((ROOT / "samples/corpus").iterdir())
        return [{"title": file.stem, "text": file.read_text()} for file in files]


def settings() -> Settings:
    """Read the arguments. Call this before importing a peer, as it limits their threads."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="folder of the public data sets")
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    args = parser.parse_args()
    for name in ("OMP", "MKL", "OPENBLAS", "BLIS", "RAYON"):
        os.environ[f"{name}_NUM_THREADS"] = str(args.threads)
    return Settings(args.data, args.threads)


def spacy_model() -> str:
    """The folder of the parser model that our examples load."""
    return os.environ.get("KELM_PARSER_MODEL") or str(CACHE / "models/en_core_web_sm-3.8.0")


def read_rows(path: Path) -> list[dict[str, Any]]:
    """The rows of a JSON Lines file, plain or gzipped."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines() if line.strip()]


def write_rows(path: Path, rows: list[dict[str, Any]]) -> Path:
    """Write a JSON Lines file and return its path."""
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@dataclass
class Run:
    """A finished process."""

    output: str
    seconds: float
    peak_mb: float
    laps: list[dict[str, Any]]

    @property
    def stages(self) -> dict[str, dict[str, float]]:
        """The seconds and items of each stage of `--timings`, summed over its laps."""
        totals: dict[str, dict[str, float]] = {}
        for lap in self.laps:
            total = totals.setdefault(lap["stage"], {"seconds": 0, "items": 0})
            for key in total:
                total[key] += lap[key]
        return totals

    def rows(self) -> list[dict[str, Any]]:
        """Its output as JSON Lines."""
        return [json.loads(line) for line in self.output.split("\n") if line]

    def rate(self, stage: str) -> float:
        """Items a second in a stage of `--timings`."""
        return self.stages[stage]["items"] / self.stages[stage]["seconds"]


def run(*command: object) -> Run:
    """Run a process to its end. Its peak memory is at least this script's own at the start."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        output, notes = out.read().decode(), err.read().decode()
    if child.returncode:
        sys.exit(f"{command[0]} failed:\n{notes}")
    laps = [
        json.loads(line) for line in notes.splitlines() if line[:1] == "{" and '"stage"' in line
    ]
    peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Run(output, seconds, peak_mb, laps)


def example(name: str, threads: int, *args: object) -> Run:
    """Run one of our examples, with `--timings`."""
    folder = Path(os.environ.get("KELM_EXAMPLES") or ROOT / "target/release/examples")
    return run(folder / name, *args, "--threads", threads, "--timings")


def report(
    feature: str,
    unit: str,
    ours: float,
    peer_name: str,
    peer: float,
    *,
    lower_is_better: bool = False,
    quality: str = "",
) -> None:
    """Print one row of the table; `quality` says how the results of this same run agreed."""
    ratio = peer / ours if lower_is_better else ours / peer
    cells = [feature, unit, figure(ours), peer_name, figure(peer), f"{ratio:.2f}x", quality]
    print("| " + " | ".join(cells) + " |", flush=True)


def figure(value: float) -> str:
    """Three digits, or a whole number."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
