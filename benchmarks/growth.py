"""Shows how time grows with the input: each case runs at a size n, and at 10n.

Linear work takes about ten times as long, and quadratic work a hundred times. Times are the processor's, of one thread.
"""

import re
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import inlay
import timing
from timing import Job

Plan = Callable[[int, Path], Job]
ROWS_IN_PART = 200
VALUES_PER_PART = 20


def reading(source: Path, **options: Any) -> Job:
    return lambda: sum(map(len, pa.RecordBatchReader.from_stream(inlay.scan(source, threads=1, **options))))


def converting(source: Path, name: str, **options: Any) -> Job:
    return lambda: inlay.convert(source, source.with_name(name), threads=1, if_exists="replace", **options)


def writing(table: pa.Table, path: Path, **options: Any) -> Job:
    return lambda: inlay.write(table, path, threads=1, if_exists="replace", **options)


def stored(table: pa.Table, folder: Path, **layout: object) -> Path:
    pq.write_table(table, folder / "given.parquet", **layout)
    return folder / "given.parquet"


def lines(rows: Iterable[str], path: Path) -> Path:
    path.write_text("\n".join(rows) + "\n")
    return path


# Dictionaries


def growing_dictionary(batches: int) -> pa.Table:
    """Each batch adds 100 entries to the dictionary of the one before, and uses them."""
    entries = pa.array([f"entry number {i}" for i in range(100 * batches)])
    ends = range(100, len(entries) + 1, 100)
    chunks = [pa.DictionaryArray.from_arrays(np.arange(end - 100, end, dtype=np.int32), entries[:end]) for end in ends]
    return pa.table({"word": pa.chunked_array(chunks)})


def deltas(then: Callable[[Path], Job], extension: str, batches: int, folder: Path) -> Job:
    table, path = growing_dictionary(batches), folder / f"given.{extension}"
    new_writer = pa.ipc.new_stream if extension == "arrows" else pa.ipc.new_file
    with new_writer(path, table.schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)) as writer:
        writer.write_table(table)
    return then(path)


def write_growing(extension: str, batches: int, folder: Path) -> Job:
    return writing(growing_dictionary(batches), folder / f"out.{extension}")


def large_dictionary(extension: str, is_shared: bool, size: int, folder: Path) -> Job:
    """As many entries as rows, in 16 batches."""
    entries = pc.binary_join_element_wise("entry number", pa.array(np.arange(size)).cast(pa.string()), " ")
    parts = np.split(np.random.default_rng(3).permutation(size).astype(np.int32), 16)
    chunks = [
        pa.DictionaryArray.from_arrays(rows, entries) if is_shared else entries.take(rows).dictionary_encode()
        for rows in parts
    ]
    return writing(pa.table({"word": pa.chunked_array(chunks)}), folder / f"out.{extension}", keep_unused_entries=False)


def dictionary_plans() -> Iterator[tuple[str, int, Plan]]:
    for given in ("arrows", "arrow"):
        yield f"read/{given}", 300, partial(deltas, reading, given)
        yield f"filter/{given}", 300, partial(deltas, partial(reading, filter="word LIKE '%77%'"), given)
        for out in ("arrows", "arrow", "parquet", "csv", "avro"):
            yield f"{given}_to/{out}", 300, partial(deltas, partial(converting, name=f"out.{out}"), given)
        for out in ("arrows", "arrow", "parquet"):
            keeping = partial(converting, name=f"out.{out}", keep_unused_entries=True)
            yield f"{given}_whole_to/{out}", 300, partial(deltas, keeping, given)
    for out in ("arrows", "arrow", "parquet"):
        yield f"write/{out}", 300, partial(write_growing, out)


# Long filters


