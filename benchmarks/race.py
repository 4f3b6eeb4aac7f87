"""Races inlay against pyarrow, Polars and DuckDB on files in memory, and checks its results."""

import ctypes
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import contenders
import product
import timing
from contenders import DUCK, arrow_write, files_in, one_file, readers, writers
from shapes import SHAPES
from tables import FLAT, TABLES, wide
from timing import Case, Job

Plan = Callable[[str, pa.Table, Path], Case]
PIECE_BYTES = 256 << 10


def snappy_alone(call: str, pieces: list[pa.Buffer]) -> Job:
    """Through the system's Snappy, as in inlay. pyarrow brings another build, whose speed differs."""
    library = ctypes.CDLL(subprocess.check_output(["cc", "-print-file-name=libsnappy.so"], text=True).strip())
    function, out = library[call], ctypes.create_string_buffer(2 * PIECE_BYTES)

    def run() -> None:
        for piece in pieces:
            source = ctypes.c_void_p(piece.address), ctypes.c_size_t(piece.size)
            if function(*source, out, ctypes.byref(ctypes.c_size_t(len(out)))) != 0:
                raise RuntimeError(f"{call} failed")

    return run


def floors(table: pa.Table, uncompressed: Path, codec_name: str, is_writing: bool) -> dict[str, Job]:
    """One copy of the table's bytes, and the codec alone on the bytes of an uncompressed file."""
    source, target = np.ones(table.nbytes, np.uint8), np.ones(table.nbytes, np.uint8)
    jobs: dict[str, Job] = {"memcpy": lambda: np.copyto(target, source)}
    if codec_name == "uncompressed":
        return jobs
    codec = pa.Codec(codec_name, 1 if codec_name == "zstd" else None)
    content = pa.py_buffer(uncompressed.read_bytes())
    pieces = [content[at : at + PIECE_BYTES] for at in range(0, content.size, PIECE_BYTES)]
    if is_writing and codec_name == "snappy":
        return jobs | {"codec": snappy_alone("snappy_compress", pieces)}
    if is_writing:
        return jobs | {"codec": lambda: sum(codec.compress(piece).size for piece in pieces)}
    packed = [codec.compress(piece) for piece in pieces]
    if codec_name == "snappy":
        return jobs | {"codec": snappy_alone("snappy_uncompress", packed)}
    sizes = [piece.size for piece in pieces]
    return jobs | {"codec": lambda: sum(piece.size for piece in map(codec.decompress, packed, sizes))}


def reading(name: str, jobs: dict[str, Job], expected: pa.Table, bounds: dict[str, Job] | None = None) -> Case:
    return Case(name, jobs, lambda: product.same_values(jobs["inlay"](), expected), floors=bounds or {})


def write(codec: str, name: str, table: pa.Table, folder: Path) -> Case:
    out = files_in(folder)
    product.write(table, out["inlay"], compression="uncompressed")
    bounds = floors(table, out["inlay"], codec, is_writing=True)
    jobs = writers(table, out, codec)
    return Case(name, jobs, lambda: product.same_values(pq.read_table(out["inlay"]), table), out, bounds)


def read(codec: str, name: str, table: pa.Table, folder: Path, **layout: object) -> Case:
    """Everyone reads one file that pyarrow wrote."""
    path = folder / "given.parquet"
    arrow_write(table, path, "uncompressed", **layout)
    bounds = floors(table, path, codec, is_writing=False)
    arrow_write(table, path, codec, **layout)
    return reading(name, readers(one_file(path)), table, bounds)


def read_delta(name: str, table: pa.Table, folder: Path) -> Case:
    encodings = {"INT32": "DELTA_BINARY_PACKED", "INT64": "DELTA_BINARY_PACKED", "BYTE_ARRAY": "DELTA_BYTE_ARRAY"}
    arrow_write(table[:0], folder / "empty.parquet")
    leaves = pq.read_metadata(folder / "empty.parquet").schema
    chosen = {leaf.path: encodings[leaf.physical_type] for leaf in leaves if leaf.physical_type in encodings}
    return read("snappy", name, table, folder, use_dictionary=False, column_encoding=chosen)


def read_from(peer: str, name: str, table: pa.Table, folder: Path) -> Case:
    out = files_in(folder)
    writers(table, out, "uncompressed")[peer]()
    bounds = floors(table, out[peer], "snappy", is_writing=False)
    writers(table, out)[peer]()
    return reading(name, readers(one_file(out[peer])), pq.read_table(out[peer]), bounds)


def read_views(name: str, table: pa.Table, folder: Path) -> Case:
    """Strings as views, which is the layout that Polars reads into."""
    path = folder / "given.parquet"
    arrow_write(table, path)
    return reading(name, readers(one_file(path)) | {"inlay": lambda: product.read(path, strings="view")}, table)


def reread(codec: str, name: str, table: pa.Table, folder: Path) -> Case:
    """Everyone reads the file that it wrote itself."""
    out = files_in(folder)
    product.write(table, out["inlay"], compression="uncompressed")
    bounds = floors(table, out["inlay"], codec, is_writing=False)
    for job in writers(table, out, codec).values():
        job()
    return reading(name, readers(out), table, bounds)


