"""Which columns join, which decide a type, and how files are read under a given schema."""

import uuid
from datetime import datetime
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import product
from product import cli, shared_data

ID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
FORMATS = ["parquet", "arrow"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def store(path: str, **columns: object) -> str:
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    (pq.write_table if path.endswith(".parquet") else feather.write_feather)(pa.table(columns), path)
    return path


def given(fields: str) -> list[str]:
    Path("given.schema").write_text(f"message m {{ {fields} }}")
    return ["--schema", "given.schema"]


def convert(*arguments: object) -> tuple[pa.Table, str]:
    """The rows as pyarrow reads them, and the program's notes."""
    result = cli("convert", *arguments, "--force", "-o", "out.parquet")
    assert result.returncode == 0, result.stderr
    return pq.read_table("out.parquet"), result.stderr


def refusal(*arguments: object) -> str:
    result = cli("convert", *arguments, "-o", "refused.parquet")
    assert result.returncode == 1, result.stderr
    assert not Path("refused.parquet").exists()
    return result.stderr


UUIDS = pa.array([ID.bytes], pa.uuid())
JSONS = pa.array(["{}"], pa.json_())
MISMATCHES = {
    "uuid and text": (UUIDS, pa.array([str(ID)]), "UUID"),
    "uuid and binary": (UUIDS, pa.array([ID.bytes]), "UUID"),
    "uuid and its storage": (UUIDS, UUIDS.storage, "UUID"),
    "json and text": (JSONS, JSONS.storage, "JSON"),
    "months and days": (*(pa.array(pd.period_range("2031", periods=1, freq=unit).array) for unit in "MD"), "period"),
}


@pytest.mark.parametrize("name", MISMATCHES)
@pytest.mark.parametrize("nesting", ["flat", "struct", "list"])
def test_columns_of_two_meanings_do_not_join(name: str, nesting: str) -> None:
    *columns, meaning = MISMATCHES[name]
    for path, column in zip(("a.parquet", "b.parquet"), columns, strict=True):
        nested = {
            "struct": pa.StructArray.from_arrays([column], ["x"]),
            "list": pa.ListArray.from_arrays([0, 1], column),
        }
        product.write(pa.table({"c": nested.get(nesting, column)}), path)
    for order in (("a.parquet", "b.parquet"), ("b.parquet", "a.parquet")):
        assert meaning in refusal(*order)
        assert cli("merge", *order, "-o", "merged.parquet").returncode == 1
    assert cli("convert", "a.parquet", "--append", "-o", "b.parquet").returncode == 1
    assert convert("a.parquet", "a.parquet")[0].num_rows == 2


def test_a_uuid_changes_only_as_a_schema_asks() -> None:
    store("a.parquet", c=UUIDS)
    store("b.parquet", c=[str(ID)])
    Path("c.csv").write_text(f"c\n{ID}\n")
    assert convert("a.parquet", "c.csv")[0]["c"].to_pylist() == [ID, ID]
    assert convert("a.parquet", "b.parquet", *given("fixed_len_byte_array(16) c (UUID);"))[0]["c"].to_pylist() == [
        ID,
        ID,
    ]
    assert convert("a.parquet", *given("string c;"))[0]["c"].to_pylist() == [str(ID)]
    assert convert("a.parquet", *given("binary c;"))[0]["c"].to_pylist() == [ID.bytes]


def test_variants_join_however_they_are_shredded() -> None:
    for name, value, kind in (("a", "7", "BIGINT"), ("b", "8", "BIGINT"), ("c", "0.5", "DOUBLE")):
        duckdb.sql(f"COPY (SELECT {value}::{kind}::VARIANT v) TO '{name}.parquet' (SHREDDING {{v: '{kind}'}})")
    assert cli("convert", "a.parquet", "b.parquet", "-o", "out.parquet").returncode == 0
    assert duckdb.sql("SELECT v::VARCHAR FROM 'out.parquet'").fetchall() == [("7",), ("8",)]
    assert cli("cat", "a.parquet", "c.parquet", "--format", "csv").stdout == "v\n7\n0.5\n"
    as_double = "group v (VARIANT(1)) { required binary metadata; binary value; double typed_value; }"
    assert cli("convert", "a.parquet", *given(as_double), "-o", "double.parquet").returncode == 0
    assert duckdb.sql("SELECT v::VARCHAR FROM 'double.parquet'").fetchall() == [("7",)]


def test_geometries_join_only_in_one_coordinate_system() -> None:
    default, srid, by_key = (
        shared_data("parquet-testing") / f"crs-{name}.parquet" for name in ("default", "srid", "projjson")
    )
    assert "geometry in srid:5070" in refusal(default, srid)
    assert "geometry in srid:5070" in refusal(srid, *given("string wkt; binary geometry (GEOMETRY);"))
    assert "projjson_epsg_5070" in {
        key.decode() for key in convert(by_key, store("ids.parquet", id=[1]))[0].schema.metadata
    }
    Path("redefined.parquet").write_bytes(by_key.read_bytes().replace(b"Conus Albers", b"Other Albers"))
    assert "projjson_epsg_5070" in refusal(by_key, "redefined.parquet")


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("values", [["x"], [2**53 + 1], [[1]], [{"x": 1}], UUIDS])
@pytest.mark.parametrize("nulls", [0, 2])
@pytest.mark.parametrize("name", ["a", "z"])
def test_a_column_without_a_value_decides_no_type(extension: str, values: object, nulls: int, name: str) -> None:
    store("in/m.parquet", c=values)
    store(f"in/{name}.{extension}", c=pa.nulls(nulls, pa.float64()))
    column, expected = product.read("in")["c"], pq.read_table("in/m.parquet")["c"]
    assert column.drop_null().equals(expected)
    assert column.null_count == product.read("in", filter="c IS NULL").num_rows == nulls


def test_only_what_is_empty_gives_way() -> None:
    store("in/a.parquet", p=pa.array([{"x": None, "y": 1}], pa.struct({"x": pa.float64(), "y": pa.int8()})))
    store("in/b.parquet", p=[{"x": "text", "y": 2}])
    assert product.read("in")["p"].to_pylist() == [{"x": None, "y": 1}, {"x": "text", "y": 2}]
    store("late/a.parquet", c=pa.nulls(1, pa.float64()))
    store("late/b.parquet", c=["x"])
    pq.write_table(pa.table({"c": [None] * 9 + [0.5]}), "late/c.parquet", row_group_size=3, write_statistics=False)
    assert "double" in refusal("late")
    store("none/a.parquet", c=pa.nulls(1, pa.float64()))
    store("none/b.parquet", c=pa.nulls(1, pa.string()))
    assert product.read("none")["c"].to_pylist() == [None, None]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("is_nested", [False, True])
def test_each_of_many_sparse_columns_is_judged_by_itself(extension: str, is_nested: bool) -> None:
    """Two columns in three have a single value, each in a later row. The others have none, so their type gives way."""
    rows, names = 30_000, [f"c{i}" for i in range(60)]
    sparse, other = {}, {}
    for i, name in enumerate(names):
        sparse[name] = pa.array([0.5 if i % 3 and row == i * 500 else None for row in range(rows)], pa.float64())
        other[name] = pa.nulls(1, pa.bool_()) if i % 3 else pa.array(["text"])
    for path, columns in ((f"in/a.{extension}", sparse), (f"in/b.{extension}", other)):
        store(path, **({"s": pa.table(columns).to_struct_array()} if is_nested else columns))
    table = product.read("in")
    values = [column.drop_null().to_pylist() for column in table.flatten().columns]
    assert values == [[0.5] if i % 3 else ["text"] for i in range(len(names))]


def test_a_column_that_is_not_read_cannot_fail_the_search_for_values() -> None:
    for name, number, year in (("a", 1.5, 9999), ("b", pa.scalar(1, pa.int32()), 2000)):
        members = {f"c{i}": [number] for i in range(20)} | {"t": [datetime(year, 1, 1)]}
        table = pa.table({"s": pa.table(members).to_struct_array()})
        pq.write_table(table, f"{name}.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert product.read(".", columns=["s.c1"])["s"].to_pylist() == [{"c1": 1.5}, {"c1": 1.0}]


def store_text(path: str, **columns: list[int]) -> str:
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("extension", [*FORMATS, "csv"])
def test_every_format_follows_the_rules_for_a_header(extension: str) -> None:
    path = (store_text if extension == "csv" else store)(f"a.{extension}", **{"ID": [1, 2], "Größe ": [3, 4]})
    both = "int64 größe; int64 id;"
    assert convert(path, *given(both))[0].to_pydict() == {"größe": [3, 4], "id": [1, 2]}
    assert convert(path, *given(both), "--filter", "id = 2", "--columns", "größe")[0].to_pydict() == {"größe": [4]}
    assert "Größe" in convert(path, *given("int64 id;"))[1]
    table, notes = convert(path, *given(both + "int64 more;"))
    assert table["more"].null_count == 2
    assert "more" in notes
    assert "Größe" in refusal(path, *given("int64 id; int64 size;"))
    assert "required" in refusal(path, *given(both + "required int64 more;"))


@pytest.mark.parametrize("extension", FORMATS)
def test_nested_names_follow_the_same_rules(extension: str) -> None:
    by_key = pa.array([[("k", {"X": 5})]], pa.map_(pa.string(), pa.struct({"X": pa.int64()})))
    path = store(f"a.{extension}", P=[{"X": 1, "Y": 2}], l=[[{"X": 3}, None]], m=by_key)
    rest = """group l (LIST) { repeated group list { group element { int64 x; } } }
              group m (MAP) { repeated group key_value { required string key; group value { int64 x; } } }"""
    table, notes = convert(path, *given("group p { int64 x; }" + rest), "--filter", "p.x = 1")
    assert table.to_pylist() == [{"p": {"x": 1}, "l": [{"x": 3}, None], "m": [("k", {"x": 5})]}]
    assert "p.Y" in notes
    table, _ = convert(path, *given("group p { int64 x; int64 y; }" + rest), "--columns", "p.y")
    assert table.to_pylist() == [{"p": {"y": 2}}]
    assert '"Y"' in refusal(path, *given("group p { int64 x; int64 z; }" + rest))


def test_exact_names_come_first_and_keys_count_as_columns() -> None:
    store("a.parquet", ID=[1], id=[2])
    assert convert("a.parquet", *given("int64 id; int64 ID;"), "--columns", "id")[0].to_pydict() == {"id": [2]}
    assert "twice" in refusal("a.parquet", *given("int64 id;"))
    store("in/Day=3/a.parquet", v=[1], extra=[2])
    assert convert("in", *given("int64 v; required int32 day;"))[0].to_pydict() == {"v": [1], "day": [3]}


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_binary_reads_text_that_is_not_utf8(use_dictionary: bool) -> None:
    latin = pa.array([b"caf\xe9", b"tea"]).view(pa.string())
    nested = pa.StructArray.from_arrays([latin, pa.array(["é", "e"])], ["raw", "text"])
    pq.write_table(pa.table({"s": latin, "p": nested}), "a.parquet", use_dictionary=use_dictionary)
    table, _ = convert("a.parquet", *given("binary s; group p { binary raw; string text; }"), "--filter", "s != 'tea'")
    assert table.to_pylist() == [{"s": b"caf\xe9", "p": {"raw": b"caf\xe9", "text": "é"}}]
    assert "UTF-8" in refusal("a.parquet", *given("binary s; group p { string raw; binary text; }"))
