"""Avro against fastavro, Polars, the Apache project's public files, and bytes made by the specification."""

import io
import json
import random
import re
import subprocess
import uuid
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import fastavro
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

import inlay
import product
import random_tables
import servers
from avro_files import (
    SYNC,
    array_of,
    big_decimal,
    by_fastavro,
    by_hand,
    fastavro_reader,
    logical,
    long,
    random_avro_type,
    record,
    sized,
    stored_rows,
)
from folder_checks import refuse, store, succeed

pytestmark = pytest.mark.usefixtures("in_empty_folder")

CODECS = {"uncompressed": "null", "gzip": "deflate", "snappy": "snappy", "zstd": "zstandard"}


def rows_of(path, **options):
    table = product.read(path, **options)
    table.validate(full=True)
    return table.to_pylist(maps_as_pydicts="strict")


def refusal(path, **options):
    with pytest.raises(product.InlayError) as error:
        product.read(path, **options)
    return str(error.value)


def test_public_files_read_as_in_fastavro():
    paths = sorted(product.shared_data("arrow-testing/avro").glob("*.avro"))
    assert len(paths) > 20
    for path in paths:
        assert rows_of(path) == list(fastavro_reader(path)), path.name


def test_public_files_hold_the_same_as_parquet_and_as_avro_again():
    for path in product.shared_data("arrow-testing/avro").glob("*.avro"):
        succeed("convert", path, "-fo", "a.parquet")
        succeed("convert", "a.parquet", "-fo", "a.avro")
        assert list(fastavro_reader("a.avro")) == list(fastavro_reader(path)), path.name


@pytest.mark.parametrize("seed", range(80))
def test_reads_what_fastavro_writes(seed):
    rng = random.Random(seed)
    schema, make = random_avro_type(rng, 4, ["record"])
    pairs = [make() for _ in range(rng.choice([0, 1, 150]))]
    codec, block_bytes = rng.choice(list(CODECS.values())), rng.choice([1, 500, 10**6])
    by_fastavro(schema, [given for given, _ in pairs], codec=codec, sync_interval=block_bytes)
    assert rows_of("a.avro", batch_rows=rng.choice([7, 1000]), threads=rng.choice([1, 3])) == [row for _, row in pairs]
    for field in schema["fields"]:
        assert rows_of("a.avro", columns=[field["name"]]) == [{field["name"]: row[field["name"]]} for _, row in pairs]
    assert inlay.scan("a.avro").count() == len(pairs)


@pytest.mark.parametrize("seed", range(60))
def test_fastavro_reads_what_is_written(seed):
    table = random_tables.random_table(seed, random_tables.ALL_LEAVES, 2, exotic=True).slice(0, 200)
    compression, codec = list(CODECS.items())[seed % len(CODECS)]
    product.write(table, "a.avro", compression=compression)
    reader = fastavro_reader("a.avro")
    assert reader.codec == codec
    # As text, so that NaN equals itself and the zeros differ.
    assert repr(list(reader)) == repr(expected := stored_rows(table))
    assert repr(stored_rows(product.read("a.avro"))) == repr(expected)


POLARS_LEAVES = [
    *(pa.bool_(), pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.string(), pa.binary()),
    *(pa.date32(), pa.timestamp("us"), pa.timestamp("ms"), pa.decimal128(22, 7)),
]


@pytest.mark.parametrize("seed", range(30))
def test_polars_and_inlay_read_each_other(seed):
    table = random_tables.random_table(seed, POLARS_LEAVES, 1)
    ours, theirs = [("uncompressed", "uncompressed"), ("snappy", "snappy"), ("gzip", "deflate")][seed % 3]
    product.write(table, "ours.avro", compression=ours)
    assert repr(pl.read_avro("ours.avro").to_dicts()) == repr(table.to_pylist())
    # Polars ends an empty list twice, which makes a file that no reader takes, nor Polars itself.
    rows = [{name: None if value == [] else value for name, value in row.items()} for row in table.to_pylist()]
    pl.from_dicts(rows, pl.DataFrame(table.schema.empty_table()).schema).write_avro("theirs.avro", theirs)
    assert repr(rows_of("theirs.avro")) == repr(rows)