def filtered(condition: str, name: str, table: pa.Table, folder: Path) -> Case:
    path = folder / "given.parquet"
    arrow_write(table, path, "uncompressed")
    bounds = floors(table, path, "snappy", is_writing=False)
    arrow_write(table, path, write_page_index=True)
    DUCK.register("source", table.append_column("position", pa.array(np.arange(table.num_rows))))
    kept = DUCK.sql(f"SELECT position FROM source WHERE {condition} ORDER BY 1").to_arrow_table()[0]
    return reading(name, contenders.filters(path, condition), table.take(kept), bounds)


def footer(name: str, table: pa.Table, folder: Path) -> Case:
    path, columns = folder / "given.parquet", ["feature_7", "feature_2500", "feature_4999"]
    arrow_write(table, path, row_group_size=100)
    return reading(name, readers(one_file(path), columns), table.select(columns))


def same_plain_columns(got: pa.Table, table: pa.Table) -> bool:
    """Text has no types, so only the columns that everyone infers alike are compared."""
    plain = [field.name for field in table.schema if field.type in (pa.int64(), pa.float64(), pa.string(), pa.bool_())]
    return got.column_names == table.column_names and product.same_values(got.select(plain), table.select(plain))


def convert(extension: str, name: str, table: pa.Table, folder: Path) -> Case:
    out, path, frame = files_in(folder), folder / f"given.{extension}", pl.DataFrame(table)
    (frame.write_csv if extension == "csv" else frame.write_ndjson)(path)
    jobs = contenders.converters(path, out)
    return Case(name, jobs, lambda: same_plain_columns(pq.read_table(out["inlay"]), table), out)


def print_text(extension: str, name: str, table: pa.Table, folder: Path) -> Case:
    out, path = files_in(folder, extension), folder / "given.parquet"
    arrow_write(table, path)
    jobs: dict[str, Job] = {
        "inlay": lambda: contenders.inlay_convert(path, out["inlay"]),
        "duckdb": lambda: DUCK.execute(f"COPY (FROM '{path}') TO '{out['duckdb']}'"),
    }

    def is_right() -> bool:
        got = DUCK.sql(f"FROM '{out['inlay']}'").to_arrow_table()
        # In JSON, DuckDB takes integers of both signs for 128-bit ones.
        fields = [field.with_type(pa.int64()) if field.type == pa.decimal128(38) else field for field in got.schema]
        return same_plain_columns(got.cast(pa.schema(fields)), table)

    return Case(name, jobs, is_right)


def write_arrow_file(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)


def read_arrow_file(path: Path) -> pa.Table:
    """Into memory of its own and validated, as inlay reads it."""
    table = pa.ipc.open_file(pa.OSFile(str(path))).read_all()
    table.validate(full=True)
    return table


def write_ipc(name: str, table: pa.Table, folder: Path) -> Case:
    out = files_in(folder, "arrow")
    jobs: dict[str, Job] = {
        "inlay": lambda: product.write(table, out["inlay"], compression="uncompressed"),
        "pyarrow": lambda: write_arrow_file(table, out["pyarrow"]),
    }
    for job in jobs.values():
        job()  # Every timed call then replaces a file, which takes longer than creating one.
    content = out["pyarrow"].read_bytes()
    bounds: dict[str, Job] = {"write": lambda: (folder / "bytes").write_bytes(content)}
    bounds["write"]()
    return Case(name, jobs, lambda: read_arrow_file(out["inlay"]).equals(table), floors=bounds)


def read_ipc(name: str, table: pa.Table, folder: Path) -> Case:
    path = folder / "given.arrow"
    write_arrow_file(table, path)
    return reading(name, {"inlay": lambda: product.read(path), "pyarrow": lambda: read_arrow_file(path)}, table)


def round_trip_plans(label: str, codec: str) -> dict[str, Plan]:
    return {f"{plan.__name__}/{label}": partial(plan, codec) for plan in (write, read, reread)}


def main_plans(condition: str) -> dict[str, Plan]:
    plans: dict[str, Plan] = {}
    for codec in ("uncompressed", "snappy", "zstd"):
        plans |= round_trip_plans(codec, codec)
    for extension in ("csv", "jsonl"):
        plans[f"convert/{extension}"] = partial(convert, extension)
        plans[f"print/{extension}"] = partial(print_text, extension)
    return plans | {
        "filter/snappy": partial(filtered, condition),
        "read/gzip": partial(read, "gzip"),
        "read/lz4": partial(read, "lz4"),
        "read/v2": partial(read, "snappy", data_page_version="2.0"),
        "read/delta": read_delta,
        "read/by-polars": partial(read_from, "polars"),
        "read/by-duckdb": partial(read_from, "duckdb"),
        "read/views": read_views,
        "ipc/write": write_ipc,
        "ipc/read": read_ipc,
    }


def cases(only: str) -> Iterator[Case]:
    programme = [(title, make, main_plans(condition)) for title, (make, condition) in TABLES.items()]
    programme += [("wide", wide, {"footer/snappy": footer})]
    programme += [(title, make, round_trip_plans("shapes", "snappy")) for title, make in SHAPES.items()]
    for title, make, plans in programme:
        table = None
        for kind, plan in plans.items():
            if not re.search(only, name := f"{kind}/{title}"):
                continue
            table = make().combine_chunks() if table is None else table
            if kind.endswith("/csv") and any(field.type.num_fields for field in table.schema):
                continue
            with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
                yield plan(name, table, Path(folder))


if __name__ == "__main__":
    arguments = timing.options(__doc__)
    timing.race(cases(arguments.only), arguments.turns, FLAT)
