"""Variant columns against the public files, DuckDB, and Python's own reading of the same JSON."""

import csv
import json
import operator
import re
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import product
from product import InlayError, cli, shared_data
from variants import decode, dictionary, exact, random_documents, values_of

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PLAIN = "message m { int64 id; variant v; }"
SHREDDED = """message m { int64 id; group v (VARIANT) { binary metadata; binary value; group typed_value {
    required group a { binary value; int32 typed_value (INT(8, true)); }
    required group b { binary value; group typed_value {
        required group a { binary value; decimal(9,2) typed_value; } } }
    required group c { binary value; group typed_value (LIST) { repeated group list {
        required group element { binary value; string typed_value; } } } } } } }"""
EXTENSION = {"ARROW:extension:name": "arrow.parquet.variant", "ARROW:extension:metadata": ""}


def succeed(*arguments: object) -> str:
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def given(schema: str) -> tuple[str, str]:
    Path("a.schema").write_text(schema)
    return "--schema", "a.schema"


def store(documents: list[str], output: str = "a.parquet", *flags: object, schema: str = PLAIN, first: int = 0) -> str:
    lines = (f'{{"id": {first + i}, "v": {document}}}\n' for i, document in enumerate(documents))
    Path("in.jsonl").write_text("".join(lines))
    succeed("convert", "in.jsonl", *given(schema), "-o", output, *flags)
    return output


def printed(source: str, *flags: object) -> list[object]:
    return [exact(line)["v"] for line in succeed("cat", source, "--format", "jsonl", *flags).split("\n")[:-1]]


def leaves(path: str) -> list[str]:
    return [column.path for column in pq.read_metadata(path).schema]


def variant_table(rows: list[tuple[bytes, bytes]]) -> pa.Table:
    values = pa.array([{"metadata": metadata, "value": value} for metadata, value in rows])
    return pa.table([values], schema=pa.schema([pa.field("v", values.type, metadata=EXTENSION)]))


def at(document: object, path: str) -> object:
    for key in path.split(".")[1:]:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def test_the_public_values_are_printed_and_kept():
    folder = shared_data("parquet-testing") / "variant"
    expected = exact(re.sub(r",\s*}\s*$", "}", (folder / "data_dictionary.json").read_text()))
    names = sorted(path.stem for path in folder.glob("*.value"))
    table = variant_table(
        [((folder / f"{n}.metadata").read_bytes(), (folder / f"{n}.value").read_bytes()) for n in names]
    )
    product.write(table, "a.parquet")
    assert values_of(product.read("a.parquet")["v"]) == values_of(table["v"])
    texts = dict(zip(names, printed("a.parquet"), strict=True))
    for name in ("array_nested", "array_primitive", "object_empty", "object_nested", "short_string", "primitive_int64"):
        assert texts[name] == expected[name], name
    assert texts["primitive_decimal16"] == Decimal("12345678912345678.90")
    assert texts["primitive_date"] == "2025-04-16"
    assert texts["primitive_uuid"] == expected["primitive_uuid"]
    assert texts["primitive_timestamp_nanos"] == "2024-11-07T12:33:54.123456789Z"


def test_the_public_shredded_files():
    folder = shared_data("parquet-testing") / "shredded_variant"

    def stored(name):
        data = (folder / name).read_bytes()
        names, end = dictionary(data)
        return decode(names, data[end:])

    cases = [case for case in json.loads((folder / "cases.json").read_text()) if "parquet_file" in case]
    assert len(cases) == 137
    for case in cases:
        path = folder / case["parquet_file"]
        if "error_message" in case or path.name in ("case-043-INVALID.parquet", "case-125-INVALID.parquet"):
            with pytest.raises(InlayError, match="Variant"):
                product.read(path)
        else:
            expected = [name and stored(name) for name in case.get("variant_files") or [case["variant_file"]]]
            assert values_of(product.read(path)["var"]) == expected, path.name


