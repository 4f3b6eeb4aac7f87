"""Long filters, growing dictionaries and sparse columns take other paths than short ones. Each has a reference."""

import json
import math
import operator
import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import product

COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
DOMAINS = {
    "part": list(range(12)),
    "n": list(range(-40, 40)),
    "x": [i / 2 for i in range(-20, 20)],
    "word": [f"w{i}" for i in range(60)],
}


def random_rows(rng, count):
    def value(name):
        return (
            None
            if rng.random() < 0.06
            else math.nan
            if name == "x" and rng.random() < 0.06
            else rng.choice(DOMAINS[name])
        )

    rows = [{name: value(name) for name in DOMAINS} for _ in range(count)]
    rows.sort(key=lambda row: (row["part"] is None, row["part"] or 0, row["n"] or 0))
    return [{"id": i, **row} for i, row in enumerate(rows)]


def junction(is_and, parts):
    """A condition is its text, and a function that gives True, False or None for a row."""

    def verdict(row):
        results = {test(row) for _, test in parts}
        return (not is_and) if (not is_and) in results else None if None in results else is_and

    return f"({(' AND ' if is_and else ' OR ').join(text for text, _ in parts)})", verdict


def negation(condition):
    text, test = condition
    return f"NOT {text}", lambda row: {True: False, False: True, None: None}[test(row)]


def comparison(name, symbol, literal):
    compare = COMPARISONS[symbol]
    return f"({name} {symbol} {literal!r})", lambda row: None if row[name] is None else compare(row[name], literal)


def random_term(rng, name, oddness):
    domain = DOMAINS[name]
    at = rng.randrange(len(domain) - 2)
    equal = comparison(name, "=", domain[at])
    is_null = f"({name} IS NULL)", lambda row: row[name] is None
    if rng.random() >= oddness:
        return equal
    between = junction(True, [comparison(name, ">=", domain[at]), comparison(name, "<", domain[at + 2])])
    outside = junction(False, [comparison(name, "<", domain[at]), comparison(name, ">=", domain[at + 2])])
    either = junction(False, [equal, comparison(name, "=", domain[at + 1])])
    any_comparison = comparison(name, rng.choice(list(COMPARISONS)), domain[at])
    return rng.choice([between, negation(outside), either, is_null, junction(False, [equal, is_null]), any_comparison])


def random_filter(rng):
    names, oddness = rng.sample(list(DOMAINS), rng.choice([2, 2, 3])), rng.choice([0, 0.1, 0.5])

    def random_tuple():
        chosen = names if rng.random() >= oddness / 4 else rng.sample(list(DOMAINS), 2)
        return junction(True, [random_term(rng, name, oddness) for name in chosen])

    tuples = junction(False, [random_tuple() for _ in range(rng.choice([16, 40, 300]))])
    return negation(tuples) if rng.random() < 0.5 else tuples


def test_long_junctions_keep_the_same_rows_in_every_layout(tmp_path):
    rng = random.Random(1)
    rows = random_rows(rng, 500)
    table = pa.Table.from_pylist(rows)
    coded = table.set_column(4, "word", table["word"].dictionary_encode())
    product.write(table, tmp_path / "groups.parquet", row_group_rows=25, page_rows=5, bloom_filters=list(DOMAINS))
    product.write(coded, tmp_path / "coded.arrow")
    product.write(table, tmp_path / "folder", partition_by=["part"])
    for _ in range(40):
        text, verdict = random_filter(rng)
        expected = [row["id"] for row in rows if verdict(row)]
        for source in ("groups.parquet", "coded.arrow", "folder"):
            assert sorted(product.read(tmp_path / source, filter=text)["id"].to_pylist()) == expected, (source, text)


def test_a_filter_is_bound_anew_for_a_file_with_other_types(tmp_path):
    for i, type_ in enumerate([pa.int64(), pa.int8(), pa.decimal128(9, 2), pa.int64()]):
        pq.write_table(pa.table({"n": pa.array([1, 2, 100], type_), "file": [i] * 3}), tmp_path / f"{i}.parquet")
    assert product.read(tmp_path, filter="n IN (2, 258, 10000) AND file >= 0")["n"].to_pylist() == [2] * 4


def test_a_filter_on_many_columns_applies_every_condition(tmp_path):
    table = pa.table({f"c{column}": [int(row != column) for row in range(101)] for column in range(100)})
    pq.write_table(table, tmp_path / "wide.parquet")
    assert product.read(tmp_path / "wide.parquet", filter=" AND ".join(f"c{i} = 1" for i in range(100))).num_rows == 1


@pytest.mark.parametrize("type_", [pa.string(), pa.binary()])
def test_long_like_patterns_match_as_regular_expressions_do(tmp_path, type_):
    rng = random.Random(2)
    values = ["".join(rng.choices("aaaaañ語b", k=rng.randrange(300))) for _ in range(60)]
    product.write(pa.table({"id": range(len(values)), "text": pa.array(values, type_)}), tmp_path / "text.arrow")
    for _ in range(150):
        model, gaps = rng.choice(values), rng.choice([0, 0.1, 0.6])
        cuts = sorted(rng.randint(0, len(model)) for _ in range(4))
        pieces = ["".join("_" if rng.random() < gaps else c for c in model[a:b]) for a, b in (cuts[:2], cuts[2:])]
        pattern = f"%{rng.choice(['%', '%_', '_%', '_']).join(pieces)}%"
        encode = str if type_ == pa.string() else str.encode
        regex = re.compile(encode(pattern[1:-1].replace("_", ".").replace("%", ".*")))
        expected = [i for i, value in enumerate(values) if regex.search(encode(value))]
        assert product.read(tmp_path / "text.arrow", filter=f"text LIKE '{pattern}'")["id"].to_pylist() == expected, (
            pattern
        )
    with pytest.raises(product.InlayError, match="65536 bytes between two %"):
        product.read(tmp_path / "text.arrow", filter=f"text LIKE '%{'a_' * 40_000}b%'")


