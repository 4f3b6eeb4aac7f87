"""Sorting, partitions by time, reshaping and rows by number, against pyarrow, DuckDB and plain Python."""

import itertools
import json
import random
import signal
import subprocess
import threading
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import inlay
import product
import servers
from folder_checks import hidden_paths, refuse, store, succeed

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def nested_rows(count, seed=0):
    rng = np.random.default_rng(seed)
    words = pa.array([f"word {i * 7919 % 1000}" for i in range(300)])
    picks = rng.integers(0, 300, count)
    return pa.table(
        {
            "n": np.arange(count),
            "s": pa.array(words.take(picks).to_numpy(zero_copy_only=False), mask=rng.random(count) < 0.1),
            "x": rng.integers(-50, 50, count),
            "category": pa.DictionaryArray.from_arrays(pa.array(picks % 100, pa.int8()), words[:100]),
            "point": pa.StructArray.from_arrays([rng.random(count), rng.integers(0, 9, count)], ["a", "b"]),
            "tags": pa.ListArray.from_arrays(np.arange(count + 1) // 2, words.take(picks[: count // 2 + 1])),
        }
    )


@pytest.mark.parametrize("limit", [None, "16MiB"])
@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
def test_a_sort_agrees_with_pyarrow_in_memory_and_on_disk(limit, output):
    table = nested_rows(200_000)
    pq.write_table(table, "a.parquet", row_group_size=30_000)
    inlay.convert("a.parquet", output, sort_by="s desc, point.b, x", memory_limit=limit)
    order = pa.compute.sort_indices(
        table.flatten(), [("s", "descending"), ("point.b", "ascending"), ("x", "ascending")]
    )
    assert product.same_values(product.read(output), table.take(order))
    assert sorted(path.name for path in Path().iterdir()) == ["a.parquet", output]


def test_each_partition_is_sorted_and_says_so():
    table = nested_rows(5000)
    product.write(table, "f", partition_by=["x"], sort_by=["x", "s nulls first", "n desc"])
    for path in Path("f").rglob("*.parquet"):
        file = pq.ParquetFile(path)
        assert file.metadata.row_group(0).sorting_columns == (
            pq.SortingColumn(1, nulls_first=True),
            pq.SortingColumn(0, True),
        )
        rows = [(row["s"] is not None, row["s"] or "", -row["n"]) for row in file.read().to_pylist()]
        assert rows == sorted(rows)
    succeed("verify", "f")


def test_a_sort_drops_the_row_labels_that_it_would_make_wrong():
    inlay.write(pa.Table.from_pandas(pd.DataFrame({"v": [2, 1]}, index=range(5, 7))), "a.parquet", sort_by="v")
    assert pd.read_parquet("a.parquet").index.tolist() == [0, 1]


def test_a_false_claim_of_order_is_refused_and_found():
    table = pa.table({"v": [1, 3, 2], "f": [2.0, 1.0, float("nan")]})
    with pytest.raises(inlay.Error, match="row 2.*said to be sorted"):
        inlay.write(table, "a.parquet", sorting_columns="v")
    assert not Path("a.parquet").exists()
    pq.write_table(table, "false.parquet", sorting_columns=[pq.SortingColumn(0)])
    assert "said to be sorted" in (done := product.cli("verify", "false.parquet")).stdout + done.stderr
    pq.write_table(table, "groups.parquet", sorting_columns=[pq.SortingColumn(0)], row_group_size=2)
    pq.write_table(table, "nan.parquet", sorting_columns=[pq.SortingColumn(1, descending=True)])
    succeed("verify", "groups.parquet", "nan.parquet")


SPELLINGS = {"year": "%Y", "month": "%Y-%m", "day": "%Y-%m-%d", "hour": "%Y-%m-%d-%H"}


@pytest.mark.parametrize("grain", SPELLINGS)
@pytest.mark.parametrize("zone", ["Asia/Kolkata", None])
def test_partitions_by_time_are_in_utc_and_prune_as_the_filter_does(grain, zone):
    rng = random.Random(grain)
    edges = [datetime(1970, 1, 1), datetime(2031, 3, 1), datetime(2032, 2, 29, 9), datetime(2033, 1, 1)]
    times = [edge + timedelta(microseconds=step) for edge in edges for step in (-(10**11), -1, 0, 1, 10**10)]
    table = pa.table({"t": pa.array([*times, None], pa.timestamp("us", zone)), "v": range(len(times) + 1)})
    product.write(table, "f", partition_by=[f"{grain}(t)"])
    folders = duckdb.sql("SELECT v, filename FROM read_parquet('f/*/*.parquet', filename = true)").fetchall()
    expected = [moment.strftime(SPELLINGS[grain]) for moment in times] + ["__HIVE_DEFAULT_PARTITION__"]
    assert [Path(file).parent.name for _, file in sorted(folders)] == [f"t_{grain}={value}" for value in expected]

    def condition():
        return (
            f"t {rng.choice(['<', '<=', '=', '>=', '>', '!='])} '{rng.choice(times).isoformat()}{'Z' if zone else ''}'"
        )

    product.write(table, "one.parquet")
    for _ in range(30):
        text = rng.choice(["{}", "{} AND {}", "{} OR {}", "NOT ({}) OR t IS NULL", "{} OR v = 3"])
        text = text.format(condition(), condition())
        assert (
            sorted(product.read("f", filter=text)["v"].to_pylist())
            == product.read("one.parquet", filter=text)["v"].to_pylist()
        )


def test_a_filter_on_time_opens_no_other_footer_and_believes_no_other_writers_names():
    days = pa.table({"d": [date(2031, month, 1) for month in (1, 2, 3)], "v": [1, 2, 3]})
    product.write(days, "f", partition_by=["month(d)"])
    for month in ("01", "03"):
        next(Path(f"f/d_month=2031-{month}").iterdir()).write_bytes(b"damaged")
    assert product.read("f", filter="d > '2031-01-31' AND d < '2031-03-01'")["v"].to_pylist() == [2]

    pq.write_to_dataset(days.append_column("d_month", [["2031-02"] + ["1999-01"] * 2]), "g", partition_cols=["d_month"])
    assert sorted(product.read("g", filter="d >= '2031-02-01'")["v"].to_pylist()) == [2, 3]


@pytest.mark.parametrize("format_", ["parquet", "csv"])
def test_appends_and_copies_keep_partitions_by_time(format_):
    Path("a.csv").write_text("t,v\n2031-01-31T23:00:00Z,1\n")
    Path("b.csv").write_text("when,v,junk\n2031-02-01T00:30:00+01:00,2,x\n2031-02-01T00:00:00Z,3,y\n")
    succeed("convert", "a.csv", "--partition-by", "month(t)", "--to", format_, "-o", "f")
    succeed("convert", "b.csv", "--rename", "when=t", "--drop", "junk", "--append", "-o", "f")
    assert product.read("f")["t_month"].to_pylist() == ["2031-01", "2031-01", "2031-02"]
    succeed("convert", "f", "--partition-by", "month(t)", "-o", "g")
    assert product.read("g").to_pylist() == product.read("f").to_pylist()
    with pytest.raises(inlay.Error, match="a column has that name"):
        inlay.write(pa.table({"t": [datetime.now(UTC)], "t_day": [1]}), "h", partition_by="day(t)")
    with pytest.raises(inlay.Error, match="not a timestamp"):
        inlay.write(pa.table({"t": [date(2031, 1, 1)]}), "h", partition_by="hour(t)")


@pytest.mark.parametrize("format_", ["parquet", "csv"])
@pytest.mark.parametrize("place", ["f/t_month=2031-01/k=a/", "f/t_month=2031-01/k=new/", "f/t_month=2031-01/k=a/one"])
def test_a_partition_by_time_takes_only_rows_of_its_period(format_, place):
    def rows(*times):
        return pa.table({"t": pa.array(times, pa.timestamp("us")), "v": [1] * len(times)})

    first, last = datetime(2031, 1, 1), datetime(2031, 1, 31, 23, 59)
    product.write(rows(first).append_column("k", [["a"]]), "f", partition_by=["month(t)", "k"], format=format_)
    place += f".{format_}" if place.endswith("one") else ""
    for stranger, partition in [(datetime(2031, 2, 1), "2031-02"), (None, "__HIVE_DEFAULT_PARTITION__")]:
        with pytest.raises(inlay.Error, match=f"belongs in the partition .t_month={partition}"):
            inlay.write(rows(last, stranger), place, if_exists="append")
    with pytest.raises(inlay.Error, match="t_month=2031-01"):
        inlay.write(rows(last), "f/t_month=2030-12/k=a/", if_exists="append")
    inlay.write(rows(last), place, if_exists="append")
    assert sorted(product.read("f")["t"].to_pylist()) == [first, last]


def test_a_merge_into_a_partition_by_time_takes_only_rows_of_its_period():
    inlay.write(pa.table({"t": [datetime(2031, 1, 1)]}), "f", partition_by=["day(t)"])
    store("same.parquet", t=[datetime(2031, 1, 1, 23)])
    store("later.parquet", t=[datetime(2031, 1, 1, 5), datetime(2031, 1, 2)])
    merged = "f/t_day=2031-01-01/merged.parquet"
    refuse("t_day=2031-01-02", "merge", "same.parquet", "later.parquet", "-o", merged)
    assert not Path(merged).exists()
    assert product.cli("merge", "same.parquet", "same.parquet", "-o", merged).returncode == 0
    assert len(product.read("f", filter="t < '2031-01-02'")) == 3

    # The merged file comes first in its folder, and does not record the key.
    refuse("t_day=2031-01-02", "merge", "later.parquet", "-o", "f/t_day=2031-01-01/second.parquet")
    Path("link.parquet").symlink_to(merged)
    for command in ("merge", "convert"):
        refuse("t_day=2031-01-02", command, "later.parquet", "--force", "-o", "link.parquet")


def test_a_merge_does_not_start_a_partition_by_time_with_other_periods():
    inlay.write(pa.table({"t": [datetime(2031, 1, 1), datetime(2031, 1, 2)]}), "f", partition_by=["day(t)"])
    Path("new/t_day=2031-01-01").mkdir(parents=True)
    refuse("t_day=2031-01-02", "merge", "f/*/*.parquet", "-o", "new/t_day=2031-01-01/merged.parquet")


def test_another_writers_partition_by_time_takes_any_rows():
    store("f/t_day=2031-01-02/a.parquet", t=[datetime(2031, 1, 1, 23)])
    inlay.write(pa.table({"t": [datetime(2031, 1, 1, 22)]}), "f/t_day=2031-01-02/", if_exists="append")
    assert len(product.read("f", filter="t < '2031-01-02'")) == 2


def test_compacting_leaves_a_file_that_is_being_written():
    for number in (1, 2):
        store(f"f/{number}.parquet", v=[number])
    with pq.ParquetWriter("f/3.parquet", pa.schema({"v": pa.int64()})) as writer:
        writer.write(pa.table({"v": [3]}))
        assert "no footer" in product.cli("compact", "f").stderr
    assert len(list(Path("f").iterdir())) == 2
    assert sorted(product.read("f")["v"].to_pylist()) == [1, 2, 3]
    Path("f/4.parquet").write_bytes(b"PAR1" + bytes(range(100)) + b"PAR1")
    refuse("4.parquet", "compact", "f")


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_rows_reach_their_partitions_in_order_from_many_chunks(threads):
    rng = np.random.default_rng(3)
    names = ["", "a", "a\0", *("x" * size + end for size in (6, 7, 13, 14, 15, 40) for end in "ab"), None]
    keys = [names[i] for i in [*rng.integers(0, len(names), 30_000), *np.arange(30_000) // 2000]]
    table = pa.table({"n": np.arange(len(keys)), "k": keys})
    product.write(table, "f", partition_by=["k"], threads=threads, memory_budget="1MiB")
    read = product.read("f")
    assert len(list(Path("f").iterdir())) == len(names)
    assert read.sort_by("k").to_pydict() == table.sort_by("k").to_pydict()


def test_replacing_partitions_reports_what_it_removes():
    for folder, value in {"f/day=01": 10, "f/day=2": 20}.items():
        Path(folder).mkdir(parents=True)
        pq.write_table(pa.table({"v": [value]}), f"{folder}/old.parquet")
    done = inlay.write(pa.table({"day": [1, 3], "v": [11, 30]}), "f", if_exists="replace_partitions")
    assert done.removed == ["f/day=01/old.parquet"]
    assert sorted(product.read("f")["v"].to_pylist()) == [11, 20, 30]
    assert inlay.write(pa.table({"day": [1], "v": [1]})[:0], "f", if_exists="replace_partitions").removed == []

    Path("a.csv").write_text("day,v\n2,21\n")
    assert "f/day=2: removed 1 old file" in product.cli("convert", "a.csv", "--replace-partitions", "-o", "f").stderr
    assert len(inlay.convert("a.csv", "f", partition_by="day", if_exists="replace").removed) == 3
    assert [inlay.convert("a.csv", "a.parquet").removed for _ in range(2)] == [[], ["a.parquet"]]


def test_renaming_and_dropping_reach_into_structs_and_keep_pandas_metadata_true():
    frame = pd.DataFrame({"a": [1], "b": ["x"], "p": [{"x": 1, "y": 2}], "l": [[{"x": 1, "y": 2}]]}).set_index("b")
    frame.to_parquet("a.parquet")
    reshaping = {"rename": {"a": "b", "b": "a", "p.x": "z", "l.y": "w"}, "drop": ["p.y", "l.x"]}
    inlay.convert("a.parquet", "out.parquet", filter="a = 1", **reshaping)
    expected = [{"b": 1, "p": {"z": 1}, "l": [{"w": 2}], "a": "x"}]
    assert pq.read_table("out.parquet").to_pylist() == expected
    assert pd.read_parquet("out.parquet").index.name == "a"
    assert pa.table(inlay.Split(inlay.scan("a.parquet", **reshaping).splits()[0])).to_pylist() == expected
    for options, message in [({"rename": {"a": "b"}}, "two columns"), ({"drop": "aa"}, "did you mean|no column")]:
        with pytest.raises(inlay.Error, match=message):
            inlay.read("a.parquet", **options)


@pytest.mark.parametrize("format_", ["parquet", "arrow"])
@pytest.mark.parametrize("condition", [None, "x > 0"])
def test_rows_by_position_are_those_of_a_slice(format_, condition):
    table = nested_rows(20_000)
    for part in range(4):
        options = {"row_group_rows": 2000, "page_rows": 300} if format_ == "parquet" else {}
        Path("f").mkdir(exist_ok=True)
        product.write(table[part * 5000 : part * 5000 + 5000], f"f/{part}.{format_}", **options)
    kept = table.filter(pa.compute.field("x") > 0) if condition else table
    rows = np.random.default_rng(1).integers(0, len(kept), 200)
    for options, expected in [
        ({"take": rows}, kept.take(rows)),
        ({"take": [5, 5, 0], "limit": 2}, kept.take([5, 5])),
        ({"take": []}, kept[:0]),
        ({"offset": 4990, "limit": 20}, kept[4990:5010]),
        ({"offset": 10**9}, kept[:0]),
        ({"tail": 5001}, kept[-5001:]),
        ({"tail": 10**9, "limit": 2}, kept[:2]),
        ({"tail": 0}, kept[:0]),
    ]:
        scan = inlay.scan("f", filter=condition, **options)
        assert product.same_values(pa.table(scan), expected), options
        assert scan.count() == len(expected)
    with pytest.raises(inlay.Error, match=f"row {len(kept)}, which is past the last"):
        inlay.read("f", filter=condition, take=[0, len(kept)])


def test_the_tail_of_a_file_costs_only_its_last_page():
    product.write(pa.table({"v": range(100_000)}), "a.parquet", page_rows=1000, dictionary=False)
    done = product.cli("cat", "a.parquet", "--tail", "2", "--format", "csv", "--explain")
    assert done.stdout == "v\n99998\n99999\n"
    assert "pages:      1 read, 99 skipped" in done.stderr


def test_compacting_keeps_types_codec_and_bloom_filters_and_inspect_shows_it():
    Path("f/k=1").mkdir(parents=True)
    for number in range(3):
        table = pa.table({"t": pa.array([number], "timestamp[ns]")})
        options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
        pq.write_table(table, f"f/k=1/{number}.parquet", compression="zstd", **options)
        product.write(
            pa.table({"id": [number], "k": ["01"]}), "g", partition_by=["k"], if_exists="append", bloom_filters=["id"]
        )
    assert [len(inlay.compact(folder).removed) for folder in "fg"] == [3, 3]
    chunk = pq.read_metadata(next(Path("f").rglob("*.parquet"))).row_group(0).column(0)
    assert (chunk.physical_type, chunk.compression) == ("INT96", "ZSTD")
    assert "1 bloom" in product.cli("inspect", next(Path("g").rglob("*.parquet"))).stdout
    assert product.read("g").to_pydict() == {"id": [0, 1, 2], "k": ["01"] * 3}
    shown = json.loads(product.cli("inspect", "g", "--json").stdout)
    assert [(each["path"], each["files"], each["rows"]) for each in shown["partitions"]] == [("k=01", 1, 3)]
    assert "3 rows, 2 columns, 1 file in 1 partition" in product.cli("inspect", "g").stdout


def with_ids(**columns):
    """Each column is its field id and its values."""
    fields = [pa.field(name, pa.int64(), metadata={"PARQUET:field_id": str(id_)}) for name, (id_, _) in columns.items()]
    return pa.table([values for _, values in columns.values()], pa.schema(fields))


def test_a_column_has_its_newest_name_under_a_filter_in_an_append_and_after_compacting():
    for path, name, value in [("k=1/a", "old", 1), ("k=1/b", "old", 2), ("k=2/a", "new", 3)]:
        Path("f", path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(with_ids(**{name: (1, [value])}), f"f/{path}.parquet")
    assert product.read("f", filter="k = 1").to_pydict() == {"new": [1, 2], "k": [1, 1]}
    product.write(pa.table({"new": [4], "k": [3]}), "f", if_exists="append")
    inlay.compact("f")
    assert product.read("f")["new"].to_pylist() == [1, 2, 3, 4]
    assert {name for path in Path("f").rglob("*.parquet") for name in pq.read_schema(path).names} == {"new"}


def test_compacting_keeps_a_key_that_only_some_files_store():
    store("f/k=a/1.parquet", v=[1], k=["a"])
    store("f/k=a/2.parquet", v=[2])
    succeed("compact", "f")
    assert product.read("f").to_pydict() == {"v": [1, 2], "k": ["a", "a"]}


def test_compacting_sorts_by_a_column_that_old_partitions_lack():
    for number in (1, 2):
        store(f"f/k=1/{number}.parquet", v=[number], w=[0])
        store(f"f/k=2/{number}.parquet", v=[number], w=[0], later=[-number])
    refuse("latter", "compact", "f", "--sort-by", "latter")
    succeed("compact", "f", "--sort-by", "later")
    assert product.read("f")["v"].to_pylist() == [1, 2, 2, 1]


def test_compacting_makes_no_row_more_public():
    store("f/1.parquet", v=[1]).chmod(0o644)
    store("f/2.parquet", v=[2]).chmod(0o600)
    succeed("compact", "f")
    assert [path.stat().st_mode & 0o777 for path in Path("f").iterdir()] == [0o600]


def test_compacting_does_not_join_two_tables():
    store("f/users.parquet", id=[1], name=["a"], city=["b"])
    store("f/orders.parquet", id=[1], item=["c"], price=[2])
    refuse("mostly other columns", "compact", "f")
    assert sorted(path.name for path in Path("f").iterdir()) == ["orders.parquet", "users.parquet"]


def test_a_first_write_without_rows_settles_the_partitions():
    rows = pa.table({"t": [datetime(2031, 2, 3)], "k": ["a"], "v": [1]})
    product.write(rows[:0], "f", partition_by=["k", "day(t)"])
    product.write(rows, "f", if_exists="append")
    assert pq.read_table("f/k=a/t_day=2031-02-03")["v"].to_pylist() == [1]


def test_a_time_beyond_every_date_has_a_partition():
    ticks = [-(2**63) + 1, 0, 2**63 - 1]
    product.write(pa.table({"t": pa.array(ticks, pa.timestamp("ms")), "v": [1, 2, 3]}), "f", partition_by=["hour(t)"])
    assert sorted(product.read("f")["t"].cast(pa.int64()).to_pylist()) == ticks
    assert product.read("f", filter="t > '9999-01-01'")["v"].to_pylist() == [3]


def test_dropping_does_not_take_one_column_for_another():
    pq.write_table(pa.table({"a.b": [1], "a": [{"b": 2, "c": 3}]}), "a.parquet")
    refuse("another column has that name", "cat", "a.parquet", "--drop", "a.c")


def test_dropping_keeps_the_chosen_parts_and_types_of_other_columns():
    Path("a.jsonl").write_text('{"id": 1, "p": {"x": 2, "y": 3}, "v": {"a": 4, "b": "5", "c": 6}}\n')
    succeed("convert", "a.jsonl", "--type", "v=variant", "-o", "a.parquet")
    columns = ["id", "p.y", "v.a::int64", "v.b::string"]
    assert product.read("a.parquet", columns=columns, drop=["id"]).to_pylist() == [
        {"p": {"y": 3}, "v": {"a": 4, "b": "5"}}
    ]
    assert product.read("a.parquet", columns=columns, drop=["v.a", "p"]).to_pylist() == [{"id": 1, "v": {"b": "5"}}]
    assert product.read("a.parquet", columns=["p", "p.x"], drop=["p.x"]).to_pylist() == [{"p": {"y": 3}}]


def test_compacting_takes_a_unit_for_int96_times_beyond_nanoseconds():
    times = [datetime(9999, 12, 31, 1, 2, 3, 4), datetime(2031, 1, 1)]
    Path("f").mkdir()
    for i, moment in enumerate(times):
        table = pa.table({"t": [moment]})
        pq.write_table(table, f"f/{i}.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    refuse("--int96-unit", "compact", "f")
    assert len(inlay.compact("f", int96_unit="us").removed) == 2
    assert pq.read_table("f", coerce_int96_timestamp_unit="us")["t"].to_pylist() == times


def test_a_stream_reads_on_after_a_compaction_has_removed_its_files():
    numbers = np.random.default_rng(4).integers(0, 2**62, (300, 9000))  # More and larger files than stay open.
    for i, part in enumerate(numbers):
        store(f"f/{i:03}.parquet", v=part)
    stream = pa.RecordBatchReader.from_stream(inlay.scan("f", threads=1))
    first = stream.read_next_batch()
    assert len(inlay.compact("f").removed) == 300
    assert np.array_equal(pa.Table.from_batches([first, *stream])["v"], numbers.ravel())


def test_small_files_share_batches_and_their_rows_come_before_a_later_error():
    for i in range(10):
        store(f"f/{i}.parquet", v=[i] * 3, s=[f"a text that no view holds by itself, {i}"] * 3)
    batches = list(pa.RecordBatchReader.from_stream(inlay.scan("f", batch_rows=10)))
    assert [len(batch) for batch in batches] == [9, 9, 9, 3]
    assert pa.Table.from_batches(batches).to_pydict() == pq.read_table("f").to_pydict()

    damaged = Path("f/4.parquet")
    damaged.write_bytes(b"PAR1" + b"\xff" * 20 + damaged.read_bytes()[24:])
    stream = pa.RecordBatchReader.from_stream(inlay.scan("f"))
    assert len(stream.read_next_batch()) == 12
    with pytest.raises((pa.ArrowException, OSError), match="4.parquet"):
        stream.read_next_batch()


def test_files_that_differ_only_in_their_metadata_do_not_share_a_schema():
    for zone in ("Europe/Oslo", "Asia/Tokyo"):
        table = pa.table({"t": pa.array([0], pa.timestamp("ms", zone))}, metadata={"zone": zone})
        pq.write_table(table, "a.parquet")
        assert product.read("a.parquet").schema.equals(table.schema, check_metadata=True)


def test_protobuf_messages_are_written_with_their_field_numbers():
    program = product.BUILD / "bin" / "sample_protobuf"
    product.require(program.exists(), "the sample needs libprotoc-dev")
    folder = product.ROOT / "samples" / "protobuf"
    subprocess.run(
        [program, folder, "order.proto", "Order", "a.parquet"], input=(folder / "orders.jsonl").read_bytes(), check=True
    )
    table = pq.read_table("a.parquet")
    assert table.to_pylist() == [
        {
            "id": 2**64 - 1,
            "status": "SHIPPED",
            "note": None,
            "lines": [{"item": "tea", "count": 2}],
            "prices": [("tea", 3.5)],
        },
        {"id": 2, "status": "OPEN", "note": "gift", "lines": [], "prices": []},
    ]
    assert [int(field.metadata[b"PARQUET:field_id"]) for field in table.schema] == [1, 2, 4, 7, 8]


@pytest.fixture(params=["disk", "s3"])
def lake(request, tmp_path, monkeypatch):
    """A folder for the service, and what gives DuckDB its files."""
    if request.param == "disk":
        yield "logs", lambda: duckdb.sql("FROM 'logs/*/*.parquet'")
        return
    (tmp_path / "minio").mkdir()
    with servers.minio(tmp_path / "minio") as minio:
        monkeypatch.delenv("INLAY_CACHE_DIR", raising=False)
        for name, value in (
            minio.environment(minio.url) | {"no_proxy": "*", "XDG_STATE_HOME": str(tmp_path / "state")}
        ).items():
            monkeypatch.setenv(name, value)
        path = f"{servers.BUCKET}/logs"
        yield f"s3://{path}", lambda: duckdb.from_arrow(pq.read_table(path, filesystem=minio.arrow_files()))


def test_a_service_is_killed_restarted_and_compacted_and_every_row_counts_once(lake):
    folder, all_rows = lake
    service = [product.BUILD / "bin" / "sample_rolling_service", folder]
    has_ended, compactions, counts = threading.Event(), [], []

    def compact_and_read():
        while not has_ended.is_set():
            compactions.append(product.cli("compact", folder, "--sort-by", "worker, number"))
            counts.append(product.cli("cat", folder, "--count"))

    subprocess.run([*service, "1000"], check=True, capture_output=True)
    beside = threading.Thread(target=compact_and_read)
    beside.start()
    try:
        for pause in (0.0, 0.3, 1.2):
            with subprocess.Popen([*service, "1000000000"], stdout=subprocess.PIPE) as running:
                # The first full file may be one that it has recovered.
                full_files = (line for line in running.stdout if line.startswith(b"150000 rows"))
                assert len(list(itertools.islice(full_files, 3))) == 3
                time.sleep(pause)
                running.send_signal(signal.SIGKILL)
        subprocess.run([*service, "100000"], check=True, capture_output=True)
    finally:
        has_ended.set()
        beside.join()
    assert [done.stderr for done in compactions + counts if done.returncode != 0] == []
    assert any("became" in done.stderr for done in compactions)
    assert (seen := [int(done.stdout) for done in counts]) == sorted(seen)

    query = "SELECT count(*), count(DISTINCT (worker, number)) FROM logs GROUP BY started ORDER BY started"
    runs, distinct = zip(*all_rows().query("logs", query).fetchall(), strict=True)
    assert runs == distinct
    assert (len(runs), runs[0], runs[-1]) == (5, 4000, 400_000)
    assert min(runs[1:-1]) >= 150_000
    assert sum(runs) == int(product.cli("cat", folder, "--count").stdout)
    assert folder != "logs" or hidden_paths(folder) == []
