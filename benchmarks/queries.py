"""Races SQL over inlay's readers against the same engine on its own readers."""

import math
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import inlay
import tables
from contenders import DUCK
from timing import THREADS, Case, options, race

TABLES: dict[str, Callable[[], pa.Table]] = {
    "flights": tables.flights,
    "lineitem": tables.lineitem,
    "events": tables.events,
    "tiny": lambda: pa.table({"n": range(100), "word": [f"word {n % 7}" for n in range(100)]}),
    "suppliers": lambda: pa.table({"suppkey": range(1, 10_001), "nation": [f"nation {n % 25}" for n in range(10_000)]}),
}
QUERIES = {
    "average": "SELECT avg(delay) FROM flights",
    "scan": "SELECT max(time), max(request_id), count(user_id), sum(length(path)), avg(latency_ms) FROM events",
    "filter": "SELECT date, delay, distance, destination FROM flights WHERE origin = 'SFO' AND delay > 0",
    "filter-sum": "SELECT sum(price * discount), max(comment) FROM lineitem WHERE suppkey < 100",
    "few-groups": "SELECT returnflag, shipmode, sum(quantity), avg(price), count(*) FROM lineitem GROUP BY ALL",
    "many-groups": "SELECT user_id, count(*), sum(bytes) FROM events GROUP BY ALL",
    "top-k": "SELECT time, path, latency_ms FROM events ORDER BY latency_ms DESC LIMIT 10",
    "join": "SELECT nation, sum(price) FROM lineitem JOIN suppliers USING (suppkey) GROUP BY ALL",
}
# Averaged apart from those.
OTHER_QUERIES = {
    "one-group": "SELECT origin, count(*) FROM flights GROUP BY ALL",
    "function": "SELECT count(*) FROM events WHERE upper(path) LIKE '%AB%'",
    "latest": "SELECT time, request_id, path, status FROM events ORDER BY time DESC LIMIT 5",
    "first-rows": "SELECT orderkey, shipmode, comment FROM lineitem LIMIT 5",
    "filtered-join": "SELECT max(comment) FROM lineitem JOIN suppliers USING (suppkey) WHERE nation = 'nation 3'",
    "start-up": "SELECT word, sum(n) FROM tiny GROUP BY ALL",
}
WRITERS = {"parquet": pq.write_table, "csv": pyarrow.csv.write_csv}


def with_inlay(sql: str, files: dict[str, Path]) -> pa.Table:
    return pa.table(inlay.query(sql, files, threads=THREADS))


def with_duckdb(sql: str, files: dict[str, Path]) -> pa.Table:
    for name, path in files.items():
        sql = re.sub(rf"\b{name}\b", f"'{path}'", sql)
    return DUCK.execute(sql).to_arrow_table()


def agree(sql: str, files: dict[str, Path]) -> bool:
    """Sums of floats depend on their order, and each reader infers its own types for CSV."""
    own, peer = (
        sorted(zip(*run(sql, files).to_pydict().values(), strict=True), key=repr) for run in (with_inlay, with_duckdb)
    )
    cells = (pair for rows in zip(own, peer, strict=True) for pair in zip(*rows, strict=True))
    return len(own) == len(peer) and all(a == b or math.isclose(a, b) for a, b in cells)


def cases(only: str, folder: Path) -> Iterator[Case]:
    @cache
    def stored(table: str, kind: str) -> Path:
        WRITERS[kind](TABLES[table](), folder / f"{table}.{kind}")
        return folder / f"{table}.{kind}"

    for kind in WRITERS:
        others = {f"other/{name}": sql for name, sql in OTHER_QUERIES.items() if kind == "parquet"}
        for name, sql in (QUERIES | others).items():
            if re.search(only, f"{kind}/{name}"):
                files = {table: stored(table, kind) for table in TABLES if table in sql}
                jobs = {"inlay": partial(with_inlay, sql, files), "duckdb": partial(with_duckdb, sql, files)}
                yield Case(f"{kind}/{name}", dict(jobs), partial(agree, sql, files))


if __name__ == "__main__":
    arguments = options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        race(cases(arguments.only, Path(scratch)), arguments.turns)
