"""Dictionary arrays in the files that inlay writes, as pyarrow, pandas and Polars see them."""

import random
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import product

SCALE = ["low", "medium", "secret", "high"]


def levels(*chunks: list[int | None], scale: list[str] = SCALE, ordered: bool = True) -> pa.Table:
    arrays = [pa.DictionaryArray.from_arrays(pa.array(chunk, pa.int8()), scale, ordered=ordered) for chunk in chunks]
    return pa.table({"level": pa.chunked_array(arrays)})


def seen_by_pandas(table: pa.Table) -> str:
    kind = table["level"].to_pandas().dtype
    return (" < " if kind.ordered else ", ").join(kind.categories)


@pytest.mark.parametrize("seed", range(40))
def test_a_scale_is_stored_whole_and_of_other_dictionaries_only_the_used_entries(tmp_path: Path, seed: int) -> None:
    rng, path = random.Random(seed), tmp_path / "t.parquet"
    scale = [f"<{number}>" for number in rng.sample(range(1000), rng.choice([3, 20, 120]))]
    allowed = [None, *rng.sample(range(len(scale)), rng.randrange(len(scale)))]
    chunks = [rng.choices(allowed, k=rng.choice([1, 10, 300])) for _ in range(rng.choice([1, 4]))]
    table = levels(*chunks, scale=scale, ordered=seed % 2 != 0)
    group_rows = rng.choice([7, 100, 10_000])
    options = {"row_group_rows": group_rows, "page_rows": rng.choice([5, 1000]), "bloom_filters": ["level"]}
    product.write(table, path, compression="uncompressed", **options)

    read, values = pq.read_table(path), table["level"].to_pylist()
    assert read["level"].to_pylist() == pl.read_parquet(path)["level"].to_list() == values
    ordered = table["level"].type.ordered
    used = [entry for entry in scale if ordered or entry in values]
    assert [entry for entry in scale if entry.encode() in path.read_bytes()] == used
    kind = read["level"].to_pandas().dtype
    assert kind.ordered == ordered
    if ordered or len(chunks) == 1 or group_rows >= len(values):
        assert list(kind.categories) == used
    assert product.cli("verify", path).returncode == 0


@pytest.mark.parametrize(
    ("chunks", "options", "expected"),
    [
        ([[3], [0]], {}, "low < medium < secret < high"),
        ([[3], [0]], {"row_group_rows": 1}, "low < medium < secret < high"),
        ([[3, 0]], {"dictionary": False}, "high, low"),
    ],
)
def test_order_across_row_groups(tmp_path: Path, chunks, options, expected) -> None:
    product.write(levels(*chunks), tmp_path / "t.parquet", **options)
    assert seen_by_pandas(pq.read_table(tmp_path / "t.parquet")) == expected


def test_entries_below_a_null_or_outside_a_slice_are_not_stored(tmp_path: Path) -> None:
    items = levels([2, 0, 2, 3], ordered=False)["level"].chunk(0)
    lists = pa.ListArray.from_arrays([0, 1, 2, 3, 4], items, mask=pa.array([False, False, True, False]))[1:]
    product.write(pa.table({"lists": lists}), tmp_path / "t.parquet", compression="uncompressed")
    assert b"secret" not in (tmp_path / "t.parquet").read_bytes()
    assert pq.read_table(tmp_path / "t.parquet")["lists"].to_pylist() == [["low"], None, ["high"]]


def test_a_large_dictionary_drops_its_unused_entries(tmp_path: Path) -> None:
    entries = [f"value {number}" for number in range(5000)] + ["secret"]
    column = pa.DictionaryArray.from_arrays(pa.array([*range(5000)] * 20, pa.int32()), entries)
    product.write(pa.table({"word": column}), tmp_path / "t.parquet", compression="uncompressed")
    assert b"secret" not in (tmp_path / "t.parquet").read_bytes()
    assert pq.read_table(tmp_path / "t.parquet")["word"].to_pylist() == column.to_pylist()


