"""Races on a data lake's chores: sorting, compacting small files, and taking rows by number."""

import itertools
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

import product
import tables
from contenders import DUCK, files_in
from timing import THREADS, Case, Job, in_scratch_folders, options, race

SMALL_FILES = 2_000
SORTS = {
    "number": {"events": ["latency_ms"], "lineitem": ["partkey"], "flights": ["distance"]},
    "text-time": {
        "events": ["path", "time"],
        "shuffled-events": ["path", "time"],
        "lineitem": ["shipmode", "shipdate"],
        "flights": ["origin", "date"],
    },
}


def shuffled_events(rows: int) -> pa.Table:
    return tables.events(rows).take(np.random.default_rng(5).permutation(rows))


TABLES: dict[str, Callable[[], pa.Table]] = {
    "events": lambda: tables.events(3_000_000),
    "shuffled-events": lambda: shuffled_events(3_000_000),
    "lineitem": lambda: tables.lineitem(3_000_000),
    "flights": tables.flights,
}


def sort_case(make_table: Callable[[], pa.Table], keys: list[str], is_limited: bool, name: str, folder: Path) -> Case:
    """With a limit, the table is four times as large. Polars has no limit, and sorts in memory all the same."""
    table, source, out = make_table(), folder / "source.parquet", files_in(folder)
    pq.write_table(table, source)
    limit = table.nbytes // 4
    flags = ["--memory-limit", str(limit)] if is_limited else []
    limited_duck = duckdb.connect(config={"threads": THREADS, "temp_directory": str(folder / "spill")})
    statement = f"COPY (FROM '{source}' ORDER BY {', '.join(keys)}) TO '{out['duckdb']}' (COMPRESSION snappy)"
    # DuckDB runs out of memory at the smaller limits, and then gets the least multiple that it can do with.
    for factor in itertools.count(1) if is_limited else ():
        try:
            limited_duck.execute(f"SET memory_limit = '{factor * limit}B'; {statement}")
            print(f"{name}: DuckDB has {factor} times the limit of {limit / 1e6:.0f} MB")
            break
        except duckdb.OutOfMemoryException:
            continue

    def convert() -> None:
        product.cli("convert", source, "--sort-by", ",".join(keys), "-fo", out["inlay"], *flags).check_returncode()

    def sort_with_polars() -> None:
        pl.scan_parquet(source).sort(keys, nulls_last=True).sink_parquet(out["polars"], compression="snappy")

    def is_right() -> bool:
        return product.same_values(pq.read_table(out["inlay"]), table.sort_by([(key, "ascending") for key in keys]))

    jobs = {
        "inlay": convert,
        "polars": sort_with_polars,
        "duckdb": lambda: (limited_duck if is_limited else DUCK).execute(statement),
    }
    return Case(name, dict(jobs), is_right, out)


def compaction_case(rows_in_file: int, name: str, folder: Path) -> Case:
    """Each contender starts from fresh links to the files, and ends with one file in their place."""
    table = tables.events(SMALL_FILES * rows_in_file)
    (originals := folder / "originals").mkdir()
    for i in range(SMALL_FILES):
        pq.write_table(table.slice(i * rows_in_file, rows_in_file), originals / f"{i:05}.parquet")
    names = sorted(path.name for path in originals.iterdir())

    def link_files(who: str) -> None:
        shutil.rmtree(folder / who, ignore_errors=True)
        (folder / who).mkdir()
        for file in names:
            (folder / who / file).hardlink_to(originals / file)

    def remove_files(lake: Path) -> None:
        for file in names:
            (lake / file).unlink()

    def with_polars() -> None:
        lake = folder / "polars"
        pl.scan_parquet(lake / "*.parquet").sink_parquet(lake / "all.new", compression="snappy")
        remove_files(lake)

    def with_duckdb() -> None:
        lake = folder / "duckdb"
        DUCK.execute(f"COPY (FROM '{lake}/*.parquet') TO '{lake}/all.new' (FORMAT parquet)")
        remove_files(lake)

    jobs: dict[str, Job] = {
        "inlay": lambda: product.cli("compact", folder / "inlay").check_returncode(),
        "polars": with_polars,
        "duckdb": with_duckdb,
    }
    return Case(name, jobs, lambda: product.same_values(pq.read_table(folder / "inlay"), table), reset=link_files)


def take_case(make_table: Callable[[], pa.Table], name: str, folder: Path) -> Case:
    table = make_table()
    product.write(table, path := folder / "source.parquet")
    rows = np.random.default_rng(6).integers(0, table.num_rows, 256)
    jobs = {"inlay": lambda: product.read(path, take=rows.tolist()), "pyarrow": lambda: ds.dataset(path).take(rows)}
    return Case(name, dict(jobs), lambda: product.same_values(jobs["inlay"](), table.take(rows)))


def cases(only: str) -> Iterator[Case]:
    makers: dict[str, Callable[[str, Path], Case]] = {}
    for (kind, by_table), place in itertools.product(SORTS.items(), ["memory", "disk"]):
        for table, keys in by_table.items():
            makers[f"sort/{place}/{kind}/{table}"] = partial(sort_case, TABLES[table], keys, place == "disk")
    makers |= {f"compact/{rows}-rows": partial(compaction_case, rows) for rows in (100, 2000)}
    makers |= {f"take/{table}": partial(take_case, TABLES[table]) for table in ("events", "lineitem", "flights")}
    return in_scratch_folders(makers, only)


if __name__ == "__main__":
    arguments = options(__doc__)
    race(cases(arguments.only), arguments.turns)