def keyed_rows(parts: int) -> pa.Table:
    """`id` rises. `spread` has values from all over in each part, so that no bounds rule one out."""
    ids = np.arange(parts * ROWS_IN_PART)
    spread = np.random.default_rng(1).permutation(len(ids))
    return pa.table({"id": ids, "spread": spread, "name": [f"name{i}" for i in spread], "part": ids // ROWS_IN_PART})


def in_row_groups(table: pa.Table, folder: Path, **options: Any) -> Path:
    inlay.write(table, folder / "given.parquet", row_group_rows=ROWS_IN_PART, **options)
    return folder / "given.parquet"


def in_pages(table: pa.Table, folder: Path) -> Path:
    return stored(table, folder, write_page_index=True, max_rows_per_page=ROWS_IN_PART)


def in_files(name: str, table: pa.Table, folder: Path) -> Path:
    for part in range(table.num_rows // ROWS_IN_PART):
        path = folder / name.format(part)
        path.parent.mkdir(exist_ok=True)
        rows = table.slice(part * ROWS_IN_PART, ROWS_IN_PART).drop_columns(["part"] if "=" in name else [])
        pq.write_table(rows, path) if path.suffix == ".parquet" else inlay.write(rows, path)
    return folder


LAYOUTS: dict[str, Callable[[pa.Table, Path], Path]] = {
    "row_groups": in_row_groups,
    "bloom_filters": partial(in_row_groups, bloom_filters=["id", "spread", "name"]),
    "pages": in_pages,
    "files": partial(in_files, "{:05}.parquet"),
    "arrow_files": partial(in_files, "{:05}.arrow"),
    "partitions": partial(in_files, "part={}/rows.parquet"),
}
Rows = list[dict[str, object]]
FILTERS: dict[str, Callable[[Rows], str]] = {
    "in": lambda rows: f"id IN ({', '.join(str(row['id']) for row in rows)})",
    "in_spread": lambda rows: f"spread IN ({', '.join(str(row['spread']) for row in rows)})",
    "in_text": lambda rows: f"name IN ({', '.join(repr(row['name']) for row in rows)})",
    "not_in": lambda rows: f"name NOT IN ({', '.join(repr(row['name']) for row in rows)})",
    "or": lambda rows: " OR ".join(f"spread = {row['spread']}" for row in rows),
    "pairs": lambda rows: " OR ".join(f"(spread = {row['spread']} AND name = {row['name']!r})" for row in rows),
    "key_pairs": lambda rows: " OR ".join(f"(part = {row['part']} AND id = {row['id']})" for row in rows),
    "not_pairs": lambda rows: " AND ".join(f"NOT (id = {row['id']} AND name = {row['name']!r})" for row in rows),
    "ranges": lambda rows: " OR ".join(f"(spread = {row['spread']} AND id >= {row['id']})" for row in rows),
}


def long_filter(spelling: str, layout: str, parts: int, folder: Path) -> Job:
    """The filter grows with the rows."""
    table = keyed_rows(parts)
    chosen = np.random.default_rng(2).choice(table.num_rows, parts * VALUES_PER_PART, replace=False)
    return reading(LAYOUTS[layout](table, folder), filter=FILTERS[spelling](table.take(chosen).to_pylist()))


def like(pattern: Callable[[int], str], size: int, folder: Path) -> Job:
    """The pattern grows with the values, which it nearly matches everywhere."""
    values = [f"{'a' * 4 * size}{row}" for row in range(200)]
    return reading(stored(pa.table({"text": values}), folder), filter=f"text LIKE '{pattern(size)}'")


PATTERNS: dict[str, Callable[[int], str]] = {
    "any": lambda n: f"%{'_' * n}b%",
    "mixed": lambda n: f"%{'a_' * (n // 2)}b%",
    "literal": lambda n: f"%{'a' * n}b%",
    "segments": lambda n: f"%{'a_%' * (n // 2)}b%",
    "suffix": lambda n: f"%b{'_' * n}",
}


# Many columns


def new_keys(then: Callable[[Path], Job], row: str, count: int, folder: Path) -> Job:
    return then(lines((row.replace("#", str(i)) for i in range(count)), folder / "given.jsonl"))


def added_columns(is_nested: bool, columns: list[str] | None, files: int, folder: Path) -> Job:
    """Each file has a column that no other has."""
    for i in range(files):
        own = {"extra": [{f"c{i}": i}]} if is_nested else {f"c{i}": [i]}
        pq.write_table(pa.table({"id": [i], **own}), folder / f"{i:05}.parquet")
    return reading(folder, columns=columns) if columns != [] else reading(folder, limit=0)


def wide(count: int, is_nested: bool) -> tuple[pa.Table, list[str]]:
    names = [f"c{i}" for i in range(count)]
    arrays = [pa.array([1, 2, 3])] * count
    if is_nested:
        return pa.table({"s": pa.StructArray.from_arrays(arrays, names)}), [f"s.{name}" for name in names]
    return pa.table(arrays, names), names


COLUMN_OPTIONS: dict[str, Callable[[list[str]], dict[str, object]]] = {
    "all": lambda names: {},
    "columns": lambda names: {"columns": names[::-1]},
    "drop": lambda names: {"drop": names[::2]},
    "rename": lambda names: {"rename": {name: f"new{i}" for i, name in enumerate(names)}},
    "and": lambda names: {"filter": " AND ".join(f"{name} > 1" for name in names)},
    "or": lambda names: {"filter": " OR ".join(f"{name} = 2" for name in names)},
}


def many_columns(is_nested: bool, choice: str, count: int, folder: Path) -> Job:
    table, names = wide(count, is_nested)
    return reading(stored(table, folder), **COLUMN_OPTIONS[choice](names))


def wide_round_trip(is_nested: bool, extension: str, count: int, folder: Path) -> Job:
    path = folder / f"given.{extension}"
    write, read = writing(wide(count, is_nested)[0], path), reading(path)
    return lambda: (write(), read())


def wide_files(is_nested: bool, count: int, folder: Path) -> Job:
    """Two files whose columns differ in order and in type."""
    table, _ = wide(count, False)
    other = table.select(range(count - 1, -1, -1)).cast(
        pa.schema((name, pa.int32()) for name in table.column_names[::-1])
    )
    for name, rows in (("a", table), ("b", other)):
        pq.write_table(pa.table({"s": rows.to_struct_array()}) if is_nested else rows, folder / f"{name}.parquet")
    return reading(folder)


def key_value_pairs(count: int, folder: Path) -> Job:
    (folder / "given").mkdir()
    table = pa.table({"id": [1]}, metadata={f"key{i}": "value" for i in range(count)})
    for i in range(2):
        pq.write_table(table.append_column(f"c{i}", [[i]]), folder / "given" / f"{i}.parquet")
    return converting(folder / "given", "out.parquet", metadata={f"new{i}": "value" for i in range(count)})


def long_value(extension: str, size: int, folder: Path) -> Job:
    path = folder / f"given.{extension}"
    inlay.write(pa.table({"id": [1, 2], "text": ['a "line"\n' * (size // 9), "b"]}), path)
    return converting(path, "out.parquet")


def plans() -> Iterator[tuple[str, int, Plan]]:
    for name, size, plan in dictionary_plans():
        yield f"deltas/{name}", size, plan
    for spelling in FILTERS:
        for layout in LAYOUTS:
            yield f"filter/{spelling}/{layout}", 30, partial(long_filter, spelling, layout)
    for name, pattern in PATTERNS.items():
        yield f"like/{name}", 100, partial(like, pattern)
    for name, row in {"row": '{"id":#,"k#":1}', "nested": '{"a":{"k#":1}}', "in_list": '{"a":[{"k#":[1]}]}'}.items():
        yield f"new_keys/{name}/read", 1000, partial(new_keys, reading, row)
        yield f"new_keys/{name}/convert", 1000, partial(new_keys, partial(converting, name="out.parquet"), row)
    for shape, is_nested in {"flat": False, "nested": True}.items():
        for name, columns in {"schema": [], "one": ["id"], "all": None}.items():
            yield f"added_columns/{shape}/{name}", 100, partial(added_columns, is_nested, columns)
        for choice in COLUMN_OPTIONS:
            yield f"wide/{shape}/{choice}", 1000, partial(many_columns, is_nested, choice)
        for extension in ("parquet", "arrow", "jsonl", "csv", "avro"):
            yield f"wide/{shape}/{extension}", 1000, partial(wide_round_trip, is_nested, extension)
        yield f"wide/{shape}/merged", 200 if is_nested else 1000, partial(wide_files, is_nested)
    yield "key_value_pairs", 2000, key_value_pairs
    for extension in ("parquet", "arrow"):
        for name, is_shared in {"shared": True, "in_each_batch": False}.items():
            yield f"large_dictionary/{name}/{extension}", 200_000, partial(large_dictionary, extension, is_shared)
    for extension in ("csv", "jsonl"):
        yield f"long_value/{extension}", 3_000_000, partial(long_value, extension)


def processor_seconds(job: Job, turns: int) -> float:
    """The best of `turns` runs, or the only one of a slow job."""
    best = float("inf")
    for _ in range(turns):
        start = time.process_time()
        job()
        best = min(best, time.process_time() - start)
        if best > 0.1:
            break
    return best


def measure(plan: Plan, size: int, turns: int) -> float:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        return processor_seconds(plan(size, Path(folder)), turns)


if __name__ == "__main__":
    arguments = timing.options(__doc__)
    warnings.simplefilter("ignore", inlay.Note)
    for name, size, plan in plans():
        if not re.search(arguments.only, name):
            continue
        try:
            small, large = (measure(plan, n, arguments.turns) for n in (size, 10 * size))
            print(
                f"{name:36} n = {size:<8} {1e3 * small:8.2f} ms {1e3 * large:9.2f} ms {large / small:6.1f}x", flush=True
            )
        except (inlay.Error, pa.ArrowException) as error:
            print(f"{name:36} refused: {error}", flush=True)
