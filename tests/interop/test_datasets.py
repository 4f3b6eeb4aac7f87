"""Partitioned folders and filters, to and from pyarrow, Polars and DuckDB."""

import gzip
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import product

KEYS = pa.table(
    {
        "v": range(9),
        "city": [None, "p/q", "r+s", "NULL", "../up", "a=b c", "größe", "100%", "%41"],
        "day": [date(2031, 3, 1 + n % 2) for n in range(9)],
    }
)
FOLDER_READERS = {
    "pyarrow": lambda folder: ds.dataset(
        folder, partitioning=ds.partitioning(KEYS.schema.remove(0), flavor="hive")
    ).to_table(),
    "polars": lambda folder: pl.read_parquet(folder, hive_partitioning=True).to_arrow(),
    "duckdb": lambda folder: duckdb.sql(f"SELECT v, city, day FROM '{folder}/**/*.parquet'").to_arrow_table(),
}


def duckdb_copy(table, path, options):
    duckdb.register("source", table)
    duckdb.sql(f"COPY source TO '{path}' (FORMAT parquet, {options})")


FOLDER_WRITERS = {
    "pyarrow": lambda folder: pq.write_to_dataset(KEYS, folder, partition_cols=["city", "day"]),
    "polars": lambda folder: pl.from_arrow(KEYS).write_parquet(folder, partition_by=["city", "day"]),
    "duckdb": lambda folder: duckdb_copy(KEYS, folder, "PARTITION_BY (city, day)"),
}
FILE_WRITERS = {
    "pyarrow": lambda table, path: pq.write_table(
        table, path, row_group_size=2048, data_page_size=256, write_batch_size=64, write_page_index=True
    ),
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path, row_group_size=2048, data_page_size=256),
    "duckdb": lambda table, path: duckdb_copy(table, path, "ROW_GROUP_SIZE 2048"),
}


@pytest.mark.parametrize("peer", FOLDER_READERS)
def test_peers_read_our_keys(peer, tmp_path):
    product.write(KEYS, tmp_path / "d", partition_by=["city", "day"])
    assert FOLDER_READERS[peer](tmp_path / "d").sort_by("v").to_pydict() == KEYS.to_pydict()


@pytest.mark.parametrize("peer", FOLDER_WRITERS)
def test_we_read_the_peers_keys(peer, tmp_path):
    FOLDER_WRITERS[peer](tmp_path / "d")
    assert product.read(tmp_path / "d").sort_by("v").to_pydict() == KEYS.to_pydict()
    assert product.read(tmp_path / "d", filter="city = '100%' AND day > '2031-03-01'")["v"].to_pylist() == [7]


