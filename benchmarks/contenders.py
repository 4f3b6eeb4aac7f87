"""The same job for inlay and each peer, every one with its default settings."""

from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

import product
from timing import THREADS, Job

pa.set_cpu_count(THREADS)
DUCK = duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False})
DUCK.execute("SET TimeZone = 'UTC'; SET enable_external_file_cache = false; SET enable_progress_bar = false")
Files = dict[str, Path]


def files_in(folder: Path, extension: str = "parquet") -> Files:
    return {who: folder / f"{who}.{extension}" for who in ("inlay", "pyarrow", "polars", "duckdb")}


def one_file(path: Path) -> Files:
    return dict.fromkeys(files_in(path), path)


def arrow_write(table: pa.Table, path: Path, codec: str = "snappy", **layout: object) -> None:
    pq.write_table(table, path, compression="none" if codec == "uncompressed" else codec, **layout)


def inlay_convert(source: Path, output: Path) -> None:
    """Through the command line, so only inlay pays for starting a process."""
    product.cli("convert", source, "-o", output, "--force").check_returncode()


def writers(table: pa.Table, out: Files, codec: str = "snappy") -> dict[str, Job]:
    frame = pl.DataFrame(table)
    DUCK.register("source", table)
    level = {"compression_level": 1} if codec == "zstd" else {}
    duck_options = f"COMPRESSION {codec}" + (", COMPRESSION_LEVEL 1" if level else "")
    return {
        "inlay": lambda: product.write(table, out["inlay"], compression=codec, **level),
        "pyarrow": lambda: arrow_write(table, out["pyarrow"], codec, **level),
        "polars": lambda: frame.write_parquet(out["polars"], compression=codec, **level),
        "duckdb": lambda: DUCK.execute(f"COPY source TO '{out['duckdb']}' ({duck_options})"),
    }


def readers(files: Files, columns: list[str] | None = None) -> dict[str, Job]:
    selection = ", ".join(columns or ["*"])
    options = {"columns": columns} if columns else {}
    return {
        "inlay": lambda: product.read(files["inlay"], **options),
        "pyarrow": lambda: pq.ParquetFile(files["pyarrow"], memory_map=True).read(columns),
        "polars": lambda: pl.read_parquet(files["polars"], columns=columns),
        "duckdb": lambda: DUCK.sql(f"SELECT {selection} FROM '{files['duckdb']}'").to_arrow_table(),
    }


def filters(path: Path, condition: str) -> dict[str, Job]:
    return {
        "inlay": lambda: product.read(path, filter=condition),
        "polars": lambda: pl.scan_parquet(path).filter(pl.sql_expr(condition)).collect(),
        "duckdb": lambda: DUCK.sql(f"FROM '{path}' WHERE {condition}").to_arrow_table(),
    }


def converters(path: Path, out: Files) -> dict[str, Job]:
    """CSV or JSON Lines to Parquet with Snappy, everyone inferring the types."""
    is_csv = path.suffix == ".csv"
    arrow_read = pyarrow.csv.read_csv if is_csv else pyarrow.json.read_json

    def polars_scan() -> pl.LazyFrame:
        return pl.scan_csv(path, try_parse_dates=True) if is_csv else pl.scan_ndjson(path, infer_schema_length=1000)

    return {
        "inlay": lambda: inlay_convert(path, out["inlay"]),
        "pyarrow": lambda: arrow_write(arrow_read(path), out["pyarrow"]),
        "polars": lambda: polars_scan().sink_parquet(out["polars"], compression="snappy"),
        "duckdb": lambda: DUCK.execute(f"COPY (FROM '{path}') TO '{out['duckdb']}' (COMPRESSION snappy)"),
    }
