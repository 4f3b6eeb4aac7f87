"""SQL through the connector, against DuckDB on its own reader."""

import ctypes
import json
import os
import random
import shutil
import sqlite3
import subprocess
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import flight_servers
import inlay
import product
import typed_tables
from product import BUILD, cli
from sql_calls import CSource, rows

pytestmark = pytest.mark.usefixtures("in_empty_folder")
NAN, INF = float("nan"), float("inf")
VALUES = {
    "i": (pa.int32(), [-(2**31), -1, 0, 1, 2, 7, 2**31 - 1]),
    "u": (pa.uint64(), [0, 1, 2**53 + 1, 2**64 - 1]),
    "d": (pa.float64(), [NAN, -INF, -1.5, -0.0, 0.0, 0.1, 0.30000000000000004, 2.0, 1e300, INF]),
    "f": (pa.float32(), [NAN, -1.5, 0.0, 0.1, 2.0, 16777216.0]),
    "m": (pa.decimal128(9, 2), [Decimal(text) for text in ("-1.50", "0.00", "0.10", "2.00")]),
    "w": (pa.decimal128(30, 2), [Decimal(text) for text in ("-1.50", "2.00", "1" + "0" * 25)]),
    "s": (pa.string(), ["", "a", "A", "a%", "a_b", "a\\", "ab", "é", "longer than twelve bytes", "7"]),
    "day": (pa.date32(), [date(1, 1, 1), date(1969, 12, 31), date(2031, 5, 7)]),
    "t": (pa.timestamp("us"), [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2031, 5, 7)]),
    "z": (pa.timestamp("ms", "UTC"), [datetime(1970, 1, 1, tzinfo=UTC), datetime(2031, 5, 7, 1, tzinfo=UTC)]),
    "b": (pa.bool_(), [False, True]),
}
NUMBERS = ["i", "u", "d", "f", "m", "w"]