@pytest.mark.parametrize("seed", range(1, 6))
def test_random_json_comes_back_exactly(seed):
    schema = PLAIN if seed <= 3 else SHREDDED
    documents = random_documents(seed, 300)
    expected = [exact(document) for document in documents]
    store(documents, "a.parquet", "--row-group-rows", 128, schema=schema)
    assert "v.typed_value.a.value" in leaves("a.parquet") or "v.typed_value.b.value" in leaves("a.parquet")
    assert printed("a.parquet") == expected
    table = product.read("a.parquet")
    assert table.schema.field("v").metadata[b"ARROW:extension:name"] == b"arrow.parquet.variant"
    assert values_of(table["v"]) == expected
    texts = duckdb.sql("SELECT v::JSON FROM 'a.parquet'").fetchall()
    # DuckDB prints the decimal 0.5 as .5, which is no JSON.
    assert [exact(re.sub(r"(?<!\d)\.(?=\d)", "0.", text)) for (text,) in texts] == expected
    assert pq.read_table("a.parquet").num_rows == len(documents)
    succeed("verify", "a.parquet")
    succeed("inspect", "a.parquet")


@pytest.mark.parametrize("shredding", ["", "STRUCT(a INTEGER, b STRUCT(c VARCHAR), d INTEGER[])", "BIGINT"])
def test_duckdbs_files_are_read_and_copied(shredding):
    documents = [{"z": 1, "a": n, "b": {"y": None, "c": "x"}, "d": [n, "s"]} for n in range(50)] + [{"a": "t"}, [1], 7]
    texts = pa.table({"text": [json.dumps(document) for document in documents]})
    option = f"(SHREDDING {{v: '{shredding}'}})" if shredding else ""
    duckdb.from_arrow(texts).query("t", f"COPY (SELECT text::JSON::VARIANT v FROM t) TO 'd.parquet' {option}")
    assert printed("d.parquet") == documents
    assert printed("d.parquet", "--filter", "v.a = 7 AND v.b.c = 'x'") == [documents[7]]
    succeed("convert", "d.parquet", "-o", "copy.parquet")
    assert values_of(product.read("copy.parquet")["v"]) == documents


def compare(value: object, test, literal: object) -> bool | None:
    is_number = isinstance(value, int | Decimal) and not isinstance(value, bool)
    is_alike = is_number if type(literal) in (int, Decimal) else type(value) is type(literal)
    return test(value, literal) if is_alike else None


CONDITIONS = {
    "{} = 7": lambda value: compare(value, operator.eq, 7),
    "NOT {} >= 2.5": lambda value: compare(value, operator.lt, Decimal("2.5")),
    "{} != 'x'": lambda value: compare(value, operator.ne, "x"),
    "{} IN (1, 'xy', true)": lambda value: any(compare(value, operator.eq, one) for one in (1, "xy", True)),
    "{} LIKE '%y'": lambda value: compare(value, str.endswith, "y"),
    "{}": lambda value: value is True,
    "{} IS NULL": lambda value: value is None,
    "{} IS NOT NULL": lambda value: value is not None,
}


@pytest.mark.parametrize("seed", [6, 7, 8])
def test_paths_mean_the_same_in_every_shredding_and_format(seed):
    documents = random_documents(seed, 200)
    expected = [exact(document) for document in documents]
    sources = [
        store(documents, "sampled.parquet", "--row-group-rows", 64, "--page-rows", 4),
        store(documents, "stated.parquet", "--page-rows", 4, schema=SHREDDED),
        store(documents, "a.arrow"),
    ]
    for source in sources:
        for path in ("v", "v.a", "v.b.a", "v.c", "v.a.b.c", "v.value"):
            values = [at(document, path) for document in expected]
            for condition, holds in CONDITIONS.items():
                kept = product.read(source, columns=["id"], filter=condition.format(path))["id"].to_pylist()
                assert kept == [i for i, value in enumerate(values) if holds(value)], (source, condition, path)
            column = product.read(source, columns=[path], strings="view")["v"].combine_chunks()
            for key in path.split(".")[1:]:
                column = column.flatten()[column.type.get_field_index(key)]
            assert values_of(column) == values, (source, path)


