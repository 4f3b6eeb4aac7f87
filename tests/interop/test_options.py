"""The table of options, and that each option gives the same result through C, Python, the program and Spark."""

import contextlib
import importlib
import json
import re
import sqlite3
import sys
import types
import typing
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow.parquet import encryption

import inlay
import product
from inlay import _inlay
from inlay import options as stubs

Call = _inlay.Call
TABLE = {call: {option.name: option for option in _inlay.options(call)} for call in Call.__members__.values()}
ROWS = pa.table({"id": range(3000), "k": ["a", "b"] * 1500, "text": [f"{i:04}" * 30 for i in range(3000)]})
CATEGORIES = pa.table({"c": pa.DictionaryArray.from_arrays([0, 0], ["used", "unused"])})
TIMES = pa.table({"t": pa.array([1500], "timestamp[ms]")})
KEYS = {"kf": "00112233445566778899aabbccddeeff", "kc": "ff" * 32}
NUMBERS = {"a.csv": "id,n\n1,2\n3,4\n"}
SCHEMA = "message m { optional int32 id; optional binary n (STRING); }"
BY_POSITION = {"offset", "tail", "take", "limit"}
RESHAPING = BY_POSITION | {"columns", "drop", "rename"}
LEFT_TO_SPARK = RESHAPING | {"strings", "if_exists", "threads", "bad_rows", "max_bad_rows"}

pytestmark = [pytest.mark.usefixtures("in_empty_folder"), pytest.mark.filterwarnings("ignore::inlay.Note")]


