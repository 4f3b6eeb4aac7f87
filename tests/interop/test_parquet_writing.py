"""Files that inlay writes, as other readers see them, and the other way round."""

import random
from pathlib import Path

import duckdb
import fastparquet
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import product
from random_tables import ALL_LEAVES, COMMON_LEAVES, DECIMALS, random_table

CODECS = ["uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"]
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def values_of(array: pa.Array) -> list[object]:
    """Comparable across layouts and units. Floats become text, which tells the zeros apart and NaN from nothing."""
    type_ = array.type
    if pa.types.is_dictionary(type_):
        entries = values_of(array.dictionary)
        return [None if index is None else entries[index] for index in array.indices.to_pylist()]
    if pa.types.is_struct(type_):
        rows = list(zip(*(values_of(array.field(i)) for i in range(type_.num_fields)), strict=True))
    elif pa.types.is_fixed_size_list(type_):
        items, size = values_of(array.values), type_.list_size
        rows = [items[i * size : (i + 1) * size] for i in range(array.offset, array.offset + len(array))]
    elif type_.num_fields:
        items, offsets = values_of(array.values), array.offsets.to_pylist() if len(array) else []
        rows = [items[offsets[i] : offsets[i + 1]] for i in range(len(array))]
    elif pa.types.is_duration(type_):
        rows = array.view(pa.int64()).to_pylist()
    elif pa.types.is_temporal(type_):
        unit = getattr(type_, "unit", "ms")
        factor = 86_400 * 10**9 if pa.types.is_date32(type_) else NANOSECONDS[unit]
        ticks = array.view(pa.int32() if type_.bit_width == 32 else pa.int64()).fill_null(0)
        rows = [count * factor for count in ticks.to_pylist()]
    else:
        rows = [repr(value) for value in array.to_pylist()] if pa.types.is_floating(type_) else array.to_pylist()
    return [row if is_valid else None for row, is_valid in zip(rows, array.is_valid().to_pylist(), strict=True)]


def columns_of(table: pa.Table) -> dict[str, list[object]]:
    return {name: [v for chunk in table[name].chunks for v in values_of(chunk)] for name in table.column_names}


def read_with_pyarrow(path: Path, follows_hint: bool) -> pa.Table:
    """One row group at a time, because pyarrow cannot join nested dictionaries."""
    content = path.read_bytes() if follows_hint else path.read_bytes().replace(b"ARROW:schema", b"hidden:hints")
    file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
    groups = [file.read_row_group(i) for i in range(file.num_row_groups)]
    return pa.concat_tables(groups or [file.schema_arrow.empty_table()])


def random_options(rng: random.Random) -> dict[str, object]:
    return {
        "compression": rng.choice(CODECS),
        "encodings": rng.choice(["portable", "compact"]),
        "dictionary": rng.random() < 0.7,
        "page_version": rng.choice(["v1", "v2"]),
        "row_group_rows": rng.choice([100, 1 << 20]),
        "page_rows": rng.choice([7, 64, 1 << 15]),
        "page_bytes": rng.choice([300, 1 << 19]),
        "bloom_filters": rng.choice([[], ["c0"]]),
        "threads": rng.choice([1, 2]),
    }


@pytest.mark.parametrize("seed", range(120))
def test_any_table_reads_back_in_pyarrow_and_inlay(seed: int, tmp_path: Path) -> None:
    table, path = random_table(seed, ALL_LEAVES, depth=3, exotic=True), tmp_path / "t.parquet"
    product.write(table, path, **random_options(random.Random(seed)))
    expected = columns_of(table)
    # pyarrow cannot read a null fixed-size list, except as a plain list.
    assert columns_of(read_with_pyarrow(path, "fixed_size_list" not in str(table.schema))) == expected
    assert columns_of(product.read(path)) == expected


@pytest.mark.parametrize("seed", range(1000, 1060))
def test_inlay_reads_what_pyarrow_wrote(seed: int, tmp_path: Path) -> None:
    rng, ours, theirs = random.Random(seed), tmp_path / "ours.parquet", tmp_path / "theirs.parquet"
    table = random_table(seed, ALL_LEAVES, depth=3, exotic=True)
    product.write(table, ours)
    # pyarrow cannot write null lists that span items, nor slice nested views, and has neither in what it has read.
    table = read_with_pyarrow(ours, follows_hint=False)
    pq.write_table(
        table,
        theirs,
        compression=rng.choice(["none", *CODECS[1:]]),
        use_dictionary=rng.random() < 0.6,
        data_page_version=rng.choice(["1.0", "2.0"]),
        data_page_size=rng.choice([200, 1 << 20]),
        write_page_index=rng.random() < 0.5,
    )
    assert columns_of(product.read(theirs)) == columns_of(table)