def test_a_shredded_path_reads_only_its_own_column():
    documents = [json.dumps({"n": n, "price": n / 4, "pad": f"{n**9:x}"}) for n in range(4000)]
    documents[3500] = '{"n": 7.0, "price": 3}'
    store(documents, "a.parquet", "--row-group-rows", 1000)
    content, metadata = bytearray(Path("a.parquet").read_bytes()), pq.read_metadata("a.parquet")
    for group in range(4):
        for chunk in map(metadata.row_group(group).column, range(metadata.num_columns)):
            if ".n." not in chunk.path_in_schema or group in (1, 2):
                content[chunk.data_page_offset + chunk.total_compressed_size // 8] ^= 0xFF
    Path("holes.parquet").write_bytes(content)
    # The last row group's bounds rule 7 out, but its `value` is not all null.
    assert printed("holes.parquet", "--columns", "v.n::int64", "--filter", "v.n = 7") == [{"n": 7}, {"n": 7}]
    assert cli("cat", "holes.parquet", "--filter", "v.n = 7").returncode != 0

    for strings in ("offsets", "view", "dictionary"):
        rows = product.read("a.parquet", columns=["v.price::double", "v.pad::string", "v.n::json"], strings=strings)
        assert rows["v"][3500].as_py() == {"price": 3.0, "pad": None, "n": "7.0"}
        assert rows["v"][5].as_py() == {"price": 1.25, "pad": f"{5**9:x}", "n": "5"}
    assert exact(product.read("a.parquet", columns=["v::json"])["v"][2].as_py()) == exact(documents[2])
    for columns, words in [("v.pad::int64", "no int64"), ("v.price::int64", "0.25"), ("v.n::int", "the types are")]:
        with pytest.raises(InlayError, match=words):
            product.read("a.parquet", columns=[columns])
    assert "within a Variant" in cli("cat", "a.parquet", "--drop", "v.n").stderr


def test_files_of_different_shreddings_are_one_dataset():
    parts = [random_documents(9, 40), random_documents(10, 40), ["1", "2", '"three"']]
    expected = [exact(document) for part in parts for document in part]
    Path("folder").mkdir()
    files = [store(part, f"folder/part-{i}.parquet", first=100 * i) for i, part in enumerate(parts)]
    assert len({tuple(leaves(file)) for file in files}) == 3
    assert printed("folder") == expected
    assert printed("folder", "--filter", "v = 2") == [value for value in expected if value == 2]
    succeed("merge", *files, "-o", "merged.parquet")
    assert printed("merged.parquet") == expected
    assert leaves("merged.parquet") == leaves(files[0])

    store(parts[0], "appended.parquet")
    store(parts[1], "appended.parquet", "--append")
    succeed("convert", files[2], "-o", "appended.parquet", "--append")
    assert printed("appended.parquet") == expected
    succeed("compact", "folder", "--sort-by", "id")
    assert len(list(Path("folder").glob("*.parquet"))) == 1
    assert printed("folder") == expected
    succeed("verify", "folder", "merged.parquet", "appended.parquet")


def test_variants_within_structs_lists_and_maps():
    schema = """message m { group v { required variant one;
                group many (LIST) { repeated group list { variant element; } }
                group named (MAP) { repeated group key_value { string key; variant value; } } } }"""
    documents = ['{"one": {"a": 1}, "many": [{"a": 2, "b": 3}, null, {}], "named": {"k": {"a": [4]}}}', "null"]
    documents += ['{"one": null, "many": [], "named": null}']
    store(documents * 3, "a.parquet", "--row-group-rows", 2, schema=schema)
    assert "v.many.list.element.typed_value.a.typed_value" in leaves("a.parquet")
    succeed("convert", "a.parquet", "-o", "b.parquet", "--filter", "v.one.a = 1 OR v.one IS NULL")
    assert printed("b.parquet") == [exact(document) for document in documents * 3]
    assert printed("b.parquet", "--columns", "v.many.a::int64")[0] == {"many": [{"a": 2}, {"a": None}, {"a": None}]}


def test_csv_cells_and_json_columns_become_variants():
    documents = [document for document in random_documents(11, 60) if document != "null"]
    expected = [exact(document) for document in documents]
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "v"), *enumerate(documents)])
    succeed("convert", "a.csv", "--type", "v=variant", "-o", "a.parquet")
    succeed("convert", "a.parquet", "-o", "b.csv")
    succeed("convert", "b.csv", *given(PLAIN), "-o", "b.parquet")
    assert printed("b.parquet") == expected
    store(documents, "json.parquet", schema="message m { int64 id; json v; }")
    succeed("convert", "json.parquet", *given(PLAIN), "-o", "c.parquet")
    succeed("convert", "in.jsonl", "--type", "v=variant", "-o", "d.parquet")
    product.write(pa.table({"v": documents}), "e.parquet", schema="message m { variant v; }")
    for path in ("c.parquet", "d.parquet", "e.parquet"):
        assert values_of(product.read(path)["v"]) == expected