def parquet(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


def encrypted(**options):
    properties = encryption.create_encryption_properties(bytes.fromhex(KEYS["kf"]), **options)
    return {"a.parquet": parquet(ROWS, encryption_properties=properties), ".keys": json.dumps(KEYS)}


def with_wrong_value():
    content = parquet(pa.table({"s": ["right"]}), compression="none", write_statistics=False, write_page_checksum=True)
    return content.replace(b"right", b"wrong")


@dataclass
class Case:
    """A value that changes the outcome, unless the option is only about speed or memory."""

    value: object
    files: dict[str, str | bytes] = field(default_factory=lambda: NUMBERS)
    others: dict[str, object] = field(default_factory=dict)
    rows: pa.Table = field(default_factory=lambda: ROWS)
    is_visible: bool = True


def sqlite_database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE t AS SELECT 1 AS id, 'a' AS s")
        return connection.serialize()


PARQUET = {"a.parquet": parquet(ROWS)}
DATABASE = {"a.db": sqlite_database()}
READING = {
    "columns": Case(["n", "id"]),
    "filter": Case("id > 1"),
    "drop": Case(["n"]),
    "rename": Case({"n": "m"}),
    "offset": Case(1),
    "tail": Case(1),
    "take": Case([1, 0, 1]),
    "limit": Case(1),
    "memory_limit": Case("64MiB", is_visible=False),
    "prune": Case(False, PARQUET, {"filter": "id = 7"}, is_visible=False),
    "strings": Case("view", PARQUET),
    "int96_unit": Case("s", {"a.parquet": parquet(TIMES, use_deprecated_int96_timestamps=True)}),
    "batch_rows": Case(1000, PARQUET),
    "read_ahead_bytes": Case("1MiB", is_visible=False),
    "format": Case("jsonl", {"a.csv": '{"id": 1}\n'}),
    "schema": Case(SCHEMA),
    "schema_file": Case("in/.schema", NUMBERS | {".schema": SCHEMA}),
    "partitioning": Case("k:string", {"k=1/a.csv": "id\n1\n"}),
    "recursive": Case(False, NUMBERS | {"more/b.csv": "id,n\n5,6\n"}),
    "ignore_prefixes": Case(["b", "c"], NUMBERS | {"b.csv": "id,n\n5,6\n"}),
    "bad_rows": Case("bad.csv", {"a.csv": "id,n\n1,2\nx,4\n"}, {"schema": SCHEMA}),
    "max_bad_rows": Case(1, {"a.csv": "id,n\n1,2\nx,4\ny,5\n"}, {"schema": SCHEMA, "bad_rows": "bad.csv"}),
    "table": Case("t", DATABASE),
    "query": Case("SELECT id + 1 AS n FROM t", DATABASE),
    "connections": Case(2, DATABASE, {"table": "t"}, is_visible=False),
    "separator": Case("none"),
    "escapes": Case("dump", {"a.tsv": "id\ts\n1\ta\\nb\n"}),
    "comment": Case("3"),
    "pad_rows": Case(True, {"a.csv": "id,n\n1,2\n3\n"}),
    "rows_at": Case("data", {"a.json": '{"data": [{"id": 1}, {"id": 2}]}'}),
    "row_column": Case("v", {"a.jsonl": '{"id": 1}'}),
    "types": Case({"n": "decimal(5,2)"}),
    "epoch": Case("s", others={"types": {"n": "timestamp"}}),
    "timezone": Case("Europe/Oslo", {"a.csv": "id,t\n1,2031-03-04 05:06:07\n"}),
    "quotes": Case(False, {"a.csv": 'id,s\n1,"x"\n'}),
    "null_values": Case(["2", "a,b"]),
    "header": Case(False),
    "skip_lines": Case(1),
    "encoding": Case("latin1", {"a.csv": b"id,s\n1,caf\xe9\n"}),
    "date_format": Case(["dmy", "paid=%y%m%d"], {"a.csv": "id,day,paid\n1,03/04/2031,310405\n"}),
    "decimal_mark": Case(",", {"a.csv": "id\tn\n1\t2.000\n"}),
    "threads": Case(1, is_visible=False),
    "key_file": Case("in/.keys", encrypted()),
    "aad_prefix": Case("id", encrypted(aad_prefix=b"id", store_aad_prefix=False), {"key_file": "in/.keys"}),
    "verify_checksums": Case(False, {"a.parquet": with_wrong_value()}),
    "max_record_bytes": Case(16, {"a.csv": "id,s\n1," + "x" * 3_000_000 + "\n"}),
    "max_page_bytes": Case(100, PARQUET),
    "max_footer_bytes": Case(100, PARQUET),
    "max_columns": Case(1),
    "max_nesting": Case(1, {"a.jsonl": '{"a": {"b": {"c": 1}}}\n'}),
}
FOLDER = {"partition_by": ["k"]}
ENCRYPTING = {"key_file": "keys.json", "footer_key": "kf"}
WRITING = {
    "key_file": Case("keys.json", others={"footer_key": "kf"}),
    "footer_key": Case("kf", others={"key_file": "keys.json"}),
    "aad_prefix": Case("id", others=ENCRYPTING),
    "column_keys": Case({"text": "kc"}, others=ENCRYPTING),
    "plaintext_footer": Case(True, others=ENCRYPTING),
    "cipher": Case("aes_gcm_ctr", others=ENCRYPTING),
    "store_aad_prefix": Case(False, others=ENCRYPTING | {"aad_prefix": "id"}),
    "wrap_keys": Case(True, others=ENCRYPTING),
    "decrypt": Case(True, others={"key_file": "keys.json"}),
    "format": Case("csv"),
    "if_exists": Case("append", others=FOLDER),
    "partition_by": Case(["k"]),
    "sort_by": Case(["k desc", "text"]),
    "drop": Case(["k", "text"]),
    "rename": Case({"k": "key"}),
    "memory_limit": Case("64MiB", is_visible=False),
    "max_file_bytes": Case("1GB"),
    "sync": Case(False, is_visible=False),
    "memory_budget": Case("64MiB", others=FOLDER, is_visible=False),
    "max_open_files": Case(1, others=FOLDER, is_visible=False),
    "compression": Case("gzip", others={"compression_level": 0}),
    "compression_level": Case(0, others={"compression": "gzip"}),
    "keep_unused_entries": Case(True, rows=CATEGORIES),
    "write_header": Case(False, others={"format": "csv"}),
    "separator": Case(";", others={"format": "csv"}),
    "null_values": Case(["NULL"], others={"format": "csv"}, rows=pa.table({"n": [None, 1]})),
    "row_group_rows": Case(1000),
    "row_group_bytes": Case("10k"),
    "encodings": Case("compact"),
    "dictionary": Case(False),
    "dictionary_bytes": Case(1000, rows=pa.table({"s": [f"{i // 50:020}" for i in range(50_000)]})),
    "page_rows": Case(100),
    "page_bytes": Case(1000),
    "statistics": Case(False),
    "bloom_false_positive_rate": Case(0.3, others={"bloom_filters": ["id"]}),
    "bloom_filters": Case(["id", "text"]),
    "statistics_bytes": Case(8),
    "page_index": Case(False),
    "shredding": Case(False, others={"schema": "message m { variant v; }"}, rows=pa.table({"v": ['{"a": 1}']})),
    "page_version": Case("v2"),
    "arrow_schema": Case(False, rows=CATEGORIES),
    "metadata": Case({"owner": "a=b, c"}),
    "sorting_columns": Case(["id", "k desc nulls first"]),
    "column_options": Case(
        {"text:compression": "gzip", "text:compression_level": 0, "id:encoding": "delta_binary_packed"}
    ),
    "schema": Case("message m { required int64 id; }", rows=ROWS.select(["id"])),
    "schema_file": Case("id.schema", rows=ROWS.select(["id"])),
    "threads": Case(1, is_visible=False),
    "max_record_bytes": Case(16),
    "max_page_bytes": Case("1GiB", is_visible=False),
    "max_footer_bytes": Case("2GiB", is_visible=False),
    "max_columns": Case(1),
    "max_nesting": Case(1, rows=pa.table({"a": [{"b": {"c": 1}}]})),
}


def flags(call, options):
    words = []
    for name, value in options.items():
        flag = TABLE[call][name].flag
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, dict):
            words += [f"--{flag}={key}={item}" for key, item in value.items()]
        else:
            words += [f"--{flag}={item}" for item in (value if isinstance(value, list) else [value])]
    return words


