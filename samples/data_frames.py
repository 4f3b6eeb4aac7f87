"""The examples of docs/python.md: converts a CSV file, queries it, and exchanges its rows with other libraries."""

from pathlib import Path

import polars as pl
import pyarrow as pa

import inlay

inlay.convert("users.csv", "users.parquet", compression="zstd")
frame = pl.DataFrame(inlay.read("users.parquet", columns=["id", "active"], filter="id >= 1"))
inlay.write(frame, "by_activity", partition_by=["active"])

users = inlay.scan("users.parquet")
print(pl.DataFrame(users))
print(users.to_arrow())  # A pyarrow table.
print(users.to_pandas())  # This needs pyarrow too, as does pd.DataFrame.from_arrow(users).

for batch in pa.RecordBatchReader.from_stream(users):
    print(batch.num_rows)

counts = inlay.query("SELECT active, count(*) FROM users GROUP BY active", {"users": "users.parquet"})
print(counts.to_pandas())

schema = inlay.parse_schema(Path("users.schema").read_bytes())
inlay.convert("users.csv", "typed.parquet", schema=schema)
