"""The forms of text that have parsers of their own, against Python's."""

import json
import random
import struct
from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

import product


def read_column(tmp_path, cells, **options):
    (tmp_path / "given.csv").write_text("id,value\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells)))
    return product.read(tmp_path / "given.csv", **options)["value"]


def random_doubles(rng, count):
    """Of every size, and around 1."""
    anywhere = [struct.unpack("d", struct.pack("Q", rng.randrange(1, 0x7FEF << 48)))[0] for _ in range(count)]
    return [
        rng.choice([1, -1]) * x for x in anywhere + [rng.random() * 10 ** rng.randint(-6, 15) for _ in range(count)]
    ]


@pytest.mark.parametrize("spelling", ["{!r}", "{:.6e}", "{:.0E}", "{:.15e}", "{:.16e}", "{:.18e}", "{:.21e}"])
def test_doubles_with_exponents_are_the_nearest(tmp_path, spelling):
    values = [*random_doubles(random.Random(1), 3000), 0.0, -0.0, 5e-324, 2.2250738585072014e-308, 1e23, 2.0**70]
    cells = [spelling.format(value) for value in values if abs(value) < 1e308]
    assert [repr(value) for value in read_column(tmp_path, cells).to_pylist()] == [repr(float(cell)) for cell in cells]


def test_a_late_number_that_no_double_gives_back_keeps_its_digits(tmp_path):
    rng = random.Random(2)
    for _ in range(60):
        digits = rng.choice([16, 17, 18, 19])
        first, *rest = rng.choices("123456789", k=digits)
        cell = f"{first}.{''.join(rest)}e{rng.randint(-20, 20)}"
        is_kept = Decimal(cell) in (Decimal(repr(float(cell))), Decimal(f"{float(cell):.{digits - 1}e}"))
        got = read_column(tmp_path, ["1.5e0"] * 30_000 + [cell])
        assert got[-1].as_py() == (float(cell) if is_kept else Decimal(cell)), cell
        assert (got.type == pa.float64()) == is_kept, cell


@pytest.mark.parametrize("cell", ["1e", "1e+", "1.5e1.5", "01.5e3", "1.5e3x", "1e999", "1e-999", "-e5"])
def test_a_late_cell_that_is_nearly_a_double_makes_text(tmp_path, cell):
    assert read_column(tmp_path, ["1.5e0"] * 60_000 + [cell])[-1].as_py() == cell


@pytest.mark.parametrize(
    "spelling",
    [
        "%m/%d/%Y",
        "%-d.%-m.%Y",
        "%-m-%-d-%Y %-H:%M",
        "%d/%m/%Y %H:%M:%S",
        "%-m/%-d/%Y %-I:%M:%S %p",
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_dates_that_end_in_the_year_are_read_in_their_order(tmp_path, spelling):
    rng = random.Random(3)
    times = [datetime(1678, 1, 1) + timedelta(seconds=rng.randrange(584 * 365 * 86_400)) for _ in range(20_000)]
    cells = [time.strftime(spelling) for time in times]
    expected = [datetime.strptime(cell, spelling.replace("%-", "%")) for cell in cells]
    assert read_column(tmp_path, cells).to_pylist() == (expected if ":" in spelling else [t.date() for t in expected])


@pytest.mark.parametrize(
    "cell",
    [
        "2/29/2023",
        "0/1/2024",
        "31/1/2024",
        "1/31-2024",
        "1/31/202",
        "1/31/20245",
        "1/31/2024 24:01",
        "1/31/2024 0:10 AM",
    ],
)
def test_a_late_cell_that_is_nearly_a_date_makes_text(tmp_path, cell):
    assert read_column(tmp_path, ["1/31/2024 9:05"] * 30_000 + [cell])[-1].as_py() == cell


def test_escaped_json_strings_are_decoded(tmp_path):
    rng = random.Random(4)
    texts = ["x" + "".join(rng.choices('aж語😀 \n"\\/\x01', k=rng.randrange(12))) for _ in range(2000)]
    (tmp_path / "given.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    assert product.read(tmp_path / "given.jsonl")["text"].to_pylist() == texts