def run_program(*words):
    done = product.cli(*words)
    if done.returncode != 0:
        raise product.InlayError(done.stderr)


def through_spark(call, options):
    """What the data source makes of the options, which Spark turns into text. This part needs no Spark."""
    package = types.ModuleType("inlay.spark")
    package.__path__ = [str(Path(inlay.__file__).parent / "spark")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "inlay.spark", package)
        keywords = importlib.import_module("inlay.spark.options").keywords

    def text(name, value):
        if TABLE[call][name].type == "names":
            return ", ".join(map(str, value))
        return value if isinstance(value, str) else json.dumps(value)

    return keywords({name: text(name, value) for name, value in options.items()}, call, own=())


def read_by_program(options):
    run_program("convert", "in", "-o", "copy.arrows", "--force", "--decrypt", *flags(Call.read, options))
    return pa.ipc.open_stream(Path("copy.arrows").read_bytes()).read_all()


READERS = {
    "C": lambda options: product.read("in", **options),
    "Python": lambda options: inlay.read("in", **options).to_arrow(),
    "program": read_by_program,
    "Spark": lambda options: inlay.read("in", **through_spark(Call.read, options)).to_arrow(),
}
WRITERS = {
    "C": lambda rows, out, options: product.write(rows, out, **options),
    "Python": lambda rows, out, options: inlay.write(rows, out, **options),
    "program": lambda _, out, options: run_program("convert", "rows.arrows", "-o", out, *flags(Call.write, options)),
    "Spark": lambda rows, out, options: inlay.write(rows, out, **through_spark(Call.write, options)),
}


def store_files(case):
    if case.files is DATABASE:
        product.require_connector("sqlite")
    for path, content in case.files.items():
        Path("in", path).parent.mkdir(parents=True, exist_ok=True)
        Path("in", path).write_bytes(content.encode() if isinstance(content, str) else content)


def content_of(path, options):
    """Nonces are random, so an encrypted file is compared by what it says about its encryption."""
    if "footer_key" not in options:
        return path.read_bytes()
    footer = inlay.read_footer(path, key_file="keys.json", aad_prefix=options.get("aad_prefix", ""))
    keys = [column.get("key") for column in footer["columns"]]
    return footer["encryption"], keys, b"PKMT1" in path.read_bytes(), b"\x18\x02id\x18\x08" in path.read_bytes()


def outcome(action):
    """What `action` gives, or the cause of its failure without the names that differ between interfaces."""
    try:
        return action()
    except (inlay.Error, product.InlayError, pa.ArrowInvalid) as error:
        return "refused", re.findall(r"\b\d+\b", str(error).rpartition(": ")[2])


