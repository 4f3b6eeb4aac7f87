"""What is sent to a database, how its rows stream, and what happens when it fails."""

import contextlib
import functools
import json
import os
import random
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import inlay
import product
from databases import USER, Relay, odbc_location, wait_until, without_binary_copy
from folder_checks import refuse, store, succeed
from servers import HOST

pytestmark = pytest.mark.usefixtures("in_empty_folder", "with_connectors")

SERVERS = ["postgresql", "mariadb", "mysql", "clickhouse"]
ODD_NAME = "a'b\"c`d\\; --?"


@dataclass
class Dialect:
    columns: str
    """Of the table `mixed`. Its text compares without regard to letter case or trailing spaces where it can."""
    odd_name: str
    counter: str
    """A query whose column `n` counts from 1 to `{0}`."""
    table_suffix: str = ""
    endless: str = ""
    running: str = ""
    """Counts the statements that run `endless`."""


def in_quotes(name, mark):
    return mark + name.replace(mark, mark * 2) + mark


DIGITS = "(" + " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10)) + ")"
MYSQL = Dialect(
    "id int, n int, u bigint unsigned, price decimal(6, 2), x double, s text COLLATE utf8mb4_general_ci, day date",
    in_quotes(ODD_NAME, "`"),
    f"SELECT n FROM (SELECT 1 + {' + '.join(f'{10**i} * t{i}.d' for i in range(6))} AS n "
    f"FROM {', '.join(f'{DIGITS} t{i}' for i in range(6))}) q WHERE n <= {{0}}",
    endless="SELECT benchmark(1000000000000, md5('endless')) AS n",
    running="SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'SELECT benchmark%' AND state != ''",
)
DIALECTS = {
    "postgresql": Dialect(
        "id int, n int, u numeric(20), price numeric(6, 2), x float8, s text COLLATE loose, day date",
        in_quotes(ODD_NAME, '"'),
        "SELECT generate_series(1, {0}) AS n",
        endless="SELECT 1 AS n FROM pg_sleep(600)",
        running="SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    ),
    "mariadb": MYSQL,
    "mysql": MYSQL,
    "clickhouse": Dialect(
        "id Int32, n Nullable(Int32), u UInt64, price Decimal(6, 2), x Nullable(Float64), s Nullable(String), day Date",
        "`a'b\"c\\`d\\\\; --?`",
        "SELECT number + 1 AS n FROM system.numbers LIMIT {0}",
        "ENGINE = Memory",
        "SELECT max(number) AS n FROM system.numbers",
        "SELECT count() FROM system.processes WHERE query LIKE 'SELECT `n` FROM (SELECT max(%'",
    ),
    "sqlite": Dialect(
        "id int, n int, u int, price decimal(6, 2), x real, s text COLLATE NOCASE, day date",
        in_quotes(ODD_NAME, '"'),
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {0}) SELECT n FROM r",
    ),
}


@dataclass
class Source:
    name: str
    location: str
    run: object
    dialect: Dialect


