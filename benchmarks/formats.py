"""Races on formats other than Parquet."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal

import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq

import product
import tables
from contenders import files_in
from timing import Case, in_scratch_folders, options, race

ROWS = 500_000
PolarsCodec = Literal["uncompressed", "snappy"]


def events_in_local_time() -> pa.Table:
    """Polars writes no time zone to Avro."""
    table = tables.events(ROWS)
    return table.set_column(0, "time", table["time"].cast(pa.timestamp("us")))


def orders_without_maps() -> pa.Table:
    """Polars reads no Avro map."""
    table = tables.orders(ROWS // 2)
    return table.select([field.name for field in table.schema if not pa.types.is_map(field.type)])


TABLES: dict[str, Callable[[], pa.Table]] = {
    "lineitem": lambda: tables.lineitem(ROWS),
    "events": events_in_local_time,
    "orders": orders_without_maps,
}


def avro_write_case(make_table: Callable[[], pa.Table], codec: PolarsCodec, name: str, folder: Path) -> Case:
    """Both write Polars' own frame, whose strings are views. Polars neither stages nor syncs its file."""
    frame, out = pl.DataFrame(make_table()), files_in(folder, "avro")
    table = frame.to_arrow(compat_level=pl.CompatLevel.newest())
    jobs = {
        "inlay": lambda: product.write(table, out["inlay"], compression=codec, if_exists="replace"),
        "polars": lambda: frame.write_avro(out["polars"], codec),
    }
    return Case(name, dict(jobs), lambda: pl.read_avro(out["inlay"]).equals(frame), out)


def avro_read_case(
    make_table: Callable[[], pa.Table], codec: PolarsCodec, writer: str, name: str, folder: Path
) -> Case:
    """inlay writes blocks of 64 KB, as Java does. Polars writes a table as one block, which one thread must read."""
    table, path = make_table(), folder / "source.avro"
    if writer == "inlay":
        product.write(table, path, compression=codec)
    else:
        pl.DataFrame(table).write_avro(path, codec)
    jobs = {"inlay": lambda: product.read(path), "polars": lambda: pl.read_avro(path)}
    return Case(name, dict(jobs), lambda: product.same_values(product.read(path), table))


def write_orc(table: pa.Table, path: Path) -> None:
    pyarrow.orc.write_table(table, path, compression="snappy", dictionary_key_size_threshold=0.8)


def orc_write_case(make_table: Callable[[], pa.Table], name: str, folder: Path) -> Case:
    """Both use Apache's library, here with the same settings."""
    table, out = make_table(), files_in(folder, "orc")
    jobs = {
        "inlay": lambda: product.write(table, out["inlay"], if_exists="replace"),
        "pyarrow": lambda: write_orc(table, out["pyarrow"]),
    }
    return Case(name, dict(jobs), lambda: product.same_values(pyarrow.orc.read_table(out["inlay"]), table), out)


def orc_read_case(make_table: Callable[[], pa.Table], name: str, folder: Path) -> Case:
    table, path = make_table(), folder / "source.orc"
    write_orc(table, path)
    jobs = {"inlay": lambda: product.read(path), "pyarrow": lambda: pyarrow.orc.read_table(path)}
    return Case(name, dict(jobs), lambda: product.same_values(product.read(path), table))


def orc_convert_case(make_table: Callable[[], pa.Table], name: str, folder: Path) -> Case:
    """From a file that pyarrow wrote, in Snappy as the Parquet is."""
    table, source, out = make_table(), folder / "source.orc", files_in(folder)
    write_orc(table, source)
    jobs = {
        "inlay": lambda: product.cli("convert", source, "-fo", out["inlay"]).check_returncode(),
        "pyarrow": lambda: pq.write_table(pyarrow.orc.read_table(source), out["pyarrow"]),
    }
    return Case(name, dict(jobs), lambda: product.same_values(pq.read_table(out["inlay"]), table), out)


def cases(only: str) -> Iterator[Case]:
    makers: dict[str, Callable[[str, Path], Case]] = {}
    codecs: list[PolarsCodec] = ["uncompressed", "snappy"]
    for codec in codecs:
        for table, make_table in TABLES.items():
            makers[f"avro/write/{codec}/{table}"] = partial(avro_write_case, make_table, codec)
            makers[f"avro/read/{codec}/{table}"] = partial(avro_read_case, make_table, codec, "inlay")
            if table != "orders":  # Polars damages a file that has an empty list.
                makers[f"avro/one-block/{codec}/{table}"] = partial(avro_read_case, make_table, codec, "polars")
    for job, make_case in {"write": orc_write_case, "read": orc_read_case, "convert": orc_convert_case}.items():
        makers |= {f"orc/{job}/{table}": partial(make_case, make_table) for table, make_table in TABLES.items()}
    return in_scratch_folders(makers, only)


if __name__ == "__main__":
    arguments = options(__doc__)
    race(cases(arguments.only), arguments.turns)
