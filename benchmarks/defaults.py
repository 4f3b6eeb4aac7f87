"""What a Python user gets without choosing: inlay's own calls beside those of Polars.

`$INLAY_BASELINE` may name the build folder of an earlier release. The `beside-baseline` cases then compare the time
that the two builds spend outside the codec, which is all of the time for an uncompressed file.
"""

import ctypes
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import inlay
import product
import timing
from contenders import arrow_write, files_in
from tables import FLAT, TABLES
from timing import Case, Job

Plan = Callable[[str, pa.Table, Path], Case]


def into_polars(name: str, own: Path, peer: Path) -> Case:
    jobs: dict[str, Job] = {"inlay": lambda: pl.DataFrame(inlay.read(own)), "polars": lambda: pl.read_parquet(peer)}
    return Case(name, jobs, lambda: pl.DataFrame(inlay.read(own)).equals(pl.read_parquet(peer)))


def write(options: dict[str, Any], name: str, table: pa.Table, folder: Path) -> Case:
    out, frame = files_in(folder), pl.DataFrame(table)
    jobs: dict[str, Job] = {
        "inlay": lambda: inlay.write(frame, out["inlay"], **options),
        "polars": lambda: frame.write_parquet(out["polars"], compression="snappy"),
    }
    return Case(name, jobs, lambda: pl.read_parquet(out["inlay"]).equals(pl.read_parquet(out["polars"])), out)


def read(name: str, table: pa.Table, folder: Path) -> Case:
    """Both read one file that pyarrow wrote."""
    arrow_write(table, path := folder / "given.parquet")
    return into_polars(name, path, path)


def reread(options: dict[str, Any], name: str, table: pa.Table, folder: Path) -> Case:
    """Each reads the file that it wrote itself."""
    written = write(options, name, table, folder)
    for job in written.jobs.values():
        job()
    return into_polars(name, written.outputs["inlay"], written.outputs["polars"])


def beside_baseline(is_writing: bool, name: str, table: pa.Table, folder: Path) -> Case:
    """Both builds go through their C API, and read one file that pyarrow wrote."""
    baseline = ctypes.CDLL(str(Path(os.environ["INLAY_BASELINE"]) / "lib" / "libinlay.so"))
    path = folder / "given.parquet"
    arrow_write(table, path, "uncompressed")
    jobs: dict[str, Job] = {}
    for who, library in (("inlay", product.library()), ("baseline", baseline)):
        jobs[who] = partial(write_with, library, table, path) if is_writing else partial(read_with, library, path)
    return Case(name, jobs, lambda: product.same_values(read_with(product.library(), path), pq.read_table(path)))


def write_with(library: ctypes.CDLL, table: pa.Table, path: Path) -> None:
    stream = product.ArrowArrayStream()
    table.to_reader()._export_to_c(ctypes.addressof(stream))
    if library.inlay_write(stream, bytes(path), json.dumps({"compression": "uncompressed"}).encode()) != 0:
        raise RuntimeError("inlay_write failed")


def read_with(library: ctypes.CDLL, path: Path) -> pa.Table:
    stream = product.ArrowArrayStream()
    if library.inlay_read(bytes(path), None, stream) != 0:
        raise RuntimeError("inlay_read failed")
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()


def plans() -> dict[str, Plan]:
    found: dict[str, Plan] = {"read": read}
    for label, options in (("default", {}), ("compact", {"encodings": "compact"})):
        found |= {f"{plan.__name__}/{label}": partial(plan, options) for plan in (write, reread)}
    if "INLAY_BASELINE" in os.environ:
        found["write/beside-baseline"] = partial(beside_baseline, True)
        found["read/beside-baseline"] = partial(beside_baseline, False)
    return found


def cases(only: str) -> Iterator[Case]:
    for title, (make, _) in TABLES.items():
        names = {f"{kind}/{title}": plan for kind, plan in plans().items()}
        chosen = {name: plan for name, plan in names.items() if re.search(only, name)}
        table = make().combine_chunks() if chosen else None
        for name, plan in chosen.items():
            with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
                yield plan(name, table, Path(folder))


if __name__ == "__main__":
    arguments = timing.options(__doc__)
    timing.race(cases(arguments.only), arguments.turns, FLAT)