@pytest.fixture(scope="module")
def open_source(start_database, tmp_path_factory):
    """Gives the database of that name, with the table `mixed`."""

    def run_in_sqlite(path, script):
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)

    @functools.cache
    def open_(name):
        if name == "sqlite":
            path = tmp_path_factory.mktemp("sqlite") / "app.db"
            source = Source(name, str(path), functools.partial(run_in_sqlite, path), DIALECTS[name])
        else:
            source = Source(name, start_database(name).uri(), start_database(name), DIALECTS[name])
        if name == "postgresql":
            source.run("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
        source.run(f"CREATE TABLE mixed ({source.dialect.columns}) {source.dialect.table_suffix}")
        source.run(f"INSERT INTO mixed VALUES {', '.join(mixed_rows(name))}")
        return source

    return open_


TEXTS = ["'a'", "'A'", "'a '", "'á'", "'B'", "''", "'0'", "'%'"]
DAYS = ["'1971-01-01'", "'2031-02-03'", "'2031-02-04'"]


def mixed_rows(name):
    rng = random.Random(1)
    nan = {"postgresql": "'NaN'", "clickhouse": "nan"}.get(name, "NULL")
    large = 2**63 - 1 if name == "sqlite" else 2**64 - 1
    choices = [[-1, 0, 1, 2**31 - 1, "NULL"], [0, 1, large - 1, large], [-1.5, 0, 0.1, 0.11], [0.1, -1, nan, "NULL"]]
    for number in range(300):
        cells = [number, *(rng.choice(values) for values in [*choices, [*TEXTS, "NULL"], DAYS])]
        yield f"({', '.join(map(str, cells))})"


def random_filter(rng, depth=2):
    if depth and rng.random() < 0.6:
        shape = rng.choice(["({} AND {})", "({} OR {})", "NOT ({})"])
        return shape.format(random_filter(rng, depth - 1), random_filter(rng, depth - 1))
    literals = {
        "n": [0, 1, 0.5, 2**31, -(10**30), "NULL"],
        "u": [-1, 1, 2**63 - 1, 2**64 - 1, 2**64 - 2],
        "price": [0.1, 0.105, 0, "1e-1", 10**9],
        "x": [0.1, 0, -1],
        "s": TEXTS,
        "day": [*DAYS, "'0001-01-01'", "'2200-01-01'"],
    }
    column = rng.choice(list(literals))
    shapes = [f"{sign} {{}}" for sign in ("=", "!=", "<", "<=", ">", ">=")]
    shape = rng.choice([*shapes, "IN ({}, {})", "NOT IN ({}, {})", "BETWEEN {} AND {}", "IS NULL", "IS NOT NULL"])
    return f"{column} {shape.format(*rng.choices(literals[column], k=2))}"


@pytest.mark.parametrize("name", [*SERVERS, "sqlite", "odbc"])
def test_a_filter_keeps_the_rows_that_it_does_in_a_file(open_source, name):
    source = open_source("mariadb" if name == "odbc" else name)
    location = odbc_location("MariaDB Unicode", source.run) if name == "odbc" else source.location
    inlay.convert(location, "all.parquet", table="mixed")
    rng, dataset = random.Random(name), functools.partial(product.read, location, table="mixed", columns=["id"])
    for _ in range(80):
        condition = random_filter(rng)
        expected = product.read("all.parquet", filter=condition, prune=False)["id"].to_pylist()
        assert dataset(filter=condition)["id"].to_pylist() == expected, condition
        if rng.random() < 0.3:
            assert dataset(filter=condition, limit=3)["id"].to_pylist() == expected[:3], condition


@pytest.mark.parametrize("name", SERVERS)
def test_the_server_gets_the_columns_the_conditions_and_the_limit(open_source, name):
    server = open_source(name).run

    def last_statement(**options):
        with Relay(server.port) as relay:
            product.read(server.uri(relay.port), table="mixed", columns=["u"], limit=5, **options)
        return re.sub(r"[`\"'()]", "", re.findall(rb"SELECT [ -~]*mixed[ -~]*", relay.sent)[-1].decode())

    assert re.match(r"SELECT (id, )?u FROM mixed WHERE id > 7 LIMIT 5", last_statement(filter="id > 7"))
    assert re.match(r"SELECT u, x FROM mixed(?! WHERE| LIMIT)", last_statement(filter="x > 0"))


@pytest.mark.parametrize("name", [*SERVERS, "sqlite"])
def test_names_and_literals_stay_text(open_source, name):
    source = open_source(name)
    odd, text = source.dialect.odd_name, "String" if name == "clickhouse" else "text"
    source.run(f"CREATE TABLE {odd} ({odd} {text}) {source.dialect.table_suffix}")
    source.run(f"INSERT INTO {odd} VALUES ('x'), ('y')")
    read = functools.partial(product.read, source.location, table=ODD_NAME)
    assert read(filter=f"{in_quotes(ODD_NAME, chr(34))} = 'x'").to_pydict() == {ODD_NAME: ["x"]}
    for literal in ("x' OR '1' = '1", "x\\' OR 1 = 1 -- ", "x'); DROP TABLE mixed; --"):
        assert len(read(filter=f"{in_quotes(ODD_NAME, chr(34))} = {in_quotes(literal, chr(39))}")) == 0
    refuse("mixed", "cat", source.location, "--table", "mixed; DROP TABLE mixed")
    refuse("", "cat", source.location, "--query", "DELETE FROM mixed")
    assert len(product.read(source.location, table="mixed")) == 300


def test_a_table_joins_files_in_one_dataset(open_source):
    source = open_source("postgresql")
    store("older.parquet", n=pa.array([0], pa.int64()), note=["archived"])
    rows = inlay.read(["older.parquet", source.location], query=source.dialect.counter.format(2))
    assert pa.table(rows).to_pydict() == {"n": [0, 1, 2], "note": ["archived", None, None]}


@pytest.fixture(scope="module")
def accounts(start_database):
    """About 30 MB, whose balances add up to zero."""
    server = start_database("postgresql")
    server(
        "CREATE TABLE accounts (id int PRIMARY KEY, balance int, note text);"
        "INSERT INTO accounts SELECT n, 0, repeat('x', 100) FROM generate_series(1, 200000) AS n"
    )
    return server


def test_several_connections_see_one_snapshot(accounts):
    scan = inlay.scan(accounts.uri(), table="accounts", connections=3, read_ahead_bytes="1MiB", batch_rows=1000)
    batches = pa.RecordBatchReader.from_stream(scan)
    first = batches.read_next_batch()
    assert accounts.rows("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'inlay'") == [["3"]]
    accounts("UPDATE accounts SET balance = CASE id WHEN 1 THEN -5 ELSE 5 END WHERE id IN (1, 199999)")
    rows = pa.Table.from_batches([first, *batches])
    assert rows["id"].to_pylist() == list(range(1, 200_001))
    assert rows["balance"].unique().to_pylist() == [0]


def test_splits_cover_a_table_once_and_hold_no_password(accounts, monkeypatch):
    splits = inlay.scan(accounts.uri(), table="accounts", columns=["id"], filter="id != 5").splits(8 << 20)
    assert len(splits) > 2 and accounts.password not in repr(splits)
    monkeypatch.setenv("PGPASSWORD", accounts.password)
    ids = pa.concat_tables(pa.table(inlay.Split(split)) for split in splits)["id"]
    assert sorted(ids.to_pylist()) == [number for number in range(1, 200_001) if number != 5]


@pytest.mark.parametrize("name", [*SERVERS, "cursor", "odbc"])
def test_a_dropped_connection_publishes_nothing(open_source, name):
    source = open_source({"cursor": "postgresql", "odbc": "postgresql"}.get(name, name))
    with Relay(source.run.port, without_binary_copy if name == "cursor" else bytes, drop_after=1 << 20) as relay:
        location = source.run.uri(relay.port)
        if name == "odbc":
            location = odbc_location("PostgreSQL Unicode", source.run, relay.port)
        for output in (["out.parquet"], ["out", "--max-file-size", "10k"]):
            refuse(HOST, "convert", location, "--query", source.dialect.counter.format(900_000), "-o", *output)
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("name", "failing", "cause"),
    [
        ("postgresql", "1 / (500000 - n)", "division by zero"),
        ("mariadb", "n + 9223372036854275807", "out of range"),
        ("mysql", "n + 9223372036854275807", "out of range"),
        ("clickhouse", "intDiv(1, 500000 - n) + n", "Division by zero"),
        ("sqlite", "abs(-9223372036854275808 - n)", "integer overflow"),
    ],
)
def test_an_error_in_mid_stream_publishes_nothing(open_source, name, failing, cause):
    source = open_source(name)
    query = f"SELECT {failing} AS v FROM ({source.dialect.counter.format(900_000)}) AS counter"
    refuse(cause, "convert", source.location, "--query", query, "-o", "out.parquet")
    assert os.listdir() == []


