"""Races the conversion of CSV and JSON Lines to Parquet, on text as people and other programs write it."""

import csv
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import contenders
import inlay
import timing
from tables import Rng, words
from timing import Case

Columns = dict[str, list[object]]


def phrases(rng: Rng, vocabulary: list[str], rows: int, size: int) -> list[object]:
    return [" ".join(vocabulary[i] for i in row) for row in rng.integers(0, len(vocabulary), (rows, size)).tolist()]


def quoted(rng: Rng, rows: int) -> Columns:
    vocabulary = [*words(rng, 300).to_pylist(), *["a, b", '"so"', "end.\n"] * 8]
    return {
        "id": list(range(rows)),
        "title": phrases(rng, vocabulary, rows, 3),
        "body": phrases(rng, vocabulary, rows, 12),
    }


def non_ascii(rng: Rng, rows: int) -> Columns:
    def script(first: int) -> list[str]:
        return ["".join(map(chr, first + rng.integers(0, 30, rng.integers(2, 7)))) for _ in range(2000)]

    return {
        "id": list(range(rows)),
        "ru": phrases(rng, script(0x430), rows, 4),
        "ja": phrases(rng, script(0x3041), rows, 4),
    }


def us_dates(rng: Rng, rows: int) -> Columns:
    times = [datetime(2015, 1, 1) + timedelta(seconds=second) for second in rng.integers(0, 3 * 10**8, rows).tolist()]
    return {
        "id": list(range(rows)),
        "day": [f"{time:%m/%d/%Y}" for time in times],
        "short": [f"{time.month}/{time.day}/{time.year}" for time in times],
        "time": [f"{time:%m/%d/%Y %I:%M:%S %p}" for time in times],
    }


def exponents(rng: Rng, rows: int) -> Columns:
    values = (rng.standard_normal((4, rows)) * 10.0 ** rng.integers(-30, 30, (4, rows))).tolist()
    rounded = {f"rounded{i}": [float(f"{value:.6e}") for value in values[i]] for i in range(2)}
    return {"id": list(range(rows)), **rounded, "exact2": values[2], "exact3": values[3]}


def wide(rng: Rng, rows: int) -> Columns:
    numbers = rng.integers(0, 10**5, (1000, rows // 100))
    return {"id": list(range(rows // 100))} | {
        f"c{i}": (row / 100 if i % 2 else row).tolist() for i, row in enumerate(numbers)
    }


def sparse(rng: Rng, rows: int) -> Columns:
    """Each row has about 5 of 200 columns."""
    columns: Columns = {"id": list(range(rows // 2))}
    for i in range(200):
        column = columns[f"field_{i}"] = [None] * (rows // 2)
        for row in rng.integers(0, rows // 2, rows // 80).tolist():
            column[row] = row * 7 if i % 2 else f"tag{row % 50}"
    return columns


TEXTS: list[Callable[[Rng, int], Columns]] = [quoted, non_ascii, us_dates, exponents, wide, sparse]


def write_text(columns: Columns, path: Path) -> None:
    rows = zip(*columns.values(), strict=True)
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([columns, *rows])
            return
        for row in rows:
            print(
                json.dumps({name: value for name, value in zip(columns, row, strict=True) if value is not None}),
                file=file,
            )


def conversion(name: str, columns: Columns, given: Path) -> Case:
    """Peers that fail on the text are left out, and so are those that leave as text what inlay parses."""
    out = contenders.files_in(given.parent)
    jobs = contenders.converters(given, out) | {
        "inlay": lambda: inlay.convert(given, out["inlay"], if_exists="replace")
    }

    def count_parsed(who: str) -> int:
        try:
            jobs[who]()
        except Exception:
            return -1
        return sum(field.type not in (pa.string(), pa.large_string()) for field in pq.read_schema(out[who]))

    def is_right() -> bool:
        got = pq.read_table(out["inlay"])
        kept = [field.name for field in got.schema if not pa.types.is_temporal(field.type)]
        return all(got[column].to_pylist() == columns[column] for column in kept)

    parsed = {who: count_parsed(who) for who in jobs}
    most = min(parsed["inlay"], max(count for who, count in parsed.items() if who != "inlay"))
    return Case(name, {who: job for who, job in jobs.items() if parsed[who] >= most}, is_right)


def cases(only: str) -> Iterator[Case]:
    for size, rows in {"small": 2000, "large": 100_000}.items():
        for extension in ("csv", "jsonl"):
            for make in TEXTS:
                if not re.search(only, name := f"{extension}/{size}/{make.__name__}"):
                    continue
                with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
                    columns, given = make(np.random.default_rng(30), rows), Path(folder, f"given.{extension}")
                    write_text(columns, given)
                    yield conversion(name, columns, given)


if __name__ == "__main__":
    arguments = timing.options(__doc__)
    timing.race(cases(arguments.only), arguments.turns)
