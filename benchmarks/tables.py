"""The race's main tables. One is real; the others are seeded imitations of common shapes."""

import subprocess
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from product import CACHE

Rng: TypeAlias = np.random.Generator


def vega_file(name: str) -> Path:
    """A real data file from the npm package vega-datasets."""
    path = CACHE / "vega" / "package" / "data" / name
    if not path.exists():
        folder = CACHE / "vega"
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["npm", "pack", "--silent", "vega-datasets@3.2.1"], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        with tarfile.open(folder / "vega-datasets-3.2.1.tgz") as archive:
            archive.extractall(folder, filter="data")
    return path


def words(rng: Rng, count: int) -> pa.Array:
    letters = np.array(list("etaoinshrdlucmfwypvbg"))
    return pa.array(["".join(rng.choice(letters, rng.integers(3, 10))) for _ in range(count)])


def pick(rng: Rng, values: pa.Array | list[object], rows: int, skew: float = 0) -> pa.Array:
    """Random choices, the first values the likeliest by Zipf's law with exponent `skew`."""
    weights = 1 / np.arange(1, len(values) + 1) ** skew
    return pa.array(values).take(rng.choice(len(values), rows, p=weights / weights.sum()))


def with_nulls(rng: Rng, values: pa.Array, share: float) -> pa.Array:
    return pc.if_else(rng.random(len(values)) < share, pa.scalar(None, values.type), values)


def money(cents: np.ndarray) -> pa.Array:
    limbs = np.stack([cents, cents >> 63], axis=1).astype(np.int64)
    return pa.Array.from_buffers(pa.decimal128(15, 2), len(cents), [None, pa.py_buffer(limbs)])


def offsets(rng: Rng, rows: int, mean_length: float) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(rng.poisson(mean_length, rows))]).astype(np.int32)


def flights() -> pa.Table:
    """Three million real US flights (Bureau of Transportation Statistics)."""
    table = pq.read_table(vega_file("flights-3m.parquet"))
    fields = [f.with_type(pa.string()) if f.type == pa.large_string() else f for f in table.schema]
    return table.cast(pa.schema(fields))