ENTRIES = {
    "string": (pa.string(), lambda i: f"entry {i}"),
    "view": (pa.string_view(), lambda i: "long " * (i % 5) + str(i)),
    "large": (pa.large_binary(), lambda i: b"%d" % i),
    "number": (pa.int64(), lambda i: i),
    "list": (pa.list_(pa.int32()), lambda i: [i, None][: i % 3]),
    "struct": (pa.struct({"a": pa.bool_(), "b": pa.string()}), lambda i: {"a": i % 2 == 0, "b": str(i)}),
}


def growing_dictionary(kind, ends):
    """Each batch has the dictionary of the one before, with more entries."""
    type_, entry = ENTRIES[kind]
    rng = random.Random(3)
    entries = pa.array([None if i in (9, 70) else entry(i) for i in range(ends[-1])], type_)
    indices = [pa.array([end - 1, None, *rng.choices(range(end), k=5)], pa.int32()) for end in ends]
    chunks = [pa.DictionaryArray.from_arrays(rows, entries[:end]) for rows, end in zip(indices, ends, strict=True)]
    return pa.table({"value": pa.chunked_array(chunks)})


@pytest.mark.parametrize("kind", ENTRIES)
def test_each_batch_keeps_its_dictionary_while_deltas_follow(tmp_path, kind):
    table = growing_dictionary(kind, [*range(1, 30), 64, 65, 71, 300, 301])
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    with pa.ipc.new_stream(tmp_path / "given.arrows", table.schema, options=options) as writer:
        writer.write_table(table)
    assert writer.stats.num_dictionary_deltas > 30
    got = product.read(tmp_path / "given.arrows")
    got.validate(full=True)
    for own, given in zip(got["value"].chunks, table["value"].chunks, strict=True):
        assert own.dictionary.equals(given.dictionary) and own.indices.equals(given.indices)


@pytest.mark.parametrize("kind", ENTRIES)
@pytest.mark.parametrize("keeps_unused", [False, True])
def test_growing_and_replaced_dictionaries_are_written(tmp_path, kind, keeps_unused):
    table = pa.concat_tables(growing_dictionary(kind, ends) for ends in ([3, 100, 5000, 5001, 5100], [50, 5200]))
    for name, open_ in (("out.arrow", pa.ipc.open_file), ("out.arrows", pa.ipc.open_stream)):
        product.write(table, tmp_path / name, keep_unused_entries=keeps_unused)
        reader = open_(tmp_path / name)
        got = reader.read_all()
        got.validate(full=True)
        assert got.to_pylist() == table.to_pylist()
    assert reader.stats.num_dictionary_deltas == (2 if keeps_unused and kind not in ("list", "struct") else 0)
    if kind == "string":
        stored = pa.ipc.open_file(tmp_path / "out.arrow").get_batch(0)["value"].dictionary.drop_null()
        wanted = table["value"].chunks[-1].dictionary.to_pylist() if keeps_unused else table["value"].to_pylist()
        assert sorted(stored.to_pylist()) == sorted(set(wanted) - {None})


def test_a_bad_entry_in_a_grown_dictionary_is_refused(tmp_path):
    entries = pa.array([b"a", b"b", b"\xff"]).view(pa.string())
    chunks = [pa.DictionaryArray.from_arrays([end - 1], entries[:end]) for end in (2, 3)]
    with pytest.raises(product.InlayError, match="UTF-8"):
        product.write(pa.table({"value": pa.chunked_array(chunks)}), tmp_path / "out.arrow")


def test_json_with_a_new_name_in_each_row_is_read_up_to_a_limit(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(f'{{"k{i}":{i}}}\n' for i in range(3000)))
    got = product.read(path)
    assert [(column.null_count, column[i].as_py()) for i, column in enumerate(got.columns)] == [
        (2999, i) for i in range(3000)
    ]
    path.write_text("".join(f'{{"k{i}":{i}}}\n' for i in range(200_000)))
    with pytest.raises(product.InlayError, match="almost only nulls.*row_column"):
        product.read(path)


def test_files_that_each_add_a_column_keep_their_values_and_their_common_metadata(tmp_path):
    for i in range(40):
        described = {"columns": [{"name": f"c{i}", "pandas_type": "int64", "numpy_type": "int64"}], "index_columns": []}
        metadata = {"same": "1", "nearly": str(i == 30), "pandas": json.dumps(described)}
        pq.write_table(pa.table({f"c{i}": [i]}, metadata=metadata), tmp_path / f"{i:02}.parquet")
    got = product.read(tmp_path)
    assert got.to_pydict() == {f"c{i}": [i if row == i else None for row in range(40)] for i in range(40)}
    assert set(got.schema.metadata) == {b"same", b"pandas"}
    assert [entry["name"] for entry in got.schema.pandas_metadata["columns"]] == got.column_names


def test_files_that_share_almost_no_column_are_read_only_in_part(tmp_path):
    for i in range(1100):
        names = [f"c{i}_{column}" for column in range(22)]
        with pa.ipc.new_file(tmp_path / f"{i:04}.arrow", pa.schema((name, pa.int64()) for name in names)) as writer:
            writer.write_table(pa.table([pa.array([i])] * len(names), names))
    with pytest.raises(product.InlayError, match="1100 files have 24200 different columns"):
        product.read(tmp_path)
    assert product.read(tmp_path, columns=["c7_3"])["c7_3"].drop_null().to_pylist() == [7]
