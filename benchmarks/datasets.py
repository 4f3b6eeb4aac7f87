"""Races on datasets: a point lookup in one large file, many small files, and writing many partitions."""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

import inlay
import product
from contenders import DUCK, arrow_write, filters
from timing import Case, Job, options, race

ROWS = 20_000_000
PARTITIONS = 2_000

# Each runs in a process of its own, so that its peak memory is its own too.
COPY_PROGRAMS = {
    "inlay": """
import ctypes
library, stream = ctypes.CDLL(sys.argv[3]), (ctypes.c_void_p * 5)()
def copy(source, folder):
    assert library.inlay_read(source.encode(), None, stream) == 0
    assert library.inlay_write(stream, folder.encode(), b'{"partition_by": ["store"]}') == 0
""",
    "polars": """
import polars as pl
def copy(source, folder):
    pl.scan_parquet(source).sink_parquet(pl.PartitionBy(folder, key="store"), compression="snappy", mkdir=True)
""",
}
MEASURED = """
import sys, time
{program}
start = time.perf_counter()
copy(sys.argv[1], sys.argv[2])
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def sales(rows: int) -> pa.Table:
    """Sorted by `id`, with `store` in random order."""

    def draw(seed: int, count: int) -> pl.Expr:
        return (pl.col("id").hash(seed) % count).cast(pl.Int32)

    frame = pl.select(id=pl.int_range(rows, dtype=pl.Int64)).with_columns(
        store=draw(1, PARTITIONS), amount=draw(2, 100_000) / 100, item="item-" + draw(3, 5_000).cast(pl.String)
    )
    table = frame.to_arrow()
    return table.set_column(3, "item", table["item"].cast(pa.string()))


def sorted_file() -> Path:
    path = product.CACHE / "sales.parquet"
    if not path.exists():
        arrow_write(sales(ROWS), path.with_suffix(".partial"), write_page_index=True)
        path.with_suffix(".partial").rename(path)
    return path


def lookup_case(name: str, folder: Path) -> Case:
    """Ten separate look-ups of random rows in one file, which pyarrow or inlay wrote with its default pages."""
    path = sorted_file()
    if name.endswith("inlay"):
        path = folder / "sales.parquet"
        product.write(pq.read_table(sorted_file()), path)
    lookups = [
        filters(path, f"id = {wanted}") | {"pyarrow": partial(pq.read_table, path, filters=pc.field("id") == wanted)}
        for wanted in random.Random(1).sample(range(ROWS), 10)
    ]

    def look_up_all(who: str) -> list[object]:
        return [lookup[who]() for lookup in lookups]

    jobs: dict[str, Job] = {who: partial(look_up_all, who) for who in lookups[0]}
    return Case(name, jobs, lambda: all(map(product.same_values, look_up_all("inlay"), look_up_all("pyarrow"))))


def small_files_case(name: str, folder: Path) -> Case:
    """1,000 rows a file, in one folder or each in a partition. They are read, or only counted."""
    table, is_flat = sales(PARTITIONS * 1_000), name.endswith("flat")
    for number in range(PARTITIONS):
        path = folder / (f"{number:04}.parquet" if is_flat else f"part={number}/0.parquet")
        path.parent.mkdir(exist_ok=True)
        arrow_write(table.slice(number * 1_000, 1_000), path)
    if name.startswith("count"):
        counters: dict[str, Job] = {
            "inlay": lambda: inlay.scan(folder).count(),
            "pyarrow": lambda: ds.dataset(folder).count_rows(),
            "polars": lambda: pl.scan_parquet(folder).select(pl.len()).collect(),
            "duckdb": lambda: DUCK.sql(f"SELECT count(*) FROM '{folder}/**/*.parquet'").fetchall(),
        }
        return Case(name, counters, lambda: counters["inlay"]() == table.num_rows)
    jobs: dict[str, Job] = {
        "inlay": lambda: product.read(folder),
        "pyarrow": lambda: ds.dataset(folder, partitioning="hive").to_table(),
        "polars": lambda: pl.read_parquet(folder),
        "duckdb": lambda: DUCK.sql(f"FROM '{folder}/**/*.parquet'").to_arrow_table(),
    }
    return Case(
        name, jobs, lambda: product.same_values(product.read(folder, columns=table.column_names).sort_by("id"), table)
    )


def has_all_sales(folder: Path) -> bool:
    totals = "SELECT count(*), sum(hash(id, store::INTEGER, amount, item)) FROM '{}'"
    return (
        DUCK.sql(totals.format(folder / "*/*.parquet")).fetchall() == DUCK.sql(totals.format(sorted_file())).fetchall()
    )


def report_partitioning(name: str, folder: Path, turns: int) -> None:
    """From a file to a partitioned folder. Only inlay syncs what it wrote."""
    runs: dict[str, list[tuple[float, int]]] = {who: [] for who in COPY_PROGRAMS}
    for _ in range(turns):
        for who, program in COPY_PROGRAMS.items():
            shutil.rmtree(folder / who, ignore_errors=True)
            os.sync()
            arguments = [sorted_file(), folder / who, product.BUILD / "lib" / "libinlay.so"]
            seconds, peak = subprocess.check_output(
                [sys.executable, "-c", MEASURED.format(program=program), *arguments]
            ).split()
            runs[who].append((float(seconds), int(peak)))
    if not has_all_sales(folder / "inlay"):
        sys.exit(f"{name}: inlay's result is wrong")
    figures = []
    for who, own in runs.items():
        files = len(list((folder / who).glob("*/*")))
        figures.append(f"{who} {min(own)[0]:.2f} s, {max(peak for _, peak in own) / 1024:.0f} MiB, {files} files")
    print(f"{name:34} speed {min(runs['polars'])[0] / min(runs['inlay'])[0]:5.2f}x |", "; ".join(figures))


def cases(only: str) -> Iterator[Case]:
    builders: dict[str, Callable[[str, Path], Case]] = {
        "lookup/written-by-pyarrow": lookup_case,
        "lookup/written-by-inlay": lookup_case,
        "small-files/flat": small_files_case,
        "small-files/partitioned": small_files_case,
        "count/flat": small_files_case,
        "count/partitioned": small_files_case,
    }
    for name, build in builders.items():
        if re.search(only, name):
            with tempfile.TemporaryDirectory(dir=product.CACHE) as folder:
                yield build(name, Path(folder))


def main() -> None:
    arguments = options(__doc__)
    product.CACHE.mkdir(parents=True, exist_ok=True)
    race(cases(arguments.only), arguments.turns)
    if re.search(arguments.only, name := "partition/random-order"):
        with tempfile.TemporaryDirectory(dir=product.CACHE) as folder:
            report_partitioning(name, Path(folder), arguments.turns)


if __name__ == "__main__":
    main()
