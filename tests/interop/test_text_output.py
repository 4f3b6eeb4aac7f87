"""Printed text converts back to the same values, and says the same to other parsers."""

import csv
import io
import json
import math
import random
import struct
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import typed_tables
from product import cli, same_values


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def printed(table, style):
    pq.write_table(table, "given.parquet")
    run("convert", "given.parquet", "-o", "printed", "--to", style, "--force")
    return Path("printed").read_bytes().decode()


def back_from(table, style, with_schema=True):
    printed(table, style)
    Path("given.schema").write_text(run("schema", "given.parquet"))
    run("convert", "printed", "--from", style, "-o", "back.parquet", "-f", *["--schema", "given.schema"] * with_schema)
    return pq.read_table("back.parquet")


def stored(table):
    """As a file without Arrow's own schema gives it back."""
    pq.write_table(table, "plain.parquet", store_schema=False)
    return pq.read_table("plain.parquet")


@pytest.mark.parametrize("style", ["csv", "tsv", "jsonl", "json"])
def test_every_type_converts_back(style):
    table = typed_tables.table_of(typed_tables.columns())
    back, expected = back_from(table, style), stored(table)
    assert [name for name in table.column_names if not same_values(back.select([name]), expected.select([name]))] == []


@pytest.mark.parametrize("style", ["csv", "jsonl"])
@pytest.mark.parametrize(
    "columns",
    [
        {"n": [None, 1, None, None]},
        {"s": [None, "", "a,b", None, " "]},
        {"s": ["", None, None]},
        {"a": ["x", None, None], "b": ["", None, None]},
        {"a": [None, 1, None], "b": [None, "x", None]},
        {"1": [1.0, 2.0], "2": ["007", "1"], "sep=;": ["true", "false"]},
        {"day": ["2031-01-02", "2031-01-03"], "n": ["1", "2"]},
    ],
)
def test_rows_that_look_like_something_else_convert_back(columns, style):
    table = pa.table(columns)
    assert back_from(table, style).to_pydict() == columns


@pytest.mark.parametrize("style", ["csv", "jsonl"])
def test_plain_types_need_no_schema(style):
    arrays = typed_tables.columns()
    table = typed_tables.table_of(
        {name: arrays[name] for name in ("boolean", "int64", "double", "date", "utc_us", "string")}
    )
    assert same_values(back_from(table, style, with_schema=False), table)


def test_python_parses_the_same_values():
    rng = random.Random(11)
    texts = ["".join(rng.choices('ab ,"\\\n\r\t\x01é', k=rng.randrange(70))) for _ in range(20_000)]
    floats = [
        rng.choice(
            [
                struct.unpack("d", rng.randbytes(8))[0],
                round(rng.uniform(-1, 1) * 10 ** rng.randrange(16), rng.randrange(7)),
            ]
        )
        for _ in texts
    ]
    floats = [number if math.isfinite(number) else 0.0 for number in floats]
    integers = [rng.getrandbits(rng.randrange(1, 64)) * rng.choice([1, -1]) for _ in texts]
    decimals = [Decimal(number).scaleb(-4) for number in integers]
    micros = pa.array([rng.randrange(-(6 * 10**16), 25 * 10**16) for _ in texts], pa.timestamp("us"))
    table = pa.table(
        {"s": texts, "f": floats, "i": integers, "d": pa.array(decimals, pa.decimal128(19, 4)), "t": micros}
    )
    expected = [
        (s, Decimal(repr(f)), i, d, t)
        for s, f, i, d, t in zip(texts, floats, integers, decimals, micros.to_pylist(), strict=True)
    ]

    def values(rows):
        moment = type(expected[0][4]).fromisoformat
        return [(row["s"], Decimal(row["f"]), int(row["i"]), Decimal(row["d"]), moment(row["t"])) for row in rows]

    assert values(csv.DictReader(io.StringIO(printed(table, "csv"), newline=""))) == expected
    assert values(json.loads(printed(table, "json"), parse_float=Decimal, parse_constant=pytest.fail)) == expected


def test_no_text_runs_as_a_formula_in_a_spreadsheet():
    texts = ["=1+1", "+1", "-1", "@a", " =a", "\t=a", "a;=b", "＝1", "plain"]
    text = printed(pa.table({"=name": texts, "n": [-1] * len(texts)}), "spreadsheet")
    assert text.startswith("\ufeff")
    rows = list(csv.reader(io.StringIO(text[1:], newline="")))
    assert [row[0] for row in rows] == [
        "'=name",
        "'=1+1",
        "'+1",
        "'-1",
        "'@a",
        "' =a",
        "'\t'=a",
        "a;'=b",
        "'＝1",
        "plain",
    ]
    assert rows[1][1] == "-1"


def test_a_table_aligns_wide_characters():
    text = printed(pa.table({"s": ["日本語", "e\u0301", None, "a\nb"], "n": [1, 22, None, 4]}), "table")
    assert text.splitlines() == [
        "s          n",
        "------  ----",
        "日本語     1",
        "e\u0301         22",
        "null    null",
        "a\\nb       4",
    ]
