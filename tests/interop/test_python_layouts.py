"""The layout in which Python's consumers get text, and what `requested_schema` changes."""

import random

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import inlay

CALLS = [inlay.read, inlay.scan]
LONG = "longer than twelve bytes"
ROWS = pa.table(
    {
        "id": [1, 2, 3],
        "name": ["a", None, LONG],
        "large": pa.array([LONG, "", None], pa.large_string()),
        "bytes": [b"\xff", None, b"\0" * 20],
        "tags": [["x", LONG], None, []],
        "pairs": pa.array([[("k", LONG)], [], None], pa.map_(pa.string(), pa.string())),
        "point": [{"label": LONG}, None, {"label": None}],
        "size": pa.DictionaryArray.from_arrays([1, None, 0], ["small", "large"], ordered=True),
        "document": pa.array(["{}", "[1]", None], pa.json_()),
    }
)


@pytest.fixture
def path(tmp_path):
    pq.write_table(ROWS, tmp_path / "rows.parquet")
    return tmp_path / "rows.parquet"


@pytest.mark.parametrize("call", CALLS)
def test_parquet_text_comes_as_views(call, path):
    rows = call(path)
    got = pa.table(rows)
    got.validate(full=True)
    assert got.schema == pa.schema(rows.schema)
    assert got.schema.types[:4] == [pa.int64(), pa.string_view(), pa.string_view(), pa.binary_view()]
    assert got.schema.types[4:] == pa.schema(call(path, strings="offsets")).types[4:]
    assert got.to_pylist() == ROWS.to_pylist()


@pytest.mark.parametrize("call", CALLS)
def test_every_library_takes_them(call, path):
    names = ["id", "name", "large", "bytes", "tags", "point"]
    rows = call(path, columns=names)
    assert pl.DataFrame(rows).equals(pl.DataFrame(ROWS.select(names)))
    assert duckdb.sql("FROM rows").fetchall() == duckdb.sql(f"SELECT {', '.join(names)} FROM '{path}'").fetchall()
    expected = pq.read_table(path, columns=names).to_pandas()
    pd.testing.assert_frame_equal(rows.to_pandas(), expected)
    pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(rows), expected)


@pytest.mark.parametrize("call", CALLS)
def test_to_arrow_and_copies_have_the_stored_types(call, path, tmp_path):
    stored = pa.table(call(path, strings="offsets"))
    assert stored.schema.types[1:3] == [pa.string(), pa.large_string()]
    assert call(path).to_arrow().equals(stored, check_metadata=True)
    assert call(path, rename={"name": "n"}, limit=2).to_arrow().sort_by("n")["n"].to_pylist() == ["a", None]
    inlay.write(call(path), tmp_path / "copy.parquet")
    assert pq.read_table(tmp_path / "copy.parquet").equals(pq.read_table(path))


def test_a_chosen_layout_a_given_schema_and_other_formats_are_kept(path, tmp_path):
    assert inlay.read(path, strings="view").to_arrow()["name"].type == pa.string_view()
    schema = pa.schema([("name", pa.large_string())])
    with pytest.warns(inlay.Note):
        assert pa.table(inlay.read(path, schema=schema)).schema == schema
    for name in ("rows.csv", "rows.arrow"):
        inlay.convert(path, tmp_path / name, columns=["id", "name"])
        assert pa.table(inlay.read(tmp_path / name))["name"].type == pa.string()


def test_splits_have_the_schema_of_their_scan(path):
    scan = inlay.scan(path)
    assert pa.concat_tables(pa.table(inlay.Split(plan)) for plan in scan.splits()).equals(pa.table(scan))


def sources_of(path, columns):
    scan = inlay.scan(path, columns=columns)
    return [scan, scan.to_table(), inlay.Split(scan.splits()[0])]


def test_a_requested_schema_is_met(path):
    kinds = pa.dictionary(pa.int8(), pa.string())
    schema = pa.schema([("id", pa.int8()), ("name", kinds), ("tags", pa.large_list(pa.large_string()))])
    for rows in sources_of(path, schema.names):
        got = pa.RecordBatchReader.from_stream(rows, schema).read_all()
        got.validate(full=True)
        assert got.schema == schema
        assert got.to_pylist() == ROWS.select(schema.names).to_pylist()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ([("id", pa.int64())], "columns is 2 in the rows, and 1 in the requested schema"),
        ([("name", pa.string()), ("id", pa.int64())], 'has "name" where the rows have "id"'),
        ([("id", pa.int64()), ("name", pa.int64())], 'column name: "a" is not an int64'),
        ([("id", pa.list_(pa.int64())), ("name", pa.string())], "int64 cannot be read as list"),
        ([("id", pa.int64()), pa.field("name", pa.string(), nullable=False)], "required, but has nulls"),
    ],
)
def test_a_requested_schema_that_would_change_the_rows_is_refused(path, fields, message):
    for rows in sources_of(path, ["id", "name"]):
        with pytest.raises((inlay.Error, pa.ArrowException, OSError), match=message):
            pa.RecordBatchReader.from_stream(rows, pa.schema(fields)).read_all()


def test_the_requested_capsule_stays_its_owners(path):
    schema = pa.schema([("name", pa.string())])
    capsule, rows = schema.__arrow_c_schema__(), inlay.read(path, columns=["name"])
    for _ in range(2):
        assert pa.RecordBatchReader._import_from_c_capsule(rows.__arrow_c_stream__(capsule)).schema == schema


@pytest.mark.parametrize("seed", range(4))
def test_views_become_the_same_offsets(seed, tmp_path):
    rng = random.Random(seed)
    texts = [None if rng.random() < 0.2 else "é" * rng.choice([0, 1, 5, 6, 7, 40]) for _ in range(5000)]
    table = pa.table({"text": texts, "lists": [texts[i : i + i % 3] for i in range(5000)]})
    pq.write_table(table, tmp_path / "a.parquet", use_dictionary=seed % 2 == 0, data_page_size=2000)
    got = inlay.read(tmp_path / "a.parquet", offset=seed * 7, batch_rows=999).to_arrow()
    got.validate(full=True)
    assert got.to_pylist() == table[seed * 7 :].to_pylist()