@pytest.mark.parametrize(
    ("type_", "stored", "arrow_type", "value"),
    [
        (logical("long", "timestamp-nanos"), long(-1), pa.timestamp("ns", "UTC"), -1),
        (logical("long", "local-timestamp-nanos"), long(2**63 - 1), pa.timestamp("ns"), 2**63 - 1),
        (logical("fixed", "uuid", name="u", size=16), SYNC, pa.uuid(), SYNC),
        (logical("fixed", "duration", name="d", size=12), b"\xff" * 12, pa.binary(12), b"\xff" * 12),
        (logical("bytes", "big-decimal"), big_decimal(-(10**50), 52), pa.string(), "-0.01" + "0" * 50),
        (logical("bytes", "big-decimal"), big_decimal(12345, 2), pa.string(), "123.45"),
        (logical("bytes", "big-decimal"), big_decimal(-128, -3), pa.string(), "-128e3"),
        (logical("bytes", "decimal", precision=2), sized(b"\xff" * 40), pa.decimal128(2), Decimal(-1)),
        (logical("bytes", "decimal", precision=99), sized(b"\1"), pa.binary(), b"\1"),
        # Unknown and invalid logical types are ignored.
        (logical("int", "timestamp-millis"), long(5), pa.int32(), 5),
        (logical("bytes", "decimal", precision=2, scale=3), sized(b"\1"), pa.binary(), b"\1"),
        (logical("fixed", "decimal", name="f", size=1, precision=3), b"\1", pa.binary(1), b"\1"),
        (["long"], long(0) + long(5), pa.int64(), 5),
        (array_of("null"), long(2) + long(0), pa.list_(pa.null()), [None, None]),
    ],
)
def test_types_that_the_peers_do_not_write(type_, stored, arrow_type, value):
    column = product.read(by_hand(record(a=type_), (1, stored)))["a"]
    assert column.equals(pa.chunked_array([pa.array([value], arrow_type)]))
    succeed("convert", "a.avro", "-o", "a.parquet")


def test_arrays_in_blocks_that_state_their_size():
    items = long(-2) + sized(long(1) + long(300)) + long(1) + long(3) + long(0)
    path = by_hand(record(a=array_of("long"), b="long"), (0, b""), (1, items + long(9)))
    assert rows_of(path) == [{"a": [1, 300, 3], "b": 9}]
    assert rows_of(path, columns=["b"]) == [{"b": 9}]


def test_names_namespaces_and_a_root_that_is_no_record():
    point = record("point", x="int") | {"namespace": "a"}
    schema = record("b.row", p=point, q="a.point", u=["a.point", record("point", y="int")], r="point")
    row = {"p": {"x": 1}, "q": {"x": 2}, "u": ("b.point", {"y": 3}), "r": {"y": 4}}
    assert rows_of(by_fastavro(schema, [row])) == [row | {"u": {"a.point": None, "b.point": {"y": 3}}}]
    assert rows_of(by_fastavro(["null", "long"], [1, None])) == [{"value": 1}, {"value": None}]


def test_unwanted_fields_are_not_decoded():
    schema = record(orders=array_of(record("order", note="string", price="long")))
    path = by_hand(schema, (1, long(1) + sized(b"\xff") + long(5) + long(0)))
    assert rows_of(path, columns=["orders.price"]) == [{"orders": [{"price": 5}]}]
    assert re.search("a.avro: column orders.note: .* not valid UTF-8, in the block at byte", refusal(path))


def test_sparks_legacy_calendar():
    schema = record(day=logical("int", "date"), time=logical("long", "timestamp-millis"))
    block = (1, long(-719164) + long(-719164 * 86_400_000))
    first_day = [{"day": date(1, 1, 1), "time": datetime(1, 1, 1, tzinfo=UTC)}]
    for marks in ({"version": "2.4.8"}, {"version": "3.5.0", "legacyDateTime": ""}):
        metadata = {f"org.apache.spark.{key}": value for key, value in marks.items()}
        assert rows_of(by_hand(schema, block, metadata=metadata)) == first_day
        succeed("convert", "a.avro", "-fo", "b.avro")
        assert rows_of("b.avro") == first_day
    modern = product.read(by_hand(schema, block, metadata={"org.apache.spark.version": "3.0.0"}))
    assert modern["day"][0].value == -719164