@pytest.fixture(autouse=True, scope="module")
def with_connector():
    product.require_connector("duckdb")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Runs of few values, so that statistics rule out some row groups, and DuckDB with the same rows."""
    rng, path = random.Random(1), tmp_path_factory.mktemp("sql") / "t.parquet"
    columns = {"id": pa.array(range(600))}
    for name, (type_, values) in VALUES.items():
        runs = (rng.choices(rng.sample([*values, None], 2), k=50) for _ in range(12))
        columns[name] = pa.array([value for run in runs for value in run], type_)
    pq.write_table(pa.table(columns), path, row_group_size=50)
    peer = duckdb.connect(config={"autoinstall_known_extensions": False})
    # Into a table, since DuckDB's own pruning of Parquet overlooks NaN.
    peer.execute("SET TimeZone = 'UTC'; CREATE TABLE t AS FROM read_parquet(?)", [str(path)])
    return path, peer


class RandomQuery:
    def __init__(self, seed):
        self.rng, self.parameters = random.Random(seed), {}

    def constant(self, column):
        rng = self.rng
        value = rng.choice(VALUES[rng.choice(NUMBERS) if column in NUMBERS and rng.random() < 0.3 else column][1])
        is_number = isinstance(value, int | Decimal) or (isinstance(value, float) and abs(value) < INF)
        if rng.random() < 0.25:
            self.parameters[f"p{len(self.parameters)}"] = value
            return f"$p{len(self.parameters) - 1}"
        return str(value) if is_number else f"'{value}'" + ("::DOUBLE" if isinstance(value, float) else "")

    def condition(self, prefix="", depth=2):
        rng = self.rng
        if depth and rng.random() < 0.5:
            left, right = (self.condition(prefix, depth - 1) for _ in range(2))
            return f"{rng.choice(['', '', 'NOT '])}({left} {rng.choice(['AND', 'OR'])} {right})"
        column = rng.choice([*VALUES, "d", "f", "s"])
        name, no = prefix + column, rng.choice(["", "NOT "])
        operator = rng.choice(["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
        match rng.randrange(8):
            case 0:
                return f"{name} IS {no}NULL"
            case 1:
                return f"{name} {no}IN ({', '.join(self.constant(column) for _ in range(rng.choice([1, 3, 7])))})"
            case 2:
                return f"{name} {no}BETWEEN {self.constant(column)} AND {self.constant(column)}"
            case 3:
                pattern = rng.choice(["a%", "%b", "%a%", "a_", "a\\%", "%\\"])
                return f"{prefix}s {no}LIKE '{pattern}'"
            case 4:
                return f"{self.constant(column)} {operator} {name}"
        return f"{name} {operator} {self.constant(column)}"

    def sql(self):
        where = self.condition
        match self.rng.randrange(8):
            case 0:
                return f"SELECT id FROM t WHERE {where()} UNION ALL SELECT -id FROM t WHERE {where()}"
            case 1:
                kind = self.rng.choice(["", "LEFT", "FULL"])
                join = f"t x {kind} JOIN t y ON x.id = y.id + 25 AND {where('y.', 0)}"
                return f"SELECT x.id, y.id AS other FROM {join} WHERE {where('x.')}"
            case 2:
                return f"SELECT id FROM t WHERE {where()} AND id * 2 < (SELECT count(*) FROM t)"
            case 3:
                return f"WITH c AS (FROM t WHERE {where()}) SELECT id FROM c EXCEPT SELECT id FROM c WHERE {where()}"
            case 4:
                return f"SELECT s, count(*), max(i), sum(m) FROM t WHERE {where()} GROUP BY s"
            case 5:
                return f"SELECT n FROM (SELECT *, row_number() OVER (ORDER BY id) AS n FROM t) WHERE {where()}"
        return f"SELECT id FROM t WHERE {where()}"


@pytest.mark.parametrize("seed", range(int(os.environ.get("INLAY_ROUNDS", "4"))))
def test_random_queries_agree_with_duckdb(awkward, seed):
    path, peer = awkward
    scan, compared = inlay.scan(path), 0
    for number in range(100):
        query = RandomQuery(seed * 100 + number)
        sql = query.sql()
        try:
            expected = peer.execute(sql, query.parameters).fetchall()
        except (duckdb.ConversionException, duckdb.BinderException):
            continue  # Such as a decimal that no common type holds.
        got = rows(sql, {"t": scan}, query.parameters)
        assert sorted(got, key=repr) == sorted(expected, key=repr), (sql, query.parameters)
        compared += 1
    assert compared > 70


@pytest.mark.parametrize(
    ("sql", "parameters"),
    [
        ("SELECT sum(b) FROM t WHERE a < 2", []),
        ("SELECT sum(b) FROM t WHERE a BETWEEN ? AND ? AND b + 1 > 0", [0, "1"]),
        ("SELECT sum(x.b) FROM t x JOIN t y USING (b) WHERE x.a IN (0, 1) AND y.a <= 1", []),
        ("SELECT sum(b) FROM t WHERE s LIKE 'lo%'", []),
        ("SELECT sum(b) FROM t WHERE s = ? AND b < ?", ["low", 2.5]),
        ("SELECT sum(b) FROM t WHERE a <= ?::BIGINT", [Decimal(1)]),
        ("SELECT sum(b) FROM t WHERE a IN (-7, 0, 1, 10, 20, 30, 40)", []),
        ("SELECT max(a) - 2 FROM t", []),
        ("SELECT count(*) - 3 FROM t", []),
    ],
)
def test_what_a_query_does_not_need_is_not_read(sql, parameters):
    table = pa.table({"b": range(4), "a": range(4), "s": ["low", "low", "up", "up"]})
    pq.write_table(table, "t.parquet", row_group_size=2, write_page_checksum=True, use_dictionary=False)
    chunk = pq.read_metadata("t.parquet").row_group(1).column(0)
    damaged = bytearray(Path("t.parquet").read_bytes())
    damaged[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1
    Path("t.parquet").write_bytes(damaged)
    assert rows(sql, {"t": "t.parquet"}, parameters) == [(1,)]
    with pytest.raises(inlay.Error, match=r"t\.parquet.*checksum"):
        inlay.query("SELECT sum(b) FROM t", {"t": "t.parquet"})


@pytest.mark.parametrize(
    ("condition", "parameters"),
    [
        ("p = ?::DECIMAL(10, 2)", [Decimal("1.101")]),
        ("id >= ?::BIGINT", [Decimal("1.4")]),
        ("p > ?::INTEGER", [Decimal("1.20")]),
        ("p > ?::INTEGER", ["1"]),
        ("x = ?::FLOAT", [0.1]),
        ("ts = ?::DATE", [datetime(2030, 1, 2, 3)]),
        ("i BETWEEN ? AND ?", [0.5, 2**53]),
        (f"i BETWEEN ? AND {2**53}", [0.5]),
        (f"{2**53} BETWEEN i AND ?", [1e300]),
    ],
)
def test_a_parameter_that_is_cast_loses_no_row(condition, parameters):
    columns = {"id": [1], "i": [2**53 + 1], "x": [0.10000000149011612], "ts": [datetime(2030, 1, 2)]}
    pq.write_table(pa.table(columns | {"p": pa.array([Decimal("1.10")], pa.decimal128(10, 2))}), "t.parquet")
    assert rows(f"SELECT id FROM t WHERE {condition}", {"t": "t.parquet"}, parameters) == [(1,)]


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_coarse_timestamps_are_compared_as_microseconds(unit):
    type_, times = pa.timestamp(unit), [datetime(1969, 1, 1), datetime(2030, 1, 2)]
    nested = pa.array([{"at": time} for time in times], pa.struct({"at": type_}))
    table = pa.table({"ts": pa.array(times, type_), "s": nested})
    for column in ("ts", "s.at"):
        got = inlay.query(f"FROM t WHERE {column} <= '2030-01-01 23:59:59.999999'", {"t": table})
        assert pa.table(got) == table.slice(0, 1)
    later = rows("SELECT ts + INTERVAL 1 MICROSECOND AS ts FROM t", {"t": table})
    assert later == [(time.replace(microsecond=1),) for time in times]
    with pytest.raises(inlay.Error, match=r"column ts.*another alias"):
        inlay.query(
            "SELECT ts FROM t UNION ALL SELECT max(ts) + INTERVAL 1 MICROSECOND FROM t", {"t": table}
        ).to_table()
    with pytest.raises(inlay.Error, match="column ts"):
        inlay.query("FROM t", {"t": pa.table({"ts": pa.array([2**62], type_)})}).to_table()


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT d * 2 + INTERVAL 1 DAY AS d FROM t", timedelta(days=3)),
        ("SELECT max(d) AS d FROM t WHERE d < INTERVAL 1 MONTH AND now() - INTERVAL 1 YEAR > at_", timedelta(days=1)),
        ("SELECT INTERVAL 1 MONTH AS d FROM t", (1, 0, 0)),
        ("SELECT max(d + to_months(n)) AS d FROM t", (2, 0, 86400 * 10**9)),
        ("SELECT age(at_, '1999-12-01') AS d FROM t", (1, 0, 0)),
        ("SELECT (n || ' months')::INTERVAL AS d FROM t", (2, 0, 0)),
        ("SELECT d FROM t WHERE n = 0 UNION ALL SELECT INTERVAL 1 MONTH", (1, 0, 0)),
    ],
)
def test_an_interval_is_a_duration_like_its_namesake_unless_it_may_have_months(sql, expected):
    table = pa.table({"d": [timedelta(days=1)], "n": [2], "at_": [datetime(2000, 1, 1)]})
    assert rows(sql, {"t": table}) == [(expected,)]


def test_a_stored_interval_stays_one():
    field = pa.field("d", pa.binary(12), metadata={"inlay:annotation": "INTERVAL"})
    inlay.write(pa.table([[bytes(range(12))]], pa.schema([field])), "t.avro")
    assert cli("query", "FROM t", "t.avro", "-o", "out.avro").returncode == 0
    assert b'"duration"' in Path("out.avro").read_bytes()
    assert rows("FROM t", {"t": "out.avro"}) == [(bytes(range(12)),)]
    assert rows("SELECT 'x'::BLOB AS d FROM t", {"t": "t.avro"}) == [(b"x",)]
    with pytest.raises(inlay.Error, match="another alias"):
        inlay.query("FROM t UNION ALL SELECT 'x'::BLOB", {"t": "t.avro"}).to_table()


def test_no_value_changes_on_the_way_in_or_out():
    arrays = typed_tables.columns()
    arrays["utc_ns"] = pa.array([-1000, None, 2**62 // 1000 * 1000], pa.timestamp("ns", "Asia/Tokyo"))
    arrays["local_ns"] = pa.array([-1, None, 1], pa.timestamp("ns"))
    arrays["categories"] = pa.array(["x", None, "longer than twelve bytes"]).dictionary_encode()
    arrays["vectors"] = pa.array([[1, 2], None, [None, 4]], pa.list_(pa.int8(), 2))
    arrays["narrow"] = pa.array([Decimal("-1.5"), None], pa.decimal256(5, 1))
    del arrays["decimal76"]
    table = typed_tables.table_of(arrays, 5000).slice(3)
    got = pa.table(inlay.query("FROM t", {"t": table}))
    assert got.column_names == table.column_names
    for name in table.column_names:
        assert product.same_values(got.select([name]).cast(table.select([name]).schema), table.select([name])), name
    assert (got["uuid"].type, got["json"].type, got["utc_ns"].type.tz) == (pa.uuid(), pa.json_(), "Asia/Tokyo")
    shape = pa.field("shape", pa.binary(), metadata={"ARROW:extension:name": "geoarrow.wkb"})
    got = pa.table(inlay.query("FROM t", {"t": pa.table([[None]], pa.schema([shape]))}))
    assert got.schema.field(0).equals(shape, check_metadata=True)
    assert rows("SELECT uuid::VARCHAR FROM t LIMIT 1 OFFSET 1", {"t": table}) == [(str(uuid.UUID(int=2**128 - 2)),)]
    assert rows("SELECT epoch_us(d) FROM t", {"t": pa.table({"d": pa.array([-5000], pa.duration("ns"))})}) == [(-5,)]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([Decimal(1)], pa.decimal256(76, 0)),
        pa.array([1], pa.timestamp("ns", "UTC")),
        pa.array([[1]], pa.list_(pa.duration("ns"))),
        pa.array([2**62], pa.duration("s")),
        pa.array([[(0, 0, 1)]], pa.list_(pa.month_day_nano_interval())),
    ],
)
def test_a_value_that_duckdb_cannot_hold_fails_only_if_it_is_used(values):
    sources = {"t": pa.table({"odd": values, "n": [5]})}
    assert rows("SELECT n, (SELECT count(*) FROM t) FROM t", sources) == [(5, 1)]
    with pytest.raises(inlay.Error, match="column odd"):
        inlay.query("SELECT odd FROM t", sources).to_table()


@pytest.mark.parametrize(
    "value",
    [
        f"{2**127 - 1}::HUGEINT",
        f"[{2**128 - 1}::UHUGEINT]",
        "'infinity'::DATE",
        "'-infinity'::TIMESTAMP",
        "'24:00:00'::TIME",
        "INTERVAL 3000000 HOUR",
        "'01:00:00+02'::TIMETZ",
    ],
)
def test_a_result_that_inlay_cannot_hold_is_an_error(value):
    with pytest.raises(inlay.Error, match="column odd"):
        inlay.query(f"SELECT {value} AS odd").to_table()


def test_parameters_are_bound():
    values = [None, True, -(2**63), 2**70, 0.1, Decimal("-0.50"), "'; DROP --\0", b"\0\xff", date(2031, 5, 7)]
    values += [datetime(2031, 5, 7, 1, 2, 3, 4), datetime(2031, 5, 7, tzinfo=UTC)]
    assert rows("SELECT " + ", ".join("?" * len(values)), parameters=values) == [tuple(values)]
    assert rows("SELECT epoch($d)", parameters={"d": timedelta(days=-1)}) == [(-86400,)]
    for sql, parameters, message in [("SELECT $a", {}, '"a" has no value'), ("SELECT 1", {"a": 1}, 'parameter "a"')]:
        with pytest.raises(inlay.Error, match=message):
            inlay.query(sql, parameters=parameters)


def test_sources_of_every_kind_and_with_awkward_names():
    product.require_connector("sqlite")
    with sqlite3.connect("app.db") as database:
        database.executescript(
            "CREATE TABLE users (id INTEGER, name TEXT); INSERT INTO users VALUES (1, 'a'), (2, 'b')"
        )
    inlay.write(pa.table({"id": [1, 2, 2], "year": [2030, 2031, 2031]}), "sales", partition_by=["year"])
    sql = "SELECT name, count(*) FROM Users JOIN sales USING (id) WHERE year > 2030 GROUP BY name"
    assert rows(sql, {"users": "app.db", "sales": Path("sales")}) == [("b", 2)]
    scan = inlay.scan("sales", rename={"id": "key"}, offset=1)
    assert rows("SELECT sum(key) FROM s WHERE year = 2031", {"s": scan}) == [(4,)]
    odd = pa.table([[1], [2], [3], [{"b": 4}], [5], [6]], names=["a", "a", "A", "s", "s.b", ""])
    assert rows('FROM "o d" WHERE a_1 = 2 AND "s.b" = 5', {"o d": odd}) == [(1, 2, 3, {"b": 4}, 5, 6)]
    with pytest.raises(inlay.Error, match="read only once"):
        rows("FROM r UNION ALL SELECT n + 1 FROM r", {"r": pa.table({"n": [1]}).to_reader()})
    with pytest.raises(inlay.Error, match='The sources are "sales"'):
        rows("FROM sale", {"sales": "sales"})


def test_rows_keep_their_order_and_a_result_is_read_again():
    pq.write_table(pa.table({"n": range(300_000)}), "t.parquet", row_group_size=20_000)
    result = inlay.query("SELECT n FROM t WHERE n % 3 = 0", {"t": "t.parquet"}, threads=4)
    for _ in range(2):
        assert pa.table(result)["n"].to_pylist() == list(range(0, 300_000, 3))


def test_pivot_and_asof_join_leave_nothing_behind():
    sources = {"t": pa.table({"k": ["a", "b"], "n": [1, 5]})}
    assert rows("PIVOT t ON k USING max(n)", sources) == [(1, 5)]
    assert rows("SELECT k FROM (SELECT 4 AS n) ASOF JOIN t USING (n)", sources) == [("a",)]
    assert rows("CREATE TABLE kept AS FROM t; SELECT count(*) FROM kept", sources) == [(2,)]
    with pytest.raises(inlay.Error, match="kept does not exist"):
        rows("FROM kept")


def late_failures(make_source, tries):
    """The messages of a join that fails on one of many threads, while the caller is fetching its rows."""
    sql = "SELECT CASE WHEN n = $bad THEN error('too late') ELSE n END FROM t JOIN range(2) ON n % 2 = range"
    messages = set()
    for _ in range(tries):
        with pytest.raises((inlay.Error, pa.ArrowException)) as failure:
            pa.table(inlay.query(sql, {"t": make_source()}, {"bad": 290_000}, threads=8))
        messages.add(str(failure.value))
    return messages


def test_a_failure_after_the_first_rows_keeps_its_cause():
    table = pa.table({"n": range(300_000)})
    assert late_failures(lambda: table, 60) == {"Invalid Input Error: too late"}
    for message in late_failures(table.to_reader, 60):
        assert "too late" in message or "lost the cause" in message


def test_the_command_prints_and_writes():
    Path("users.2031.csv").write_text("id;name\n1;a\n2;b\n")
    inlay.write(pa.table({"id": [2]}), "picked.parquet")
    sql = "SELECT id, name FROM users JOIN p USING (id) WHERE id >= $least"
    command = ["query", sql, "users.2031.csv", "p=picked.parquet", "--separator", ";", "--param", "least=1"]
    assert cli(*command, "--format", "jsonl").stdout == '{"id":2,"name":"b"}\n'
    assert cli(*command, "-o", "out", "--partition-by", "name", "--compression", "zstd").returncode == 0
    assert pq.read_metadata(next(Path("out/name=b").iterdir())).row_group(0).column(0).compression == "ZSTD"
    assert "also an input" in cli(*command, "-o", "picked.parquet", "--force").stderr
    assert "--force" in cli(*command, "-o", "out/").stderr
    late = "SELECT CASE WHEN range = 500000 THEN error('late') ELSE range END AS n FROM range(600000)"
    assert "late" in cli("query", late, "-o", "late.parquet").stderr
    assert not Path("late.parquet").exists()


@pytest.mark.parametrize("ending", ["/t?tokn=SEKRET", "/t&token=SEKRET", "&token=a@SEKRET", "/t?a=1&b=SEKRET"])
def test_a_misplaced_flight_token_is_in_no_message(ending):
    product.require_connector("flight")
    inlay.write(pa.table({"n": [1]}), "t.parquet")
    with flight_servers.serve("t.parquet", "a&b=t.parquet") as served:
        assert rows("FROM t", {"t": served.uri + "/a%26b"}) == [(1,)]
        for done in (cli("cat", served.uri + ending), cli("query", "FROM t", f"t={served.uri}{ending}")):
            assert done.returncode == 1
            assert served.uri in done.stderr
            assert "SEKRET" not in done.stderr


def test_the_c_function():

    Path("a.txt").write_text("k|x\n1|one\n2|two\n")
    given, out = product.ArrowArrayStream(), product.ArrowArrayStream()
    pa.table({"k": [1, 2]}).to_reader()._export_to_c(ctypes.addressof(given))
    sources = (CSource * 2)((b"a", b"a.txt", b'{"format": "csv"}'), (b"b", None, None, ctypes.addressof(given)))
    sql = b"SELECT x, ? AS text, ? AS number FROM a JOIN b USING (k) WHERE k = ?"
    parameters = json.dumps(["é", 0.5, 2]).encode()
    status = product.library().inlay_query(sql, sources, ctypes.c_size_t(2), parameters, b'{"threads": 1}', out)
    assert status == 0, product.library().inlay_last_error()
    got = pa.RecordBatchReader._import_from_c(ctypes.addressof(out)).read_all()
    assert got.to_pylist() == [{"x": "two", "text": "é", "number": 0.5}]


def test_the_sample_with_and_without_the_connector():
    done = subprocess.run([BUILD / "bin" / "sample_frame"], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "city\tmonth\trevenue",
        "New York\t2031-01-01\t20.0",
        "Holtsville\t2031-01-01\t15.0",
        "Holtsville\t2031-02-01\t3.0",
        "New York leads",
        "zip\tsales",
        "10001\t1",
    ]
    # Copies whose search paths lead only to each other, as in an installation that lacks the connector.
    library = next((BUILD / "lib").glob("libinlay.so.*"))
    for built in (library, BUILD / "bin" / "sample_frame"):
        copy = Path(shutil.copy(built, "."))
        search_path = os.fsencode(BUILD / "lib")
        copy.write_bytes(copy.read_bytes().replace(search_path, b"$ORIGIN".ljust(len(search_path), b"/")))
    done = subprocess.run(["./sample_frame"], capture_output=True, text=True)
    assert "inlay::Frame needs inlay's duckdb library" in done.stderr
    assert "DUCKDB_ROOT" in done.stderr


def test_the_manuals_examples():
    shutil.copy(product.ROOT / "samples" / "users.csv", ".")
    subprocess.run([BUILD / "bin" / "sample_query_from_c"], check=True)
    assert pq.read_table("names.parquet").to_pylist() == [{"username": "Name2"}]

    picked = pa.table({"id": [1, 2], "score": [0.5, 1.5]})
    result = inlay.query(
        "SELECT username, score FROM users JOIN picked USING (id) WHERE score > $least",
        {"users": "users.csv", "picked": picked},
        {"least": 1.0},
    )
    inlay.write(result, "scores.parquet", compression="zstd")
    assert pq.read_table("scores.parquet").to_pylist() == [{"username": "Name2", "score": 1.5}]


@pytest.mark.parametrize("type_", [pa.string(), pa.string_view(), pa.large_string(), pa.binary()])
def test_strings_of_every_length_equal_the_engines_own(type_):
    sizes = [None if size % 7 == 3 else size % 20 for size in range(5000)]
    texts = pa.array([size if size is None else "abcdefghijklmnopqrst"[:size] for size in sizes], type_)
    sql = "SELECT count(s), count(*) FILTER (s = left('abcdefghijklmnopqrst', n){}) FROM t"
    got = rows(sql.format("::BLOB" * (type_ == pa.binary())), {"t": pa.table({"s": texts, "n": sizes}).slice(1)})
    assert got == [(len(texts) - texts.null_count - 1,) * 2]