def test_unbounded_keys_take_no_columns():
    rows = [{"kind": "click", f"user{n}": n} for n in range(6000)] + [{f"k{n}": "x" * 200 for n in range(400)}]
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    succeed("convert", "in.jsonl", "--row-column", "v", "-o", "a.parquet")
    assert leaves("a.parquet") == [
        "v.metadata",
        "v.value",
        "v.typed_value.kind.value",
        "v.typed_value.kind.typed_value",
    ]
    assert values_of(product.read("a.parquet")["v"]) == rows
    assert printed("a.parquet", "--filter", "v.user5999 > 0 OR v.k399 LIKE 'x%'") == rows[-2:]
    succeed("convert", "a.parquet", "--no-shredding", "-o", "b.parquet")
    assert leaves("b.parquet") == ["v.metadata", "v.value"]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ('{"a": 1, "\\u0061": 2}', 'the key "a" twice'),
        ("0." + "123456789" * 5, "cannot hold"),
        ("1e400", "cannot hold"),
        ("[01]", "invalid JSON"),
        ('"\\ud800"', "surrogate"),
        ("[" * 300 + "]" * 300, "nested too deeply"),
    ],
    ids=lambda text: text[:12],
)
def test_json_that_no_variant_holds_is_a_bad_row(document, words):
    Path("in.jsonl").write_text(f'{{"v": [1]}}\n{{"v": {document}}}\n{{"v": {{"b": -0.0}}}}\n')
    assert re.search(f"in.jsonl:2.*{words}", cli("convert", "in.jsonl", *given(PLAIN), "-o", "a.parquet").stderr)
    if words != "nested too deeply":
        cli("convert", "in.jsonl", *given(PLAIN), "-o", "a.parquet", "--bad-rows", "bad.csv")
        assert succeed("cat", "a.parquet", "--columns", "v", "--format", "jsonl") == '{"v":[1]}\n{"v":{"b":-0.0}}\n'


def overlapping(levels: int) -> bytes:
    """Arrays whose two elements are the same bytes."""
    value = b"\0"
    for _ in range(levels):
        value = bytes([3, 2, 0, 0, len(value)]) + value
    return value


@pytest.mark.parametrize(
    ("metadata", "value", "words"),
    [
        (b"\2\0\0", b"\0", "version 2"),
        (b"\1\0\0", b"", "no bytes"),
        (b"\1\0\0", b"\x18\1", "cut short"),
        (b"\1\0\0", b"\x05\xff", "UTF-8"),
        (b"\1\0\0", b"\xfc", "unknown primitive"),
        (b"\1\0\0", b"\2\1\0\0\1\0", "not in the metadata"),
        (b"\1\2\0\1\2aa", b"\2\2\0\1\0\1\2\0\0", "twice"),
        (b"\1\0\0", overlapping(50), "overlap"),
    ],
)
def test_malformed_bytes_are_refused(metadata, value, words):
    with pytest.raises(InlayError, match=f"column v.*{words}"):
        product.write(variant_table([(b"\1\0\0", b"\0"), (metadata, value)]), "a.parquet")
    assert not Path("a.parquet").exists()