def check_agreement(interfaces, name, case, run):
    given = case.others | {name: case.value}
    expected = outcome(lambda: run("Python", given))
    assert (outcome(lambda: run("C", case.others)) != expected) == case.is_visible
    assert (expected[0] == "refused") == (name.startswith("max_") and "file" not in name and case.is_visible)
    for interface in interfaces:
        if interface == "Spark" and name in LEFT_TO_SPARK:
            with pytest.raises(ValueError, match=f"no option '{name}'"):
                run(interface, {name: case.value})
        else:
            assert outcome(lambda interface=interface: run(interface, given)) == expected, interface


@pytest.mark.parametrize("name", TABLE[Call.read])
def test_a_reading_option_does_the_same_in_each_interface(name):
    case = READING[name]
    store_files(case)

    def run(interface, options):
        Path("bad.csv").unlink(missing_ok=True)
        table = READERS[interface](options)
        bad_rows = Path("bad.csv").read_text() if "bad_rows" in options else None
        return table.schema.types, list(table.to_pydict().items()), len(table.to_batches()), bad_rows

    check_agreement(READERS, name, case, run)


@pytest.mark.parametrize("name", TABLE[Call.write])
def test_a_writing_option_does_the_same_in_each_interface(name, tmp_path_factory):
    case = WRITING[name]
    Path("id.schema").write_text(WRITING["schema"].value)
    Path("keys.json").write_text(json.dumps(KEYS))
    with pa.ipc.new_stream("rows.arrows", case.rows.schema) as writer:
        writer.write_table(case.rows)

    def run(interface, options):
        folder = tmp_path_factory.mktemp("written")
        if name == "if_exists":
            inlay.write(case.rows, folder / "out", **FOLDER)
        # The program and Python may load different builds of a codec, so no case lets one shorten anything.
        WRITERS[interface](case.rows, folder / "out", {"compression": "none"} | options)
        files = [path for path in folder.rglob("*") if path.is_file()]
        return "written", sorted((path.parent.relative_to(folder), content_of(path, options)) for path in files)

    check_agreement(WRITERS, name, case, run)


def test_a_copy_takes_the_options_of_reading_and_of_writing():
    own_names = {"input_format", "write_separator", "write_null"}
    assert TABLE[Call.copy].keys() == {*TABLE[Call.read], *TABLE[Call.write], *own_names}


def test_an_option_of_another_format_is_refused():
    Path("in").mkdir()
    pq.write_table(ROWS, "in/a.parquet")
    with pa.ipc.new_stream("rows.arrows", ROWS.schema) as writer:
        writer.write_table(ROWS)
    for interface in READERS:
        with pytest.raises((inlay.Error, product.InlayError), match="separator.* does not apply to the format parquet"):
            READERS[interface]({"separator": ";"})
        with pytest.raises((inlay.Error, product.InlayError), match="page.rows.* does not apply to the format csv"):
            WRITERS[interface](ROWS, "out.csv", {"page_rows": 5})
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("name", sorted(TABLE[Call.read].keys() - BY_POSITION - {"bad_rows", "max_bad_rows"}))
def test_splits_carry_an_option(name):
    case = READING[name]
    store_files(case)
    options = case.others | {name: case.value}

    def read_by_splits():
        return pa.concat_tables(pa.table(inlay.Split(plan)) for plan in inlay.scan("in", **options).splits())

    assert outcome(read_by_splits) == outcome(lambda: pa.table(inlay.scan("in", **options)))


def test_a_schema_is_given_once():
    Path("a.schema").write_text(SCHEMA)
    done = product.cli("cat", "a.csv", "--schema", "a.schema", "--schema-text", SCHEMA)
    assert done.returncode == 2 and "--schema-text or --schema, not both" in done.stderr


def test_columns_get_their_own_options_and_their_order():
    inlay.write(ROWS, "a.parquet", **{name: WRITING[name].value for name in ("column_options", "sorting_columns")})
    group = pq.read_metadata("a.parquet").row_group(0)
    assert [group.column(i).compression for i in range(3)] == ["SNAPPY", "SNAPPY", "GZIP"]
    assert "DELTA_BINARY_PACKED" in group.column(0).encodings
    assert group.sorting_columns == (pq.SortingColumn(0), pq.SortingColumn(1, descending=True, nulls_first=True))