@pytest.mark.parametrize("seed", range(2000, 2040))
def test_duckdb_and_polars_read_default_and_compact_files(seed: int, tmp_path: Path) -> None:
    table, path = random_table(seed, COMMON_LEAVES + DECIMALS, depth=2), tmp_path / "t.parquet"
    product.write(table, path, **({"encodings": "compact"} if seed % 2 else {}))
    expected = columns_of(table)
    assert columns_of(duckdb.read_parquet(str(path)).to_arrow_table()) == expected
    assert columns_of(pl.read_parquet(path).to_arrow()) == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(3000, 3020))
def test_fastparquet_reads_flat_default_files(seed: int, tmp_path: Path) -> None:
    table, path = random_table(seed, COMMON_LEAVES, depth=0), tmp_path / "t.parquet"
    product.write(table, path)
    frame = fastparquet.ParquetFile(str(path)).to_pandas()
    for field in table.schema:
        # pandas has NaN for a null float.
        expected = table[field.name].combine_chunks()
        if pa.types.is_floating(field.type):
            expected = pc.if_else(pc.is_nan(expected), None, expected)
        assert values_of(pa.array(frame[field.name]).cast(field.type)) == values_of(expected)


@pytest.mark.parametrize("seed", range(4000, 4040))
def test_statistics_bound_the_values_as_pyarrow_orders_them(seed: int, tmp_path: Path) -> None:
    table, path = random_table(seed, COMMON_LEAVES + DECIMALS, depth=0), tmp_path / "t.parquet"
    product.write(table, path, **random_options(random.Random(seed)))
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups):
        for column, array in enumerate(file.read_row_group(group).columns):
            statistics = file.metadata.row_group(group).column(column).statistics
            values = array.drop_null().to_pylist()
            assert statistics.null_count == array.null_count
            assert statistics.has_min_max == (bool(values) and all(value == value for value in values))
            if not statistics.has_min_max:
                continue
            assert statistics.min <= min(values)
            assert statistics.max >= max(values)
            if not isinstance(values[0], str | bytes):
                assert (statistics.min, statistics.max) == (min(values), max(values))


def test_types_survive_through_the_arrow_schema(tmp_path: Path) -> None:
    sizes = pa.DictionaryArray.from_arrays(pa.array([1, 0], pa.int8()), ["small", "large"], ordered=True)
    table = pa.table(
        {
            "size": sizes,
            "when": pa.array([1, None], pa.timestamp("ns", "Asia/Tokyo")),
            "took": pa.array([1, 2], pa.duration("ms")),
            "text": pa.array(["a", None], pa.large_string()),
            "point": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
            "id": pa.array([b"0123456789abcdef", None], pa.uuid()),
        },
        metadata={"origin": "test"},
    )
    product.write(table, tmp_path / "t.parquet")
    read = pq.read_table(tmp_path / "t.parquet")
    assert read.equals(table)
    assert read.schema.metadata == {b"origin": b"test"}


def test_times_in_seconds_reach_polars_and_come_back(tmp_path: Path) -> None:
    times = pa.array([1, None, 86399], pa.time32("s"))
    table = pa.table({"time": times, "list": pa.ListArray.from_arrays([0, 1, 1, 3], times)})
    product.write(table, tmp_path / "t.parquet")
    assert pl.read_parquet(tmp_path / "t.parquet").to_dicts() == table.to_pylist()
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == table.to_pylist()
    assert product.read(tmp_path / "t.parquet").equals(table)


@pytest.mark.parametrize("kind", [pa.ListViewArray, pa.LargeListViewArray])
def test_list_views_are_written_as_lists(tmp_path: Path, kind) -> None:
    nulls = pa.array([False, False, True, False, False])
    views = kind.from_arrays([0, 2, 1, 3, 0], [1, 2, 2, 0, 3], pa.array(["a", None, "c", "d"]), mask=nulls)
    product.write(pa.table({"v": views[1:]}), tmp_path / "t.parquet")
    assert pq.read_table(tmp_path / "t.parquet")["v"].to_pylist() == [["c", "d"], None, [], ["a", None, "c"]]