@pytest.mark.parametrize("peer", FILE_WRITERS)
def test_random_filters_on_the_peers_files_keep_what_sql_keeps(peer, tmp_path):
    draw, rows = random.Random(peer), 8_000
    value_at = {
        "n": lambda step: step - 50,
        "price": lambda step: Decimal(step - 50) / 4,
        "ratio": lambda step: (step - 50) / 8,
        "day": lambda step: date(1969, 11, 1) + timedelta(step),
        "word": lambda step: "akñ"[step // 40] + str(step),
    }
    columns = {
        name: [
            None if row // 300 % 7 == number else value(row * 100 // rows + draw.randrange(5)) for row in range(rows)
        ]
        for number, (name, value) in enumerate(value_at.items())
    }
    table = pa.table({"place": range(rows), **columns})
    FILE_WRITERS[peer](table, tmp_path / "a.parquet")
    duckdb.register("source", table)

    def condition(depth):
        if depth > 0:
            return draw.choice(["({} AND {})", "({} OR {})", "NOT ({} OR {})"]).format(
                condition(depth - 1), condition(depth - 1)
            )
        name = draw.choice(list(value_at))
        values = [value_at[name](draw.randrange(105)) for _ in range(2)]
        form = draw.choice(["= {}", "!= {}", "< {}", ">= {}", "IN ({}, {})", "BETWEEN {} AND {}", "IS NULL"])
        return f"{name} " + form.format(*(f"'{value}'" if name in ("day", "word") else value for value in values))

    for _ in range(100):
        text = condition(draw.randrange(3))
        expected = duckdb.sql(f"SELECT place FROM source WHERE {text} ORDER BY 1").to_arrow_table()["place"].to_pylist()
        for prune in (True, False):
            assert product.read(tmp_path / "a.parquet", filter=text, prune=prune)["place"].to_pylist() == expected, text


def test_far_int96_dates_among_several_files_take_a_unit(tmp_path):
    moments = [datetime(2031, 3, 4), datetime(9999, 12, 31)]
    for number, moment in enumerate(moments):
        path = tmp_path / f"{number}.parquet"
        pq.write_table(pa.table({"t": [moment]}), path, use_deprecated_int96_timestamps=True, store_schema=False)
    with pytest.raises(product.InlayError, match="int96_unit"):
        product.read(tmp_path)
    assert product.read(tmp_path, int96_unit="us")["t"].to_pylist() == moments


@pytest.mark.parametrize("to", ["parquet", "arrow", "arrow-stream"])
@pytest.mark.parametrize("selection", [("--filter", "id < 9"), ("--limit", 9), ("--partition-by", "is_public")])
def test_rows_that_are_left_out_leave_no_trace(tmp_path, to, selection):
    entries = ["the secret that is left out", "a long and public value", "another public value"]
    indices = pa.array([2, 1] * 4 + [None, 0], pa.int8())
    words = pa.DictionaryArray.from_arrays(indices, entries)
    views = pl.Series(entries).gather(pl.Series(indices)).to_arrow(compat_level=pl.CompatLevel.newest())
    lists = pa.ListArray.from_arrays(range(11), pa.StructArray.from_arrays([words], ["word"]))
    table = pa.table({"id": range(10), "is_public": [1] * 9 + [0], "word": words, "view": views, "list": lists})
    product.write(table, tmp_path / "in.parquet")
    product.write(table, tmp_path / "in.arrow")
    for source in ("parquet", "arrow"):
        out = tmp_path / source
        options = ("--to", to, "--compression", "none", *selection)
        assert product.cli("convert", tmp_path / f"in.{source}", "-o", out, *options).returncode == 0
        [public] = (out / "is_public=1").iterdir() if out.is_dir() else [out]
        assert b"public value" in public.read_bytes()
        assert b"secret" not in public.read_bytes()
        names = ["word", "view", "list"]
        assert product.read(public, format=to, columns=names).to_pylist() == table.select(names)[:9].to_pylist()


def write_texts(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


@pytest.mark.parametrize(
    "columns",
    [
        ["items.list.element.sku"],
        ["items.element.sku", "items.count"],
        ["items.list.element"],
        ["stock.value.sku"],
        ["stock.key_value.value.count", "stock.key"],
        ["stock.key_value.key"],
    ],
)
def test_columns_reach_as_far_in_several_files_as_in_one(columns, tmp_path):
    item = pa.struct([("sku", pa.string()), ("count", pa.int64())])
    one = {"sku": "a", "count": 2}
    table = pa.table(
        {
            "items": pa.array([[one], None], pa.list_(item)),
            "stock": pa.array([[("x", one)], []], pa.map_(pa.string(), item)),
        }
    )
    pq.write_table(table, tmp_path / "1.parquet")
    pq.write_table(table, tmp_path / "2.parquet", use_compliant_nested_type=False)
    product.write(table, tmp_path / "3.arrow")
    alone = product.read(tmp_path / "1.parquet", columns=columns).to_pylist()
    assert product.read(tmp_path, columns=columns).to_pylist() == alone * 3


@pytest.mark.parametrize(
    ("extension", "texts", "values"),
    [
        ("csv", ["v,n\n,1\n", "v,n\n", "v,n\n7,2\n"], [None, 7]),
        ("csv", ["", "v\n7\n"], [7]),
        ("csv", [",v,v\n0,7,8\n", ",v\n0,9\n"], [7, 9]),
        ("csv.gz", ["", "v\n7\n"], [7]),
        ("csv", ["v\n7\n", "v\n00501\n"], ["7", "00501"]),
        ("jsonl", ['{"v":null}', '{"v":{"x":1,"y":null}}'], [None, {"x": 1, "y": None}]),
        ("jsonl", ['{"v":[]}', '{"v":[{"x":1}]}'], [[], [{"x": 1}]]),
        ("jsonl", ['{"v":{"x":null}}\n{"v":null}', '{"v":{"x":1}}'], [{"x": None}, None, {"x": 1}]),
        ("jsonl", ['{"v":{"x":1}}', '{"v":{"x":"a"}}'], [{"x": "1"}, {"x": "a"}]),
    ],
)
def test_partitions_of_text_get_types_that_fit_them_all(extension, texts, values, tmp_path):
    write_texts(tmp_path, {f"k={key}/part.{extension}": text for key, text in enumerate(texts)})
    assert product.read(tmp_path)["v"].to_pylist() == values


def test_text_beside_stored_numbers_keeps_its_zeros(tmp_path):
    pq.write_table(pa.table({"zip": [7]}), tmp_path / "a.parquet")
    write_texts(tmp_path, {"b.csv": "zip,n\n,1\n"})
    assert product.read(tmp_path)["zip"].to_pylist() == [7, None]
    write_texts(tmp_path, {"c.csv": "zip\n00501\n"})
    with pytest.raises(product.InlayError, match=r"int64 in .*a\.parquet, but string in .*c\.csv"):
        product.read(tmp_path)


def test_a_log_is_appended_to_a_folder_with_hadoop_marks(tmp_path):
    write_texts(tmp_path, {"app.log": '{"v":1}\n', "d/old_$folder$": ""})
    for _ in range(2):
        assert product.cli("convert", tmp_path / "app.log", "--append", "-o", tmp_path / "d").returncode == 0
    assert product.read(tmp_path / "d")["v"].to_pylist() == [1, 1]


def test_waiting_rows_need_no_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    rows = 100_000
    table = pa.table({"v": pa.repeat("x" * 1000, rows), "k": [row % 50 for row in range(rows)]})
    product.write(table, tmp_path / "new" / "d", partition_by=["k"])
    assert product.read(tmp_path / "new" / "d", columns=["k"]).num_rows == rows
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["d"]