def with_default_signal():
    """A background job starts with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("name", SERVERS)
@pytest.mark.parametrize("caller", ["program", "python"])
def test_ctrl_c_cancels_the_query_on_the_server(open_source, name, caller):
    source = open_source(name)

    def is_running():
        return source.run.rows(source.dialect.running) != [["0"]]

    command = [product.program(), "convert", source.location, "--query", source.dialect.endless, "-o", "out.parquet"]
    if caller == "python":
        script = f"import inlay; inlay.convert({source.location!r}, 'out.parquet', query={source.dialect.endless!r})"
        command = [sys.executable, "-c", script]
    environment = os.environ | {"PYTHONPATH": str(product.BUILD / "python")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, preexec_fn=with_default_signal) as process:
        try:
            wait_until(is_running)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) != 0
        finally:
            process.kill()
    wait_until(lambda: not is_running(), 20)
    assert os.listdir() == []


@pytest.mark.parametrize("scheme", ["postgresql", "mysql", "hive"])
def test_ctrl_c_ends_a_login_that_gets_no_answer(scheme):
    with socket.create_server((HOST, 0)) as silent:
        command = [product.program(), "cat", f"{scheme}://{HOST}:{silent.getsockname()[1]}/shop", "--table", "t"]
        with subprocess.Popen(command, preexec_fn=with_default_signal) as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert process.wait(15) != 0


@pytest.mark.parametrize("location", ["jdbc:postgresql://db/app?password=s3cret", "DSN=shop;PWD=s3cret"])
def test_another_programs_location_is_not_repeated(location):
    message = product.cli("cat", location, "--table", "t").stderr
    assert "odbc:" in message and "s3cret" not in message


PASSWORD_FILES = {
    "postgresql": (".pgpass", f"{HOST}:*:*:{USER}:{{}}\n"),
    "mariadb": (".my.cnf", "[client]\npassword={}\n"),
}
PASSWORD_VARIABLES = {"postgresql": "PGPASSWORD", "mariadb": "MYSQL_PWD", "clickhouse": "CLICKHOUSE_PASSWORD"}


@pytest.mark.parametrize("name", PASSWORD_VARIABLES)
def test_a_password_comes_from_the_clients_variable_or_file(open_source, name, monkeypatch):
    server = open_source(name).run
    count = functools.partial(product.cli, "cat", server.uri(has_password=False), "--table", "mixed", "--count")
    monkeypatch.setenv("HOME", os.getcwd())
    assert count().returncode == 1
    with monkeypatch.context() as patch:
        patch.setenv(PASSWORD_VARIABLES[name], server.password)
        assert count().stdout == "300\n"
    if name in PASSWORD_FILES:
        path, content = PASSWORD_FILES[name]
        Path(path).touch(0o600)
        Path(path).write_text(content.format(server.password))
        assert count().stdout == "300\n"


@pytest.mark.parametrize("name", [*SERVERS, "odbc"])
def test_a_password_stands_in_no_message_and_no_file(open_source, name):
    source = open_source("postgresql" if name == "odbc" else name)
    secret = source.run.password
    location = odbc_location("PostgreSQL Unicode", source.run) if name == "odbc" else source.location
    spoiled = [location.replace(secret, secret + sign + secret) for sign in ("x", "@", "/", "?", "#", "%", ":", " ")]
    commands = [["cat", other, "--table", "mixed"] for other in spoiled]
    commands += [[command, location] for command in ("cat", "inspect", "verify", "compact", "recover")]
    commands += [["convert", "a.csv", "-o", location], ["cat", location, "--table", "none"]]
    commands += [["convert", location, "--table", "mixed", "--type", "s=int32", "--bad-rows", "bad.csv", "-o", "out"]]
    commands += [["cat", location, "--table", "mixed", "--explain"], ["schema", location, "--table", "mixed"]]
    Path("a.csv").write_text("a\n1\n")
    for command in commands:
        done = product.cli(*command)
        assert secret not in done.stdout + done.stderr, command
    assert sorted(os.listdir()) == ["a.csv", "bad.csv", "out"]
    assert all(secret.encode() not in Path(path).read_bytes() for path in os.listdir())
    assert secret not in repr(scan := inlay.scan(location, table="mixed")) + repr(scan.splits())


@pytest.mark.parametrize("name", [*SERVERS, "sqlite", "cursor", "odbc"])
def test_memory_stays_bounded(open_source, name):
    source = open_source("postgresql" if name in ("cursor", "odbc") else name)
    query = f"SELECT n, '{'x' * 500}' AS filler FROM ({source.dialect.counter.format(900_000)}) AS counter"
    with contextlib.ExitStack() as stack:
        location = source.location
        if name == "cursor":
            location = source.run.uri(stack.enter_context(Relay(source.run.port, without_binary_copy)).port)
        if name == "odbc":
            location = odbc_location("PostgreSQL Unicode", source.run)
        assert converts_within_memory(location, "--query", query)
    assert pq.read_metadata("out.parquet").num_rows == 900_000


def converts_within_memory(*source):
    command = ["time", "-f", "%M", product.program(), "convert", *source, "-o", "out.parquet"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) < 256 * 1024


def test_a_clickhouse_block_of_long_rows_is_not_held_in_memory(open_source):
    source = open_source("clickhouse")
    text = f"concat(toString(n), '{'x' * 5000}')"
    numbers = source.dialect.counter.format(70_000)
    query = f"SELECT n, {text} AS s, [toString(n), ''] AS a, nullIf(n, 7) AS m FROM ({numbers})"
    assert converts_within_memory(source.location, "--query", query)
    rows = (row for batch in pq.ParquetFile("out.parquet").iter_batches(1000) for row in batch.to_pylist())
    for n, row in zip(range(1, 70_001), rows, strict=True):
        assert row == {"n": n, "s": f"{n}{'x' * 5000}", "a": [str(n), ""], "m": None if n == 7 else n}


def test_mariadbs_odbc_driver_reads_a_table_in_pages(open_source):
    server = open_source("mariadb").run
    server(
        "CREATE TABLE paged (k varchar(9), n int, s mediumtext, PRIMARY KEY (k, n));"
        "INSERT INTO paged SELECT concat(if(seq % 2, 'a', 'A'), seq DIV 3), seq, repeat('x', 20000) FROM seq_1_to_13000"
    )
    location = odbc_location("MariaDB Unicode", server)
    assert converts_within_memory(location, "--table", "paged")
    assert sorted(pq.read_table("out.parquet", columns=["n"])["n"].to_pylist()) == list(range(1, 13_001))
    for last in (3, 13_000):
        assert len(product.read(location, table="paged", columns=["k"], filter=f"n > {last - 3} AND n <= {last}")) == 3


@pytest.mark.parametrize("name", [*SERVERS, "sqlite"])
def test_comments_may_follow_a_querys_semicolon(open_source, name):
    read = functools.partial(product.read, open_source(name).location)
    for ending in ("; -- it's the end", " /* ; */ ;\n/* a; */ ; -- b\n", " -- no;"):
        assert read(query="SELECT '; -- x' AS s" + ending).to_pydict() == {"s": ["; -- x"]}
    odd = {"postgresql": ["$q$'; -- x$q$", r"E'\'; -- x'"], "sqlite": ["'''; -- x'"]}.get(name, [r"'\'; -- x'"])
    for literal in odd:
        for ending in ("", "; -- '"):
            assert read(query=f"SELECT {literal} AS s{ending}").to_pydict() == {"s": ["'; -- x"]}


def test_a_folder_of_sqlite_files_is_one_dataset():
    for shard, value in enumerate([1, 2.5]):
        Path(f"f/shard={shard}").mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(f"f/shard={shard}/app.db")) as connection:
            connection.executescript(f"CREATE TABLE t AS SELECT {value} AS v")
    for source in ("f", "f/*/*.db"):
        assert product.read(source, table="t").to_pydict() == {"v": [1, 2.5], "shard": [0, 1]}


def test_an_sqlite_file_is_known_by_its_bytes_and_never_changed(open_source):
    content = Path(open_source("sqlite").location).read_bytes()
    Path("file:export?.csv").write_bytes(content)
    succeed("convert", "./file:export?.csv", "--table", "mixed", "--partition-by", "month(day)", "-o", "out")
    shown = json.loads(product.cli("inspect", "out", "--json").stdout)
    assert [each["path"] for each in shown["partitions"]] == ["day_month=1971-01", "day_month=2031-02"]
    Path("app").write_bytes(content)
    refuse("--table", "cat", "app")
    assert Path("file:export?.csv").read_bytes() == content