def lineitem(rows: int = 1_500_000) -> pa.Table:
    """The shape of TPC-H's lineitem: keys, decimals, dates, flags and free text."""
    rng = np.random.default_rng(1)
    quantity, shipped = rng.integers(1, 51, rows), rng.integers(8036, 10562, rows)
    vocabulary = words(rng, 900)
    return pa.table(
        {
            "orderkey": np.cumsum(rng.random(rows) < 0.25),
            "partkey": rng.integers(1, 200_001, rows),
            "suppkey": rng.integers(1, 10_001, rows),
            "linenumber": rng.integers(1, 8, rows, dtype=np.int32),
            "quantity": money(quantity * 100),
            "price": money(quantity * rng.integers(90_000, 210_000, rows)),
            "discount": money(rng.integers(0, 11, rows)),
            "returnflag": pick(rng, ["N", "R", "A"], rows, 0.7),
            "shipdate": pa.array(shipped.astype(np.int32), pa.date32()),
            "receiptdate": pa.array((shipped + rng.integers(1, 31, rows)).astype(np.int32), pa.date32()),
            "instruct": pick(rng, ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"], rows),
            "shipmode": pick(rng, ["AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB", "REG AIR"], rows),
            "comment": pc.binary_join_element_wise(*(pick(rng, vocabulary, rows, 1) for _ in range(4)), " "),
        }
    )


def events(rows: int = 1_500_000) -> pa.Table:
    """A service's request log: rising times, unique ids, skewed paths, scattered nulls."""
    rng = np.random.default_rng(2)
    vocabulary = words(rng, 300)
    paths = pc.binary_join_element_wise("/api/v2", *(pick(rng, vocabulary, 20_000) for _ in range(3)), "/")
    ids = np.frombuffer(rng.bytes(rows * 8).hex().encode(), "S16")
    return pa.table(
        {
            "time": pa.array(1_767_225_600_000_000 + np.cumsum(rng.integers(1, 2000, rows)), pa.timestamp("us", "UTC")),
            "request_id": pa.array(ids).cast(pa.string()),
            "user_id": with_nulls(rng, pick(rng, rng.integers(1, 1 << 40, 100_000), rows, 0.9), 0.2),
            "path": pick(rng, paths, rows, 1.1),
            "status": pick(rng, pa.array([200, 304, 404, 302, 500, 503], pa.int32()), rows, 3),
            "latency_ms": rng.lognormal(3, 1, rows).round(3),
            "bytes": with_nulls(rng, pa.array(rng.lognormal(8, 2, rows).astype(np.int64)), 0.05),
            "cached": rng.random(rows) < 0.3,
            "error": with_nulls(rng, pick(rng, vocabulary, rows, 1), 0.97),
        }
    )


def orders(rows: int = 500_000) -> pa.Table:
    """Nested documents: a nullable struct, a list of structs, a list of strings and a map."""
    rng = np.random.default_rng(3)
    vocabulary = words(rng, 2000)
    items, tags, attributes = offsets(rng, rows, 3), offsets(rng, rows, 2), offsets(rng, rows, 1.5)
    keys = vocabulary[:30].take(np.arange(attributes[-1]) % 30)
    return pa.table(
        {
            "id": np.arange(rows),
            "address": pa.StructArray.from_arrays(
                [pick(rng, vocabulary, rows, 1), with_nulls(rng, pa.array(rng.integers(10_000, 99_999, rows)), 0.1)],
                ["city", "zip"],
                mask=pa.array(rng.random(rows) < 0.1),
            ),
            "items": pa.ListArray.from_arrays(
                items,
                pa.StructArray.from_arrays(
                    [
                        rng.integers(1, 50_000, items[-1]),
                        rng.integers(1, 6, items[-1], dtype=np.int32),
                        rng.lognormal(3, 1, items[-1]).round(2),
                    ],
                    ["sku", "count", "price"],
                ),
            ),
            "tags": pa.ListArray.from_arrays(tags, pick(rng, vocabulary[:200], tags[-1], 1)),
            "attributes": pa.MapArray.from_arrays(attributes, keys, pick(rng, vocabulary, attributes[-1], 1)),
        }
    )


def shop_keys(rng: Rng, rows: int) -> dict[str, pa.Array]:
    """A number for each row, times in order over three months, 8 regions and 500 shops."""
    return {
        "id": pa.array(rng.permutation(rows)),
        "time": pa.array(1_767_225_600_000 + np.sort(rng.integers(0, 90 * 86_400_000, rows)), pa.timestamp("ms")),
        "region": pick(rng, words(rng, 8), rows, 0.5),
        "shop": pa.array(rng.integers(0, 500, rows, dtype=np.int32)),
    }


def trades(rows: int) -> pa.Table:
    """Mostly numbers: a price that wanders, round lots and a few flags."""
    rng = np.random.default_rng(7)
    price = 100 + np.cumsum(rng.integers(-2, 3, rows)) / 100
    columns = {
        "symbol": pick(rng, pc.utf8_upper(words(rng, 3000)), rows, 1),
        "price": price,
        "bid": with_nulls(rng, pa.array(price - rng.integers(1, 9, rows) / 100), 0.1),
        "lots": (rng.zipf(2, rows) % 1000 * 100).astype(np.int32),
        "is_buy": rng.random(rows) < 0.5,
    }
    return pa.table(shop_keys(rng, rows) | columns)


def reviews(rows: int) -> pa.Table:
    """Mostly text: a short title, and a body of about 100 bytes that a third of the rows lack."""
    rng = np.random.default_rng(8)
    vocabulary = words(rng, 20_000)

    def text(mean_words: float) -> pa.Array:
        ends = offsets(rng, rows, mean_words)
        return pc.binary_join(pa.ListArray.from_arrays(ends, pick(rng, vocabulary, ends[-1], 1)), " ")

    columns = {"stars": pick(rng, [5, 4, 1, 3, 2], rows, 1), "title": text(3), "body": with_nulls(rng, text(15), 0.3)}
    return pa.table(shop_keys(rng, rows) | columns)


def wide(columns: int = 5000, rows: int = 1000) -> pa.Table:
    """A feature store's table, where the footer is most of the work."""
    rng = np.random.default_rng(4)
    return pa.table({f"feature_{i}": rng.random(rows, np.float32) for i in range(columns)})


FLAT = ("flights", "lineitem", "events")
# Each table with a filter that keeps about one row in a hundred, in SQL that every contender reads.
TABLES: dict[str, tuple[Callable[[], pa.Table], str]] = {
    "flights": (flights, "origin = 'SFO' AND delay > 0"),
    "lineitem": (lineitem, "suppkey < 100"),
    "events": (events, "status = 500"),
    "orders": (orders, "id >= 250000 AND id < 255000"),
}