def test_a_shredded_member_with_no_column_for_its_value_is_missing():
    member = pa.field("a", pa.struct({"metadata": pa.binary()}), nullable=False)
    stored = pa.struct({"metadata": pa.binary(), "value": pa.binary(), "typed_value": pa.struct([member])})
    values = pa.array([{"metadata": b"\1\0\0", "typed_value": {"a": {}}}], stored)
    pq.write_table(pa.table([values], schema=pa.schema([pa.field("v", stored, metadata=EXTENSION)])), "a.parquet")
    assert printed("a.parquet") == [{}]
    assert printed("a.parquet", "--columns=v.a::int64") == [{"a": None}]


@pytest.mark.parametrize("numbers", [["1.0", "0.5", "18446744073709551617"], ["1.0", "9" * 38, "8" * 38]])
def test_shredding_neither_adds_nor_drops_a_decimal_point(numbers):
    store(numbers)
    assert "v.typed_value" in leaves("a.parquet")
    assert succeed("cat", "a.parquet", "--columns=v", "--format=jsonl").split() == [f'{{"v":{n}}}' for n in numbers]


@pytest.mark.parametrize("destination", ["a.parquet", "folder/"])
def test_plain_text_is_appended_to_a_variant_only_if_a_schema_says_so(destination):
    store(['"a"'], destination)
    pq.write_table(pa.table({"id": [1], "v": ["12"]}), "text.parquet")
    assert "cannot append text to a Variant" in cli("convert", "text.parquet", "-o", destination, "--append").stderr
    succeed("convert", "text.parquet", *given(PLAIN), "-o", destination, "--append")
    Path("b.jsonl").write_text('{"id": 2, "v": "12"}\n')
    succeed("convert", "b.jsonl", "-o", destination, "--append")
    assert printed(destination) == ["a", 12, "12"]


def test_json_tells_a_null_row_from_the_variant_null():
    lines = ['{"v":null,"s":{"v":null}}', '{"s":{}}', '{"v":1,"s":null}']
    Path("a.jsonl").write_text("".join(line + "\n" for line in lines))
    schema = given("message m { variant v; group s { variant v; } }")
    succeed("convert", "a.jsonl", *schema, "-o", "a.parquet")
    assert product.read("a.parquet")["v"].is_null().to_pylist() == [False, True, False]
    assert succeed("cat", "a.parquet", "--format", "jsonl").split() == lines


@pytest.mark.parametrize("strings", ["offsets", "view"])
@pytest.mark.parametrize(
    ("stored", "values"),
    [
        ("int32 typed_value (INT(8, true))", ["-128", "127"]),
        ("int64 typed_value", [str(-(2**63)), "5"]),
        ("double typed_value", ["1e-7", "-2e300"]),
        ("decimal(9,2) typed_value", ["-9999999.99", "0.01"]),
        ("decimal(18,1) typed_value", ["-99999999999999999.9", "0.5"]),
        ("decimal(38,1) typed_value", ["-" + "9" * 37 + ".9", "0.5"]),
        ("string typed_value", [json.dumps("é" + "x" * size) for size in range(70)] + ['""']),
    ],
    ids=range(7),
)
def test_a_path_whose_values_all_fit_its_column(stored, values, strings):
    schema = f"""message m {{ int64 id; group v (VARIANT) {{ binary metadata; binary value; group typed_value {{
        required group a {{ binary value; {stored}; }} }} }} }}"""
    store([document for value in values for document in (f'{{"a": {value}}}', "{}")], schema=schema)
    assert pq.read_table("a.parquet").flatten().flatten().flatten()["v.typed_value.a.value"].null_count == 2 * len(
        values
    )
    column = product.read("a.parquet", columns=["v.a"], strings=strings).flatten()["v.a"]
    column.validate(full=True)
    assert values_of(column) == [one for value in values for one in (exact(value), None)]