@pytest.mark.parametrize(
    ("call", "stub"),
    [
        (Call.read, stubs.ReadOptions),
        (Call.split, stubs.SplitOptions),
        (Call.write, stubs.WriteOptions),
        (Call.copy, stubs.ConvertOptions),
    ],
)
def test_pythons_keywords_are_the_tables(call, stub):
    assert stub.__annotations__.keys() == TABLE[call].keys() | {"key_callback", "kms_client"}
    for name, option in TABLE[call].items():
        hint = stub.__annotations__[name]
        kinds = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else [hint]
        if typing.get_origin(kinds[0]) is typing.Literal:
            assert list(typing.get_args(kinds[0])) == option.choices, name
        elif option.type != "pairs" and name != "take":
            assert kinds[0] is {"flag": bool, "integer": int, "size": int, "number": float}.get(option.type, str), name


def documented_row(option):
    default = option.default
    if option.type == "size" and default and default % (1 << 20) == 0:
        default = f"{default >> 20}MiB"
    defaults = [] if default is None else default if isinstance(default, list) else [default]
    shown = ", ".join(f"`{str(value).lower() if isinstance(value, bool) else value}`" for value in defaults)
    switches = [f"--{prefix}{option.flag}" for prefix, value in (("", True), ("no-", False)) if default != value]
    spelled = ", ".join(f"`{flag}`" for flag in (switches if option.type == "flag" else [f"--{option.flag}"]))
    values = ", ".join(f"`{choice}`" for choice in option.choices) or option.type
    return f"| `{option.name}` | {spelled} | {values} | {shown} | {option.help} |"


def test_the_reference_page_is_the_table():
    rows = re.findall(r"^\| `\w+` \| `--.*", (product.ROOT / "docs/options.md").read_text(), re.MULTILINE)
    assert sorted(rows) == sorted(documented_row(option) for option in TABLE[Call.copy].values())


def test_every_option_that_a_message_names_is_in_the_table():
    sources = [*product.ROOT.glob("[!b]*/**/*.cpp"), *product.ROOT.glob("base/*")]
    named = {name for path in sources for name in re.findall(r"option `(\w+)[`=]", path.read_text())}
    assert "null_values" in named and named <= TABLE[Call.copy].keys()


def test_a_message_spells_an_option_as_its_caller_would():
    Path("in").mkdir()
    Path("in/a.csv").write_text('id,n\n1,2\n3,"4"x\n')
    readers = READERS | {"stream": lambda options: inlay.scan("in", **options).to_arrow()}
    spellings = {"C": '"quotes": false', "Python": "quotes=False", "stream": "quotes=False", "program": "--no-quotes"}
    for interface, spelling in spellings.items():
        with pytest.raises(Exception, match=f"[( ]{spelling} reads"):
            readers[interface]({"schema": SCHEMA})


def test_a_note_reaches_each_interface():
    Path("a.csv").write_text("id,day\n1,03/04/2031\n")
    assert "--date-format dmy or mdy" in product.cli("cat", "a.csv").stderr
    with pytest.warns(inlay.Note, match='date_format="dmy" or mdy') as given:
        inlay.convert("a.csv", "a.parquet")
    assert [warning.filename for warning in given] == [__file__]

    Path("in").mkdir()
    Path("in/empty.parquet").touch()
    pq.write_table(ROWS, "in/rows.parquet")
    product.read("in")
    assert re.fullmatch(r".*empty\.parquet.*\n", product.library().inlay_last_notes().decode())
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        scan = inlay.scan("in")
        assert len(pa.table(scan)) == len(scan.to_table()) == scan.count()
    assert [("empty.parquet" in str(warning.message), warning.filename) for warning in given] == [(True, __file__)]


def test_bad_rows_are_listed_once_and_never_over_the_data():
    Path("a.csv").write_text("id,n\n1,2\nx,4\n")
    scan = inlay.scan("a.csv", schema=SCHEMA, bad_rows="bad.csv")
    with pytest.warns(inlay.Note, match="bad.csv: 1 bad row set aside"):
        for _ in range(2):
            assert len(pa.table(scan)) == 1
    assert len(Path("bad.csv").read_text().splitlines()) == 2
    for path, words in (("a.csv", "overwrite the input"), ("./out.csv", "the same file")):
        with pytest.raises(inlay.Error, match=words):
            inlay.convert("a.csv", "out.csv", schema=SCHEMA, bad_rows=path)
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "bad.csv"]
