"""Writes 200 small files to the disk, one by one and as one partitioned folder, with and without syncing.

No peer syncs by itself. Where inlay does, a peer's files are synced for it: each file and its folder, or the whole file
system once for a partitioned folder.
"""

import itertools
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import inlay
from timing import Case, in_scratch_folders, options, race

FILES = 200
ROWS = 500


def sales(rows: int) -> pa.Table:
    random = np.random.default_rng(1)
    items = [f"item {number}" for number in random.integers(0, 90, rows)]
    return pa.table({"id": np.arange(rows), "amount": random.integers(0, 9999, rows) / 100, "item": items})


def sync_paths(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def case_of(name: str, folder: Path, writers: dict[str, Callable[[Path], object]], rows: int) -> Case:
    """Each run writes into a new folder."""
    numbers = itertools.count()

    def run(who: str) -> None:
        writers[who](folder / f"{who}-{next(numbers)}")

    def is_right() -> bool:
        return pq.read_table(next(folder.glob("inlay-*")))["id"].length() == rows

    return Case(name, {who: partial(run, who) for who in writers}, is_right)


def files_case(sync: bool, name: str, folder: Path) -> Case:
    table = sales(ROWS)
    frame = pl.DataFrame(table)

    def write_all(write: Callable[[Path], object], needs_sync: bool, to: Path) -> None:
        to.mkdir()
        for number in range(FILES):
            write(path := to / f"{number}.parquet")
            if needs_sync:
                sync_paths(path, to)

    writers: dict[str, Callable[[Path], object]] = {
        "inlay": partial(write_all, lambda path: inlay.write(table, path, sync=sync), False),
        "pyarrow": partial(write_all, lambda path: pq.write_table(table, path), sync),
        "polars": partial(write_all, lambda path: frame.write_parquet(path, compression="snappy"), sync),
    }
    return case_of(name, folder, writers, FILES * ROWS)


def folder_case(sync: bool, name: str, folder: Path) -> Case:
    table = sales(FILES * ROWS).append_column("store", pa.array(np.arange(FILES * ROWS) // ROWS))
    frame = pl.DataFrame(table)

    def peer(write: Callable[[Path], object], to: Path) -> None:
        write(to)
        if sync:
            subprocess.run(["sync", "--file-system", to], check=True)

    writers: dict[str, Callable[[Path], object]] = {
        "inlay": lambda to: inlay.write(table, to, partition_by=["store"], sync=sync),
        "pyarrow": partial(peer, lambda to: pq.write_to_dataset(table, to, ["store"])),
        "polars": partial(peer, lambda to: frame.write_parquet(to, compression="snappy", partition_by="store")),
    }
    return case_of(name, folder, writers, FILES * ROWS)


def cases(only: str) -> Iterator[Case]:
    makers: dict[str, Callable[[str, Path], Case]] = {}
    for kind, sync in {"synced": True, "unsynced": False}.items():
        makers |= {f"{kind}/files": partial(files_case, sync), f"{kind}/folder": partial(folder_case, sync)}
    return in_scratch_folders(makers, only)


if __name__ == "__main__":
    arguments = options(__doc__)
    race(cases(arguments.only), arguments.turns)
