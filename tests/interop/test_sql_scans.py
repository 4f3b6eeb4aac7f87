"""SQL over files that are large enough to be read in pieces, against DuckDB on the same rows in a table."""

import random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import inlay
import product

ROWS = 1_200_000


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """One file with a row group to cut and one with many to join, whose dictionaries differ."""
    product.require_connector("duckdb")
    rng, folder, ids = np.random.default_rng(1), tmp_path_factory.mktemp("sql"), np.arange(ROWS)
    words = pa.array([f"{'longer than twelve bytes ' * (n % 2)}{n}" for n in range(150)])
    floats = rng.normal(size=ROWS).astype(np.float32)
    floats[rng.choice(ROWS, 4)] = np.nan
    table = pa.table(
        {
            "id": ids,
            "word": words.take(rng.integers(0, 30, ROWS) + ids // 10_000),
            "rare": words.take(pa.array(ids % 7, mask=rng.random(ROWS) < 1e-4)),
            "f": pa.array(floats, mask=ids % 150_000 == 5),
            "ties": pa.array(rng.integers(0, 200_000, ROWS), pa.int32()),
            "price": pa.array(rng.integers(-(10**6), 10**6, ROWS), pa.int32()).cast(pa.decimal128(15, 2)),
            "at_": pa.array(ids // 3, pa.timestamp("ms")),
        }
    )
    pq.write_table(table.slice(0, 600_000), folder / "a.parquet", compression="none")
    pq.write_table(table.slice(600_000), folder / "b.parquet", compression="none", row_group_size=25_000)
    peer = duckdb.connect(config={"autoinstall_known_extensions": False})
    peer.execute("CREATE TABLE t AS FROM read_parquet(?)", [f"{folder}/*"])
    return folder, peer


def check(large, sql, threads):
    folder, peer = large
    got = pa.table(inlay.query(sql, {"t": folder}, threads=threads)).to_pylist()
    assert repr([tuple(row.values()) for row in got]) == repr(peer.execute(sql).fetchall()), sql


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT word, count(*), sum(id)::BIGINT FROM t GROUP BY ALL ORDER BY ALL",
        "SELECT rare, upper(word) AS w, min(id) FROM t WHERE word <> '7' AND ties > 1000 GROUP BY ALL ORDER BY ALL",
        "SELECT count(rare), max(word), sum(length(word) * id)::BIGINT FROM t WHERE word[-2:] <> '11'",
        "SELECT count(*) FROM t JOIN (SELECT DISTINCT rare FROM t) AS r ON word = r.rare",
        "SELECT id, word, rare FROM t WHERE id % 9973 = 0",
        "SELECT id, word FROM t LIMIT 3",
    ],
)
def test_pieces_and_dictionaries_give_every_row_once(large, sql, threads):
    check(large, sql, threads)


def test_a_bound_on_the_top_rows_loses_none(large):
    rng = random.Random(1)
    for key in ("f", "ties", "at_", "price", "word", "-ties"):
        for order in ("ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS FIRST"):
            where = rng.choice(["true", "true", "ties < 100000", "id % 2 = 0", "id < 4", "word LIKE 'lo%' AND f < 0"])
            limit = f"LIMIT {rng.choice([1, 3, 12])} OFFSET {rng.choice([0, 2])}"
            check(large, f"SELECT id, word FROM t WHERE {where} ORDER BY {key} {order}, id {limit}", rng.choice([1, 8]))


def test_only_the_key_is_read_where_the_top_rows_are_not(tmp_path):
    product.require_connector("duckdb")
    path = tmp_path / "t.parquet"
    table = pa.table({"other": np.arange(300_000), "key": np.arange(300_000)})
    pq.write_table(table, path, row_group_size=100_000, write_page_checksum=True, use_dictionary=False)
    chunk, damaged = pq.read_metadata(path).row_group(1).column(0), bytearray(path.read_bytes())
    damaged[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1
    path.write_bytes(damaged)
    assert pa.table(inlay.query("FROM t ORDER BY key DESC LIMIT 2", {"t": path}, threads=1))[0].to_pylist() == [
        299_999,
        299_998,
    ]
    with pytest.raises(inlay.Error, match="checksum"):
        inlay.query("SELECT max(other) FROM t", {"t": path})


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("type_", [pa.int32(), pa.int64(), pa.float64()])
def test_top_rows_of_numbers_that_one_file_stores_as_a_dictionary(tmp_path, type_, threads):
    product.require_connector("duckdb")
    keys = pa.array(np.arange(300_000) % 1000 - 5000).cast(type_)
    for name, column in (("a", keys.dictionary_encode()), ("b", keys), ("c", keys.dictionary_encode())):
        with pa.ipc.new_file(tmp_path / f"{name}.arrow", pa.schema([("k", column.type)])) as writer:
            writer.write_table(pa.table({"k": column}), max_chunksize=65_536)
    top = inlay.query("SELECT k FROM t ORDER BY k DESC LIMIT 3", {"t": tmp_path}, threads=threads)
    assert top.to_arrow()["k"].to_pylist() == [-4001] * 3
