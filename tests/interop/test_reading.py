"""Files from pyarrow, Polars and DuckDB: inlay reads the values that they wrote, whole and through filters."""

import operator
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import product


def text(rng):
    return rng.choice(["", "é", "日本語", "shared/prefix/"]) + "abcxyz"[rng.randrange(6) :] * rng.choice([0, 1, 2, 30])


def decimals(precision):
    return lambda rng: Decimal(f"{rng.randrange(1 - 10**precision, 10**precision) // rng.choice([1, 10**4])}E-2")


# Each type with a maker of values, and the encodings that pyarrow has for it beside the plain one.
INTEGERS, FLOATS = ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"], ["BYTE_STREAM_SPLIT"]
STRINGS, FIXED = ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"], ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]
LEAVES = {
    pa.bool_(): (lambda rng: rng.random() < 0.3, ["RLE"]),
    pa.int8(): (lambda rng: rng.randrange(-128, 128), INTEGERS),
    pa.uint16(): (lambda rng: rng.randrange(1 << 16), INTEGERS),
    pa.int32(): (lambda rng: rng.randrange(-1 << 31, 1 << 31) >> rng.choice([0, 20]), INTEGERS),
    pa.uint32(): (lambda rng: rng.randrange(1 << 32), INTEGERS),
    pa.int64(): (lambda rng: rng.randrange(-1 << 63, 1 << 63) >> rng.choice([0, 50]), INTEGERS),
    pa.uint64(): (lambda rng: rng.randrange(1 << 64), INTEGERS),
    pa.float32(): (lambda rng: rng.randrange(-99, 99) / 4, FLOATS),
    pa.float64(): (lambda rng: rng.randrange(-999, 999) / 8, FLOATS),
    pa.date32(): (lambda rng: date(2000, 1, 1) + timedelta(rng.randrange(999)), INTEGERS),
    pa.timestamp("s"): (lambda rng: datetime(1969, 1, 1) + timedelta(seconds=rng.randrange(10**9)), INTEGERS),
    pa.decimal128(7, 2): (decimals(7), []),
    pa.decimal128(17, 2): (decimals(17), []),
    pa.decimal128(30, 2): (decimals(30), FIXED),
    pa.decimal256(60, 2): (decimals(60), FIXED),
    pa.string(): (text, STRINGS),
    pa.large_string(): (text, STRINGS),
    pa.binary(): (lambda rng: rng.randbytes(rng.choice([0, 3, 12, 13, 140])), STRINGS),
    pa.binary(3): (lambda rng: rng.randbytes(3), FIXED),
}


def random_field(rng, name, depth):
    kind = rng.choice(["leaf", "leaf", "list", "large_list", "struct", "map"]) if depth else "leaf"
    if kind == "leaf":
        type_ = rng.choice(list(LEAVES))
    elif kind == "struct":
        type_ = pa.struct([random_field(rng, f"f{i}", depth - 1) for i in range(rng.randint(1, 3))])
    elif kind == "map":
        type_ = pa.map_(pa.string(), random_field(rng, "value", depth - 1))
    else:
        type_ = (pa.list_ if kind == "list" else pa.large_list)(random_field(rng, "element", depth - 1))
    return pa.field(name, type_, nullable=rng.random() < 0.7)


def value_maker(rng, field):
    type_, nulls = field.type, rng.choice([0, 0.1, 0.95]) if field.nullable else 0
    if pa.types.is_struct(type_):
        makers = {child.name: value_maker(rng, child) for child in type_}
        return lambda: None if rng.random() < nulls else {name: make() for name, make in makers.items()}
    if pa.types.is_map(type_):
        item = value_maker(rng, type_.item_field)
        return lambda: None if rng.random() < nulls else [(f"k{i}", item()) for i in range(rng.randrange(3))]
    if type_.num_fields:
        item = value_maker(rng, type_.value_field)
        return lambda: None if rng.random() < nulls else [item() for _ in range(rng.randrange(4))]
    pool = [LEAVES[type_][0](rng) for _ in range(rng.choice([1, 5, 300]))]
    return lambda: None if rng.random() < nulls else rng.choice(pool)


def leaf_types(type_):
    return [leaf for i in range(type_.num_fields) for leaf in leaf_types(type_.field(i).type)] or [type_]