def test_duckdb_finds_values_through_bloom_filters(tmp_path: Path) -> None:
    path, keys = tmp_path / "t.parquet", np.arange(0, 4000, 2)
    product.write(pa.table({"n": keys, "s": [f"key {k % 100}" for k in keys]}), path, bloom_filters=["n", "s"])

    def is_excluded(column: str, value: object) -> bool:
        query = "SELECT bloom_filter_excludes FROM parquet_bloom_probe(?, ?, ?)"
        return duckdb.execute(query, [str(path), column, value]).fetchone()[0]

    assert not any(is_excluded("n", k) or is_excluded("s", f"key {k}") for k in range(0, 40, 2))
    assert sum(is_excluded("n", k) + is_excluded("s", f"key {k}") for k in range(1, 40, 2)) >= 36


def test_other_writers_files_merge_with_their_values_and_sound_statistics(tmp_path: Path) -> None:
    names = [
        "alltypes_tiny_pages",
        "binary_truncated_min_max",
        "column_chunk_key_value_metadata",
        "data_index_bloom_encoding_stats",
        "datapage_v1-uncompressed-checksum",
        "datapage_v2.snappy",
        "delta_byte_array",
        "dict-page-offset-zero",
        "fixed_length_decimal",
        "floating_orders_nan_count",
        "hadoop_lz4_compressed",
        "nation.dict-malformed",
        "nullable.impala",
        "old_list_structure",
        "unknown-logical-type",
    ]
    sources = [product.shared_data(f"parquet-testing/{name}.parquet") for name in names]
    sources.append(tmp_path / "polars.parquet")
    pl.from_arrow(random_table(7, COMMON_LEAVES, depth=2)).write_parquet(sources[-1], data_page_size=500)
    copy, merged = tmp_path / "copy.parquet", tmp_path / "merged.parquet"
    for source in sources:
        copy.write_bytes(source.read_bytes())
        for command in (["merge", source, copy, "-o", merged, "--force"], ["verify", merged]):
            result = product.cli(*command)
            assert result.returncode == 0, (source.name, result.stdout, result.stderr)
        twice = {name: 2 * values for name, values in columns_of(pq.read_table(source)).items()}
        assert columns_of(pq.read_table(merged)) == twice, source.name


def test_compact_stores_runs_as_a_dictionary_and_steady_rises_as_deltas(tmp_path):
    rng = np.random.default_rng(1)
    rows, path = 300_000, tmp_path / "a.parquet"
    runs = np.cumsum(rng.random(rows) < 0.07) * 60_000_000
    table = pa.table({"runs": runs, "rising": np.cumsum(rng.integers(1, 2000, rows))})
    product.write(table, path, encodings="compact")
    group = pq.read_metadata(path).row_group(0)
    assert "RLE_DICTIONARY" in group.column(0).encodings
    assert "DELTA_BINARY_PACKED" in group.column(1).encodings
    assert pq.read_table(path).equals(table)


@pytest.mark.parametrize("compression", ["uncompressed", "snappy"])
@pytest.mark.parametrize("page_version", ["v1", "v2"])
def test_plain_pages_whose_levels_differ_in_size_from_the_page_before(tmp_path, compression, page_version):
    rng, page_rows, path = np.random.default_rng(2), 4000, tmp_path / "a.parquet"
    is_null = np.concatenate([rng.random(page_rows) < share for share in (0, 0, 0.5, 0.5, 1, 0.01, 0.3, 0)])
    numbers = pa.array(rng.integers(0, 1 << 40, len(is_null)), mask=is_null)
    table = pa.table({"number": numbers, "text": numbers.cast(pa.string()), "flag": pc.greater(numbers, 1 << 39)})
    options = {"compression": compression, "page_version": page_version, "bloom_filters": ["number", "text"]}
    product.write(table, path, dictionary=False, page_rows=page_rows, **options)
    assert pq.read_table(path, page_checksum_verification=True).equals(table)
    assert product.cli("verify", path).returncode == 0
    last = numbers[-1].as_py()
    assert duckdb.sql(f"SELECT text FROM '{path}' WHERE number = {last}").fetchall() == [(str(last),)]