def test_data_frames_come_back(tmp_path: Path) -> None:
    frame = pd.DataFrame({"level": pd.Categorical(["high", "low"], SCALE, ordered=True)})
    product.write(pa.Table.from_pandas(frame), tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.parquet"), frame)
    enum = pl.DataFrame({"level": pl.Series(["high", "low"], dtype=pl.Enum(SCALE))})
    product.write(enum.to_arrow(), tmp_path / "t.parquet")
    assert pl.read_parquet(tmp_path / "t.parquet").equals(enum)


@pytest.mark.parametrize("how", ["merge", "append"])
@pytest.mark.parametrize(("second", "expected"), [(SCALE[:2], " < ".join(SCALE)), (SCALE[::-1], ", ".join(SCALE))])
def test_order_across_joined_files(tmp_path: Path, how, second, expected) -> None:
    first, joined = tmp_path / "a.parquet", tmp_path / "t.parquet"
    product.write(levels([3, 0]), first if how == "merge" else joined)
    product.write(levels([1], scale=second), tmp_path / "b.parquet" if how == "merge" else joined, if_exists="append")
    assert how == "append" or product.cli("merge", first, tmp_path / "b.parquet", "-o", joined).returncode == 0
    assert seen_by_pandas(pq.read_table(joined)) == expected


@pytest.mark.parametrize("to", ["parquet", "arrow"])
@pytest.mark.parametrize(
    ("condition", "expected"), [("level != 'secret'", "low, high"), ("level != 'none'", " < ".join(SCALE))]
)
def test_a_filtered_copy_holds_no_value_that_it_left_out(tmp_path: Path, to, condition, expected) -> None:
    source, copy = tmp_path / "all.parquet", tmp_path / f"copy.{to}"
    product.write(levels([3, 2, 0, 1] if "none" in condition else [3, 2, 0]), source)
    product.cli(
        "convert", source, "-o", copy, "--filter", condition, "--compression", "uncompressed"
    ).check_returncode()
    assert seen_by_pandas(ds.dataset(copy, format=to).to_table()) == expected
    assert (b"secret" in copy.read_bytes()) == ("secret" in expected)


@pytest.mark.parametrize("to", ["parquet", "arrow"])
def test_partitions_hold_their_own_entries_and_state_no_wrong_order(tmp_path: Path, to) -> None:
    def written(name: str, keys: list[int], **options: object) -> pa.Table:
        table = levels([3, 0, 1, 2, 0, 2]).append_column("key", [keys])
        product.write(table, tmp_path / name, format=to, partition_by=["key"], compression="uncompressed", **options)
        read = ds.dataset(tmp_path / name, format=to).to_table()
        assert (
            read["level"].to_pylist()
            == product.read(tmp_path / name)["level"].to_pylist()
            == table["level"].to_pylist()
        )
        return read

    assert seen_by_pandas(written("whole first", [1, 1, 1, 1, 2, 2])) == "low < medium < secret < high"
    assert seen_by_pandas(written("part first", [1, 1, 2, 2, 2, 2])) == "low, high, medium, secret"
    [public] = (tmp_path / "part first" / "key=1").iterdir()
    assert b"secret" not in public.read_bytes()
    assert (
        seen_by_pandas(written("kept", [1, 1, 2, 2, 2, 2], keep_unused_entries=True)) == "low < medium < secret < high"
    )


@pytest.mark.parametrize("to", ["parquet", "arrow"])
def test_partitions_with_and_without_the_whole_scale_read_as_a_dictionary(tmp_path: Path, to) -> None:
    table = levels([0, 1, 2, 3, 3]).append_column("key", [[1, 1, 1, 1, 2]])
    product.write(table, tmp_path / "d", format=to, partition_by=["key"])
    read = product.read(tmp_path / "d")["level"]
    assert read.type == pa.dictionary(pa.int8(), pa.string())
    assert read.to_pylist() == table["level"].to_pylist()


@pytest.mark.parametrize("to", ["parquet", "arrow"])
@pytest.mark.parametrize("options", [["--filter", "key = 1"], ["--partition-by", "key"]])
def test_a_longer_scale_in_later_rows_brings_no_unused_entry(tmp_path: Path, to, options) -> None:
    first = levels([0, 1], scale=SCALE[:2]).append_column("key", [[1, 1]])
    with pq.ParquetWriter(tmp_path / "all.parquet", first.schema) as writer:
        writer.write_table(first)
        writer.write_table(levels([0, 2]).append_column("key", [[1, 2]]))
    copy = tmp_path / "copy"
    arguments = ["-o", copy, "--to", to, "--compression", "uncompressed", *options]
    product.cli("convert", tmp_path / "all.parquet", *arguments).check_returncode()
    [public] = (copy / "key=1").iterdir() if copy.is_dir() else [copy]
    assert b"secret" not in public.read_bytes()
    assert product.read(public, format=to)["level"].to_pylist() == ["low", "medium", "low"]


@pytest.mark.parametrize("partition_by", [[], ["key"]])
@pytest.mark.parametrize(("batches", "index_type"), [(2, pa.int8()), (3, pa.int32())])
def test_indices_widen_only_when_dictionaries_outgrow_them(tmp_path: Path, partition_by, batches, index_type) -> None:
    words = [[f"{batch}-{i}" for i in range(64)] for batch in range(batches)]
    column = pa.chunked_array(pa.DictionaryArray.from_arrays(pa.array(range(64), pa.int8()), w) for w in words)
    table = pa.table({"pair": [{"a": 1, "b": 2}] * len(column), "word": column, "key": [1] * len(column)})
    product.write(table, tmp_path / "t.parquet", partition_by=partition_by)
    [path] = (path for path in tmp_path.rglob("*.parquet") if path.is_file())
    read = pq.ParquetFile(path).read()["word"]
    assert read.type.index_type == index_type
    assert read.to_pylist() == pl.read_parquet(path)["word"].to_list() == column.to_pylist()


@pytest.mark.parametrize("order", [("few", "many"), ("many", "few")])
def test_merged_categories_fit_their_indices(tmp_path: Path, order) -> None:
    words = {"few": ["a"], "many": [str(i) for i in range(300)]}
    few = pa.array(words["few"], pa.dictionary(pa.int8(), pa.string()))
    pq.write_table(pa.table({"word": few}), tmp_path / "few")
    pq.write_table(pa.table({"word": words["many"]}), tmp_path / "many", store_schema=False)
    assert product.cli("merge", *(tmp_path / name for name in order), "-o", tmp_path / "t.parquet").returncode == 0
    assert pq.read_table(tmp_path / "t.parquet")["word"].to_pylist() == words[order[0]] + words[order[1]]


@pytest.mark.parametrize(("size", "options"), [(1, {"dictionary": False}), (30_000, {})])
def test_indices_widen_for_values_outside_the_dictionary(tmp_path: Path, size, options) -> None:
    """Long values fill the dictionary before it has as many entries as the indices can number."""
    words = [[f"{batch}-{i}" + "x" * (size * 2) for i in range(50)] for batch in range(3)]
    column = pa.chunked_array(pa.DictionaryArray.from_arrays(pa.array(range(50), pa.int8()), w) for w in words)
    product.write(pa.table({"word": column}), tmp_path / "t.parquet", **options)
    assert pq.read_table(tmp_path / "t.parquet")["word"].to_pylist() == column.to_pylist()