def test_column_names_that_avro_does_not_allow():
    names = ["unit price", "unit_x20price", "2031", "é", 'a"b.c', ""]
    inner = pa.array([{"first name": "x"}])
    table = pa.table([*([i] for i in range(len(names))), inner], [*names, "s"])
    product.write(table, "a.avro")
    assert product.read("a.avro").equals(table)
    stored = ["unit_x20price_1", "unit_x20price", "_2031", "_xE9", "a_x22b_x2Ec", "_"]
    assert list(fastavro_reader("a.avro")) == [dict(zip(stored, range(6), strict=True)) | {"s": {"first_x20name": "x"}}]
    pl.DataFrame({"unit price": [1]}).write_avro("polars.avro")
    assert rows_of("polars.avro") == [{"unit price": 1}]


def test_metadata_and_meanings_come_back():
    documents = pa.array(["{}"], pa.json_())
    columns = {"j": documents, "l": pa.ListArray.from_arrays([0, 1], documents), "u": pa.array([SYNC], pa.uuid())}
    table = pa.table(columns, metadata={"owner": "me", "avro.schema": "stale"})
    product.write(table, "a.avro")
    assert (got := product.read("a.avro")).equals(table)
    assert got.schema.metadata == {b"owner": b"me"}
    assert next(fastavro_reader("a.avro"))["u"] == uuid.UUID(bytes=SYNC)


