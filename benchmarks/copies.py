"""Races from Parquet files to other files, with default options: converting, reshaping, partitioning and merging.

inlay is called from Python, or as a program where only that has the command. It alone syncs what it writes.
"""

import itertools
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

import inlay
import product
import tables
from contenders import DUCK, files_in
from timing import Case, Job, in_scratch_folders, options, race

SIZES = {"small": 10_000, "large": 1_000_000}
TABLES = {"trades": tables.trades, "reviews": tables.reviews}
MERGED_FILES = 20


@dataclass
class Source:
    """A table with the columns `id`, `time`, `region` (8 values) and `shop` (500), as one file from pyarrow."""

    path: Path
    rows: int

    def is_in(self, output: Path) -> bool:
        files = f"{output}/**/*.parquet" if output.is_dir() else output
        totals = "SELECT count(*), sum(hash(id, region)) FROM '{}'"
        return DUCK.sql(totals.format(files)).fetchall() == DUCK.sql(totals.format(self.path)).fetchall()


def source_of(table: str, rows: int) -> Source:
    path = product.CACHE / f"{table}-{rows}.parquet"
    if not path.exists():
        pq.write_table(TABLES[table](rows), path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return Source(path, rows)


def duck_copy(query: str, output: Path, settings: str = "") -> Job:
    return lambda: DUCK.execute(f"COPY ({query}) TO '{output}' (FORMAT parquet {settings})")


def convert_case(source: Source, name: str, folder: Path) -> Case:
    out = files_in(folder)
    jobs: dict[str, Job] = {
        "inlay": lambda: inlay.convert(source.path, out["inlay"], if_exists="replace"),
        "polars": lambda: pl.scan_parquet(source.path).sink_parquet(out["polars"], compression="snappy"),
        "duckdb": duck_copy(f"FROM '{source.path}'", out["duckdb"]),
    }
    return Case(name, jobs, lambda: source.is_in(out["inlay"]), out)


def reshape_case(source: Source, name: str, folder: Path) -> Case:
    out, names = files_in(folder), {"time": "seen"}
    reshaped = pl.scan_parquet(source.path).drop("shop").rename(names)
    jobs: dict[str, Job] = {
        "inlay": lambda: inlay.convert(source.path, out["inlay"], drop=["shop"], rename=names, if_exists="replace"),
        "polars": lambda: reshaped.sink_parquet(out["polars"], compression="snappy"),
        "duckdb": duck_copy(f"SELECT * EXCLUDE shop RENAME time AS seen FROM '{source.path}'", out["duckdb"]),
    }
    return Case(name, jobs, lambda: source.is_in(out["inlay"]), out)


def sort_case(key: str, source: Source, name: str, folder: Path) -> Case:
    out = files_in(folder)
    jobs: dict[str, Job] = {
        "inlay": lambda: inlay.convert(source.path, out["inlay"], sort_by=key, if_exists="replace"),
        "polars": lambda: pl.scan_parquet(source.path).sort(key).sink_parquet(out["polars"], compression="snappy"),
        "duckdb": duck_copy(f"FROM '{source.path}' ORDER BY {key}", out["duckdb"]),
    }
    return Case(name, jobs, lambda: source.is_in(out["inlay"]), out)


def partition_case(key: str, if_exists: str, source: Source, name: str, folder: Path) -> Case:
    """With `refuse`, each run makes a new folder. Otherwise it writes into that of the run before."""
    out, runs = files_in(folder, "lake"), itertools.count()

    def reset(who: str) -> None:
        if if_exists == "refuse":
            shutil.rmtree(out[who], ignore_errors=True)

    def with_polars() -> None:
        run = next(runs) if if_exists == "append" else 0
        target = pl.PartitionBy(
            out["polars"], key=key, file_path_provider=lambda file: f"{key}={file.partition_keys.item()}/{run}.parquet"
        )
        pl.scan_parquet(source.path).sink_parquet(target, compression="snappy", mkdir=True)

    def with_inlay(if_exists: str) -> None:
        inlay.convert(source.path, out["inlay"], partition_by=[key], if_exists=if_exists)  # type: ignore[arg-type]

    def is_right() -> bool:
        with_inlay("replace")
        return source.is_in(out["inlay"])

    mode = "APPEND" if if_exists == "append" else "OVERWRITE_OR_IGNORE"
    writers: dict[str, Job] = {
        "inlay": partial(with_inlay, if_exists),
        "polars": with_polars,
        "duckdb": duck_copy(f"FROM '{source.path}'", out["duckdb"], f", PARTITION_BY ({key}), {mode}"),
    }
    for write in writers.values() if if_exists != "refuse" else ():
        write()
    return Case(name, writers, is_right, reset=reset)


def merge_case(source: Source, name: str, folder: Path) -> Case:
    out, table, rows = files_in(folder), pq.read_table(source.path), source.rows // MERGED_FILES
    parts = [folder / f"part-{i:02}.parquet" for i in range(MERGED_FILES)]
    for i, part in enumerate(parts):
        pq.write_table(table.slice(i * rows, rows), part)
    jobs: dict[str, Job] = {
        "inlay": lambda: product.cli("merge", *parts, "-fo", out["inlay"]).check_returncode(),
        "polars": lambda: pl.scan_parquet(parts).sink_parquet(out["polars"], compression="snappy"),
        "duckdb": duck_copy(f"FROM '{folder}/part-*.parquet'", out["duckdb"]),
    }
    return Case(name, jobs, lambda: source.is_in(out["inlay"]), out)


def csv_case(source: Source, name: str, folder: Path) -> Case:
    out = files_in(folder, "csv")
    jobs: dict[str, Job] = {
        "inlay": lambda: inlay.convert(source.path, out["inlay"], if_exists="replace"),
        "polars": lambda: pl.scan_parquet(source.path).sink_csv(out["polars"]),
        "duckdb": lambda: DUCK.execute(f"COPY (FROM '{source.path}') TO '{out['duckdb']}'"),
    }
    return Case(name, jobs, lambda: source.is_in(out["inlay"]))


KINDS: dict[str, Callable[[Source, str, Path], Case]] = {
    "convert": convert_case,
    "reshape": reshape_case,
    "sort-by-number": partial(sort_case, "shop"),
    "sort-by-text": partial(sort_case, "region"),
    "8-partitions": partial(partition_case, "region", "refuse"),
    "500-partitions": partial(partition_case, "shop", "refuse"),
    "append": partial(partition_case, "region", "append"),
    "replace": partial(partition_case, "region", "replace_partitions"),
    "merge": merge_case,
    "csv": csv_case,
}


def cases(only: str) -> Iterator[Case]:
    def make(kind: str, size: str, table: str, name: str, folder: Path) -> Case:
        return KINDS[kind](source_of(table, SIZES[size]), name, folder)

    names = itertools.product(KINDS, SIZES, TABLES)
    return in_scratch_folders({"/".join(parts): partial(make, *parts) for parts in names}, only)


if __name__ == "__main__":
    arguments = options(__doc__)
    race(cases(arguments.only), arguments.turns)
