"""Converts a CSV file, then hands its rows to DuckDB, Polars and pandas without a copy."""

from pathlib import Path

import duckdb
import pandas as pd
import polars as pl

import inlay

schema = inlay.parse_schema(Path("users.schema").read_bytes())
inlay.convert("users.csv", "users.parquet", schema=schema, compression="zstd")

users = inlay.scan("users.parquet", columns=["id", "active"], filter="id >= 1")
print(duckdb.sql("SELECT active, count(*) FROM users GROUP BY active ORDER BY active"))
print(pl.DataFrame(users))
print(pd.DataFrame.from_arrow(users))

inlay.write(pl.DataFrame(users), "by_activity", partition_by=["active"])