def unchecked(type_, *buffers):
    return pa.Array.from_buffers(type_, 1, [None, *map(pa.py_buffer, buffers)])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pa.array([(1, 2, 3)], pa.month_day_nano_interval()), "Avro has no type for interval_month_day_nano"),
        (pa.array([100], pa.decimal128(3, -2)), "Avro has no type for decimal128"),
        (pa.array([2**62], pa.timestamp("s")), "local-timestamp-millis cannot hold"),
        (unchecked(pa.date64(), (1).to_bytes(8, "little")), "date cannot hold"),
        (unchecked(pa.time32("s"), (86_400).to_bytes(4, "little")), "time-millis cannot hold"),
        (unchecked(pa.decimal128(2), (100).to_bytes(16, "little")), "more digits"),
        (unchecked(pa.string(), b"\0\0\0\0\1\0\0\0", b"\xff"), "UTF-8"),
        (pa.array([[("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int8())), 'the key "k" twice'),
    ],
    ids=range(8),
)
def test_values_that_would_change_are_refused(column, message):
    with pytest.raises(product.InlayError, match=f"column c: .*{message}"):
        product.write(pa.table({"c": column}), "a.avro")
    assert not list(Path().iterdir())


def test_offsets_that_only_a_slice_would_hide_are_refused():
    offsets = np.arange(300_001, dtype=np.int32)
    offsets[-1] = 1
    column = pa.Array.from_buffers(pa.binary(), 300_000, [None, pa.py_buffer(offsets), pa.py_buffer(b"x")])
    with pytest.raises(product.InlayError, match="column c"):
        product.write(pa.Table.from_batches([pa.record_batch({"c": column})]), "a.avro")


def test_other_codecs_and_recursive_schemas_are_refused_by_name():
    assert 'codec "xz" is not implemented' in refusal(by_fastavro(record(a="long"), [{"a": 1}], codec="xz"))
    assert 'recursive: "n.tree" holds itself' in refusal(by_hand(record("n.tree", children=array_of("tree"))))
    with pytest.raises(product.InlayError, match="Avro has no codec lz4"):
        product.write(pa.table({"a": [1]}), "b.avro", compression="lz4")


@pytest.mark.parametrize(
    ("type_", "count", "stored", "message"),
    [
        ("boolean", 1, b"\2", "neither 0 nor 1"),
        ("int", 1, long(2**31), "int32"),
        ("long", 1, b"\xff" * 9 + b"\2", "more than 64 bits"),
        ("long", 1, b"\x80", "past the end"),
        ("long", 1, b"\0\0", "1 bytes follow the last row"),
        ("long", 2**60, b"\0", "cannot fit"),
        ("long", -1, b"", "damaged"),
        ("string", 1, long(-1), "past the end"),
        (["null", "long"], 1, long(2), "no branch 2"),
        (["long"], 1, long(-1), "no branch -1"),
        (["int", "null", "long"], 1, long(3), "no branch 3"),
        ({"type": "enum", "name": "e", "symbols": ["a"]}, 1, long(1), "no symbol 1"),
        (logical("string", "uuid"), 1, sized(b"x"), "not a UUID"),
        (logical("int", "time-millis"), 1, long(86_400_000), "time32"),
        (logical("bytes", "decimal", precision=2), 1, sized(b"\x64"), "more digits"),
        (array_of("long"), 1, long(2**40), "an array claims"),
        (array_of("long"), 1, long(-1) + sized(b"\0\0") + long(0), "size stated"),
        ("nothing", 0, b"", '"nothing" is not defined'),
        # Items and rows that take no bytes.
        (array_of("null"), 1, long(2**62) + long(0), "max_record_bytes"),
        (array_of(record("empty")), 1, long(-(2**63)) + long(0) + long(0), "max_record_bytes"),
        ("null", 2**62, b"", "max_page_bytes"),
        (["null", {"type": "fixed", "name": "f", "size": 2**31 - 1}], 1, long(0), "max_record_bytes"),
    ],
    ids=str,
)
def test_bad_values(type_, count, stored, message):
    assert message in refusal(by_hand(record(a=type_), (count, stored)))


def test_limits():
    doubling = "long"
    for level in range(60):
        doubling = record(f"r{level}", a=doubling, b=f"r{level - 1}" if level else "long")
    assert "max_columns" in refusal(by_hand(doubling))
    assert "max_nesting" in refusal(by_hand(record(a=array_of(array_of("long")))), max_nesting=2)
    assert "max_footer_bytes" in refusal(by_hand(record(a="long"), metadata={"k": "v" * 5000}), max_footer_bytes=4000)
    zeros = bytes(3 << 20)
    unsized = zstandard.ZstdCompressor(write_content_size=False).compress(zeros)
    bombs = [("deflate", zlib.compress(zeros, wbits=-15)), ("zstandard", zstandard.compress(zeros))]
    for codec, block in [*bombs, ("zstandard", unsized), ("null", zeros)]:
        path = by_hand(record(a="double"), (len(zeros) // 8, block), codec=codec)
        assert "max_page_bytes" in refusal(path, max_page_bytes=len(zeros) - 1)
        assert product.read(path, max_page_bytes=len(zeros)).num_rows == len(zeros) // 8
    skipped = by_hand(record(a=array_of("null"), b="long"), (1, long(2**62) + long(0) + long(1)))
    assert rows_of(skipped, columns=["b"]) == [{"b": 1}]


def test_cut_and_changed_files():
    whole = Path(by_fastavro(record(a="string"), [{"a": "abcdefgh"}] * 3, codec="snappy", sync_interval=1)).read_bytes()
    header_size = whole.index(whole[-16:]) + 16
    for size in range(1, len(whole)):
        Path("a.avro").write_bytes(whole[:size])
        if not whole[:size].endswith(whole[-16:]):
            assert re.search("cut short|not an Avro|past the end", refusal("a.avro"))
    for at in range(header_size, len(whole)):
        Path("a.avro").write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        assert "a.avro" in refusal("a.avro")
    Path("a.avro").write_bytes(whole.replace(b"abc", b"xbc", 1))
    assert "checksum" in refusal("a.avro")
    assert rows_of("a.avro", verify_checksums=False)[0] == {"a": "xbcdefgh"}


def numbers(count):
    return pa.table({"n": range(count), "s": [f"row {i}" for i in range(count)]})


def test_pipes_and_files_without_an_extension():
    product.write(table := numbers(200_000), "data", format="avro", compression="uncompressed")
    assert product.read("data").equals(table)
    command = [product.program(), "convert", "-", "--columns", "n", "--to", "avro", "-o", "-"]
    piped = subprocess.run(command, input=Path("data").read_bytes(), capture_output=True, check=True)
    assert pl.read_avro(io.BytesIO(piped.stdout))["n"].to_list() == list(range(200_000))
    cut = subprocess.run(command, input=Path("data").read_bytes()[:-1], capture_output=True)
    assert cut.returncode != 0
    assert b"cut short" in cut.stderr


def test_a_large_copy_keeps_to_a_memory_limit():
    product.write(table := pa.table({"s": pa.array([f"{i:100}" for i in range(1000)] * 300)}), "a.avro")
    succeed("convert", "a.avro", "--memory-limit", "16M", "--max-file-size", "1M", "--to", "avro", "-o", "f")
    assert product.read("f").equals(table)
    assert all(path.stat().st_size < 1.2 * 2**20 for path in Path("f").iterdir())


@pytest.mark.parametrize("block_bytes", [1, 5000, 100_000])
def test_splits_give_each_row_once(block_bytes):
    by_fastavro(record(n="long", s="string"), (rows := numbers(20_000).to_pylist()), sync_interval=block_bytes)
    for split_bytes in (1, 70_000):
        pieces = [pa.table(inlay.Split(plan)).to_pylist() for plan in inlay.scan("a.avro").splits(split_bytes)]
        assert sum(map(bool, pieces)) > 2
        assert [row for piece in pieces for row in piece] == rows


def test_remote_splits_fetch_little_beyond_their_ranges():
    product.write(table := numbers(600_000), "a.avro", compression="uncompressed")
    content = Path("a.avro").read_bytes()
    with servers.Server(servers.file_server(content)) as server:
        plans = inlay.scan(f"{server.url}/a.avro").splits(5 << 20)
        assert len(plans) == 2
        assert pa.concat_tables(pa.table(inlay.Split(plan)) for plan in plans).equals(table)
        assert server.object_bytes() < 1.2 * len(content)
        assert product.read(f"{server.url}/a.avro").equals(table)


def test_markers_at_every_place_around_the_end_of_a_split():
    for size in range(16384 - 45, 16384 + 5):
        by_hand(record(a="bytes"), (1, sized(bytes(size))), (1, sized(b"x")), (1, sized(bytes(20_000))))
        pieces = [pa.table(inlay.Split(plan))["a"].to_pylist() for plan in inlay.scan("a.avro").splits(1)]
        assert [len(value) for piece in pieces for value in piece] == [size, 1, 20_000]


def test_a_file_whose_values_hold_its_marker_is_not_split_wrongly():
    false_block = SYNC + long(1) + sized(sized(b"ghost")) + SYNC
    by_hand(record(a="bytes"), (1, sized(bytes(20_000) + false_block)))
    assert len(rows_of("a.avro")) == 1
    with pytest.raises(Exception, match="cannot be split"):
        pa.table(inlay.Split(inlay.scan("a.avro").splits(1)[0]))


def test_schemas_that_differ_in_a_folder_of_several_formats():
    by_fastavro(record(n="int", v=["int", "string"]), [{"n": 1, "v": "a"}], "f/a.avro")
    by_fastavro(record(v=["double", "int", "string"], n="long", x="string"), [{"n": 2, "v": 0.5, "x": "y"}], "f/b.avro")
    store("f/c.parquet", n=[3])
    assert rows_of("f") == [
        {"n": 1, "v": {"int": None, "string": "a", "double": None}, "x": None},
        {"n": 2, "v": {"int": None, "string": None, "double": 0.5}, "x": "y"},
        {"n": 3, "v": None, "x": None},
    ]
    assert rows_of("f", filter="n = 2", columns=["x"]) == [{"x": "y"}]


def test_partitioned_writes_and_appends():
    table = pa.table(
        {"a b": pa.array([1, 2], pa.uint8()), "big": pa.array([0, 2**64 - 1], pa.uint64()), "k": ["07", "8"]}
    )
    product.write(table, "f", format="avro", partition_by=["k"])
    product.write(table, "f", if_exists="append")
    assert len(paths := sorted(Path("f").rglob("*.avro"))) == 4
    assert list(fastavro_reader(paths[-1])) == [{"a_x20b": 2, "big": 2**64 - 1}]
    assert rows_of("f") == [row for row in table.to_pylist() for _ in range(2)]
    with pytest.raises(product.InlayError, match="only to a folder"):
        product.write(table, "a.avro")
        product.write(table, "a.avro", if_exists="append")


def test_an_avsc_file_is_a_schema():
    price = logical("bytes", "decimal", precision=6, scale=2)
    kind = {"type": "enum", "name": "kind", "symbols": ["new"]}
    Path("a.avsc").write_text(json.dumps(record(zip="string", price=["null", price], kind=kind)))
    Path("a.csv").write_text("zip,price,kind\n501,1.5,new\n10001,,new\n")
    rows = [{"zip": "501", "price": Decimal("1.50"), "kind": "new"}, {"zip": "10001", "price": None, "kind": "new"}]
    succeed("convert", "a.csv", "--schema", "a.avsc", "-o", "a.parquet")
    assert pq.read_table("a.parquet").to_pylist()[0]["price"] == rows[0]["price"]
    assert not pq.read_schema("a.parquet").field("zip").nullable
    succeed("convert", "a.csv", "--schema", "a.avsc", "-o", "a.avro")
    assert list(fastavro_reader("a.avro")) == rows
    assert rows_of("a.csv", schema_file="a.avro") == rows_of("a.avro", schema_file="a.avsc") == rows
    assert "required binary zip (STRING)" in product.cli("schema", "a.avsc").stdout
    Path("bad.avsc").write_text('{"type": "record", "name": "r"}')
    refuse('lacks "fields"', "cat", "a.csv", "--schema", "bad.avsc")


DEFAULTS = [
    ("boolean", True),
    ("int", -5),
    ("long", 2**62),
    ("float", 1.5),
    ("double", 0.1),
    ("string", "é"),
    ({"type": "enum", "name": "e", "symbols": ["a", "b"]}, "b"),
    (["long", "null"], 7),
    (["null", "long"], None),
    (array_of(["string", "null"]), ["x", None]),
    ({"type": "map", "values": "int"}, {"k": 1}),
    (record("point", x="int", y=array_of("int")), {"x": 1, "y": []}),
]


def with_attributes(schema, **attributes_by_field):
    return schema | {"fields": [field | attributes_by_field.get(field["name"], {}) for field in schema["fields"]]}


def test_aliases_and_defaults_are_applied_as_fastavro_applies_them():
    written = record(old="long", items=array_of(["null", record("item", sku="int")]), kept="string")
    rows = [{"old": i, "items": [{"sku": i}, None][: i % 3], "kept": "own"} for i in range(20)]
    by_fastavro(written, rows, "f/a.avro")
    item = with_attributes(record("item", code="int", count="int"), code={"aliases": ["sku"]}, count={"default": 1})
    added = {f"d{i}": type_ for i, (type_, _) in enumerate(DEFAULTS)}
    wanted = with_attributes(
        record(new="long", items=array_of(["null", item]), kept="string", **added),
        new={"aliases": ["older", "old"]},
        kept={"default": "unused"},
        **{name: {"default": default} for name, (_, default) in zip(added, DEFAULTS, strict=True)},
    )
    Path("f/wanted.avsc").write_text(json.dumps(wanted))
    expected = list(fastavro.reader(io.BytesIO(Path("f/a.avro").read_bytes()), wanted))
    given = {"schema_file": "f/wanted.avsc"}
    assert rows_of("f", **given) == expected
    assert rows_of("f", **given, columns=["d11.x"], filter="new = 3 AND d1 = -5") == [{"d11": {"x": 1}}]
    (split,) = inlay.scan("f", **given).splits()
    assert pa.table(inlay.Split(split)).to_pylist(maps_as_pydicts="strict") == expected
    succeed("convert", "f", "--schema", "f/wanted.avsc", "-o", "a.parquet")
    assert rows_of("a.parquet") == expected and b"aliases" not in Path("a.parquet").read_bytes()


def test_defaults_of_logical_types_and_of_partition_keys():
    by_fastavro(record(n="int"), [{"n": 1}], "f/country=NO/a.avro")
    price = logical("bytes", "decimal", precision=4, scale=2)
    schema = record(n="int", country="string", day=logical("int", "date"), price=price)
    defaults = {"country": {"default": "none"}, "day": {"default": 1}, "price": {"default": "\u00ff\u0000"}}
    Path("a.avsc").write_text(json.dumps(with_attributes(schema, **defaults)))
    row = {"n": 1, "country": "NO", "day": date(1970, 1, 2), "price": Decimal("-2.56")}
    assert rows_of("f", schema_file="a.avsc") == [row]
    assert pa.table(inlay.Split(inlay.scan("f", schema_file="a.avsc").splits()[0])).to_pylist() == [row]
    Path("a.avsc").write_text(json.dumps(with_attributes(schema, **defaults | {"day": {"default": "monday"}})))
    assert 'field "day", "monday", is no value of its type' in refusal("f", schema_file="a.avsc")