def random_file(rng, path):
    rows = rng.choice([1, 70, 2500, 6000])
    fields = [random_field(rng, f"c{i}", rng.choice([0, 0, 1, 3])) for i in range(4)]
    columns = []
    for field in fields:
        make = value_maker(rng, field)
        column = pa.array([make() for _ in range(rows)], field.type)
        columns.append(column.sort() if not field.type.num_fields and rng.random() < 0.4 else column)
    table = pa.table([pa.array(range(rows)), *columns], schema=pa.schema([("id", pa.int64()), *fields]))
    pq.write_table(table[:0], path)
    names = [column.path for column in pq.ParquetFile(path).schema]
    encodings = {
        name: rng.choice(["PLAIN", *LEAVES[type_][1]])
        for name, type_ in zip(names, leaf_types(pa.struct(table.schema)), strict=True)
        if rng.random() < 0.5
    }
    pq.write_table(
        table,
        path,
        use_dictionary=[name for name in names if name not in encodings],
        column_encoding=encodings,
        compression=rng.choice(["none", "snappy", "zstd", "lz4", "gzip"]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        max_rows_per_page=rng.choice([9, 300, 20_000]),
        dictionary_pagesize_limit=rng.choice([500, 1 << 20]),
        write_batch_size=100,
        row_group_size=rng.choice([1000, 5000]),
        write_page_index=rng.random() < 0.6,
        write_page_checksum=True,
        store_decimal_as_integer=rng.random() < 0.5,
    )
    return table


COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def random_condition(rng, table):
    """Its text, and for each row whether it is true."""
    paths = [f for f in table.flatten().schema if not f.type.num_fields and "binary" not in str(f.type)]
    name = rng.choice(paths).name
    values = table.flatten()[name].to_pylist()
    literal = rng.choice(values)
    if literal is None:
        return rng.choice(
            [(f"{name} IS NULL", [v is None for v in values]), (f"{name} IS NOT NULL", [v is not None for v in values])]
        )
    sign = rng.choice(list(COMPARISONS))
    spelled = f"'{literal}'" if isinstance(literal, str | date) else str(literal)
    return f"{name} {sign} {spelled}", [v is not None and COMPARISONS[sign](v, literal) for v in values]


def assert_same(got, expected):
    got.validate(full=True)
    assert got.column_names == expected.column_names
    for name in got.column_names:
        is_same = got[name].equals(expected[name]) or got[name].to_pylist() == expected[name].to_pylist()
        assert is_same, name


@pytest.mark.parametrize("seed", range(40))
def test_random_files_whole_and_filtered(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "a.parquet"
    table = random_file(rng, path)
    assert product.read(path).equals(table)
    assert_same(product.read(path, strings=rng.choice(["view", "dictionary"])), table)
    for _ in range(3):
        (first, a), (second, b) = random_condition(rng, table), random_condition(rng, table)
        word, join = rng.choice([("AND", operator.and_), ("AND", operator.and_), ("OR", operator.or_)])
        condition, expected = f"{first} {word} {second}", table.filter(pa.array(map(join, a, b), pa.bool_()))
        for prune in (True, False):
            strings = rng.choice(["offsets", "offsets", "view", "dictionary"])
            assert_same(product.read(path, filter=condition, prune=prune, strings=strings), expected)


def test_public_files_that_pyarrow_reads_too():
    unread = ("corrupt-checksum", "large_string_map", "int96_from_spark", "incorrect_map_schema")
    for path in sorted(product.shared_data("parquet-testing").glob("*.parquet")):
        if not any(word in path.name for word in unread):
            expected = pq.ParquetFile(path, arrow_extensions_enabled=False).read()
            assert product.same_values(product.read(path), expected), path.name


@pytest.mark.parametrize("writer", ["polars", "duckdb V1", "duckdb V2"])
def test_other_writers(tmp_path, writer):
    rng, path, rows = random.Random(1), tmp_path / "a.parquet", 20_000
    table = pa.table({
        "id": range(rows),
        "wide": pa.array([rng.choice([None, rng.randrange(-1 << 31, 1 << 31)]) for _ in range(rows)], pa.int32()),
        "real": [rng.random() for _ in range(rows)],
        "word": [text(rng) for _ in range(rows)],
        "unique": [f"{rng.random()}" for _ in range(rows)],
        "list": [[i] * (i % 3) for i in range(rows)],
    })  # fmt: skip
    if writer == "polars":
        pl.from_arrow(table).write_parquet(path, data_page_size=4096)
    else:
        duckdb.sql(f"COPY (FROM \"table\") TO '{path}' (PARQUET_VERSION {writer.split()[1]})")
    assert product.same_values(product.read(path), table)
    assert product.same_values(product.read(path, filter="id BETWEEN 12000 AND 12009"), table[12000:12010])


@pytest.mark.parametrize("type_", [pa.decimal128(26, 0), pa.uint32()])
def test_polars_bounds_that_are_wrong_but_in_order(tmp_path, type_):
    odd = -3 if pa.types.is_decimal(type_) else 3_000_000_000
    table = pa.table({"x": pa.array([odd, 10] * 500 + [4, 20] * 500, type_)})
    pl.from_arrow(table).write_parquet(tmp_path / "a.parquet", data_page_size=1024)
    assert product.read(tmp_path / "a.parquet", filter=f"x = {odd}").num_rows == 500


def test_types_from_the_stored_arrow_schema(tmp_path):
    categories = pa.DictionaryArray.from_arrays(pa.array([2, None, 0], pa.int8()), ["z", "unused", "a"], ordered=True)
    table = pa.table({
        "category": categories,
        "pair": pa.array([[1, 2], [3, None], [5, 6]], pa.list_(pa.int16(), 2)),
        "view": pa.array(["a", None, "longer than twelve"], pa.string_view()),
        "time": pa.array([1, None, 86399], pa.time32("s")),
        "day": pa.array([0, None, -86_400_000], pa.date64()),
        "span": pa.array([1, None, -3], pa.duration("ms")),
        "small": pa.array([Decimal("1.5"), None, Decimal("-2.5")], pa.decimal32(4, 1)),
        "nothing": pa.nulls(3),
    })  # fmt: skip
    pq.write_table(table, tmp_path / "a.parquet")
    assert product.read(tmp_path / "a.parquet").equals(table)


def test_extension_types_survive_every_string_layout(tmp_path):
    pq.write_table(pa.table({"json": pa.array(["{}", None], pa.json_())}), tmp_path / "a.parquet")
    for strings in ("offsets", "view", "dictionary"):
        column = product.read(tmp_path / "a.parquet", strings=strings)["json"]
        assert (column.type.extension_name, column.to_pylist()) == ("arrow.json", ["{}", None])


def test_null_fixed_size_lists_and_narrow_dictionary_indices(tmp_path):
    # The chunk's dictionary has more entries than the stored index type can count.
    words = [pa.array([f"{k}-{i}" for i in range(100)]).cast(pa.dictionary(pa.int8(), pa.string())) for k in range(4)]
    pairs = pa.array([[1, 2], None] * 200, pa.list_(pa.int8(), 2))
    table = pa.table({"word": pa.chunked_array(words), "pair": pairs})
    pq.write_table(table, tmp_path / "a.parquet")
    assert_same(product.read(tmp_path / "a.parquet"), table)


def test_int96_takes_a_unit_that_holds_its_values(tmp_path):
    def written(**columns):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
        return tmp_path / "a.parquet"

    fine, far = pa.array([-1, None, 1], pa.timestamp("ns")), pa.array([datetime.max, None, datetime(1, 1, 1)])
    path = written(fine=fine, far=far)
    assert product.read(path).equals(pa.table({"fine": fine, "far": far}))
    assert product.read(path, int96_unit="s")["fine"].cast(pa.int64()).to_pylist() == [-1, None, 0]
    with pytest.raises(product.InlayError, match="int96_unit"):
        product.read(path, int96_unit="ns")


def test_text_that_is_not_utf8_is_refused(tmp_path):
    # The first value ends inside a character that the second one, or its length, would complete.
    for second in (b"\xa9", b"x" * 0xA9):
        broken = pa.array([b"caf\xc3", second]).view(pa.string())
        for encoding in ["PLAIN", *STRINGS]:
            pq.write_table(
                pa.table({"s": broken}), tmp_path / "a.parquet", use_dictionary=False, column_encoding=encoding
            )
            with pytest.raises(product.InlayError, match="column s.*UTF-8"):
                product.read(tmp_path / "a.parquet")


def test_empty_pages_in_the_offset_index(tmp_path):
    table = pa.table({"id": range(300), "list": [list(range(i % 7 * 50)) for i in range(300)]})
    pq.write_table(table, tmp_path / "a.parquet", write_batch_size=100, data_page_size=64, write_page_index=True)
    assert product.read(tmp_path / "a.parquet", filter="id IN (6, 150, 299)").equals(table.take([6, 150, 299]))


@pytest.mark.parametrize("size", [0, 1, 3, 8, 9, 16, 17, 33, 49, 65, 1100])
@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_strings_that_all_have_one_size_or_all_but_one(tmp_path, size, encoding):
    rng, path = random.Random(size), tmp_path / "a.parquet"
    values = rng.choices([rng.randbytes(size) for _ in range(40)], k=5000)
    columns = {
        "n": [row % 7 for row in range(len(values))],
        "all": values,
        "large": pa.array(values, pa.large_binary()),
        "nulls": [None if rng.random() < 0.3 else value for value in values],
        "shorter": [*values[:3000], values[3000][1:], *values[3001:]],
        "longer": [*values[:3000], values[3000] + b"+", *values[3001:]],
    }
    table = pa.table(columns)
    encodings = encoding and dict.fromkeys(table.column_names[1:], encoding)
    pq.write_table(table, path, use_dictionary=not encoding, column_encoding=encodings)
    assert product.read(path).equals(table)
    assert product.read(path, filter="n = 3").equals(pq.read_table(path, filters=[("n", "=", 3)]))


def test_strings_of_one_size_in_a_table_that_outgrows_the_cache(tmp_path):
    rng, path = random.Random(1), tmp_path / "a.parquet"
    codes = pa.chunked_array([rng.choices(["AMS", "JFK", "NRT"], k=100_003)] * 20)
    pq.write_table(table := pa.table({"listed": codes, "plain": codes}), path, use_dictionary=["listed"])
    assert product.read(path).equals(table)
