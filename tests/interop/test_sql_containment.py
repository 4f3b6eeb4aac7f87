"""A query stays within its sources, its settings and its memory, and stops when it is told to."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pytest

import inlay
import product
from product import BUILD, cli
from sql_calls import CSource, rows

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture(autouse=True, scope="module")
def with_connector():
    product.require_connector("duckdb")


@pytest.mark.parametrize(
    "call",
    [
        "enable_logging()",
        "enable_logging('QueryLog')",
        "enable_profiling(format = 'json')",
        '"Enable_Profiling" /* a /* ) */ b */ -- c\n\u00a0()',
        "query('FROM sys' || 'tem.enable_' || 'logging()')",
        "json_execute_serialized_sql(json_serialize_sql('FROM sys' || 'tem.enable_' || 'logging()'))",
    ],
)
def test_no_function_changes_the_settings(call):
    for qualifier in ("", "main.", "memory.", "system.", '"System" . main.', "temp.", "temp.main.", "pg_catalog."):
        for sql in ("FROM {}", "CREATE SCHEMA s; CREATE VIEW s.v AS FROM {}; FROM s.v"):
            with pytest.raises(inlay.Error, match=r"settings of the engine are locked|Catalog Error"):
                rows(sql.format(qualifier + call))


def test_columns_may_have_the_names_of_refused_functions():
    table = pa.table({"system": [1], "query": [2], "enable_logging": [3]})
    assert rows("SELECT system, query -- (a)\n, t.enable_logging FROM t WHERE (true)", {"t": table}) == [(1, 2, 3)]


@pytest.mark.parametrize(
    "sql",
    [
        "FROM 'own.csv'",
        "FROM read_text('own.csv')",
        "FROM glob('*')",
        "COPY (SELECT 1) TO 'out.csv'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'out.csv'",
        "ATTACH 'out.db'; SELECT 1",
        "SET enable_external_access = true; SELECT 1",
        "LOAD 'own.csv'",
        "CREATE PERSISTENT SECRET s (TYPE http); SELECT 1",
        "CREATE TABLE t AS FROM enable_profiling(format = 'json', save_location = 'out.json'); SELECT 1",
        "FROM enable_profiling(format = 'json', save_location = 'out.json')",
        "FROM system.main.enable_profiling(format = 'json', save_location = 'out.json')",
        "FROM enable_logging(storage = 'file', storage_path = 'out.csv')",
    ],
)
def test_a_query_reaches_no_other_file(sql, monkeypatch):
    Path("own.csv").write_text("n\n1\n")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    assert cli("query", sql).returncode == 1
    assert [path.name for path in Path().iterdir()] == ["own.csv"]


def test_no_extension_is_installed_or_loaded():
    settings = dict(rows("SELECT name, value FROM duckdb_settings()", threads=3, memory_limit="128MiB"))
    for name in ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"):
        assert settings[name] == "false"
    assert (settings["lock_configuration"], settings["threads"], settings["memory_limit"]) == ("true", "3", "64.0 MiB")


def test_a_large_sort_spills_and_cleans_up(monkeypatch):
    Path("spill").mkdir()
    monkeypatch.setenv("TMPDIR", "spill")
    sql = "SELECT sum(n) AS n FROM (SELECT hash(range) % 2 AS n FROM range(12000000) ORDER BY hash(range) OFFSET 1)"
    done = cli("query", sql, "--memory-limit", "128M", "--threads", "1")
    assert done.returncode == 0, done.stderr
    assert not list(Path("spill").iterdir())
    done = cli("query", "SELECT list(range) FROM range(50000000)", "--memory-limit", "32MiB")
    assert "--memory-limit" in done.stderr


def test_decrypted_rows_are_never_spilled():
    product.require_connector("crypto")
    Path("keys.json").write_text(json.dumps({"k": "ab" * 16}))
    table = pa.table({"n": range(100)})
    inlay.write(table, "secret.parquet", key_file="keys.json", footer_key="k")
    secret = inlay.scan("secret.parquet", key_file="keys.json")
    folder = "SELECT current_setting('temp_directory') FROM t LIMIT 1"
    assert rows(folder, {"t": table}) != [("",)]
    for source in (
        secret,
        inlay.scan("secret.parquet", key_file="keys.json", offset=1),
        inlay.query("FROM s", {"s": secret}),
    ):
        assert rows(folder, {"t": source}) == [("",)]
    sort = "SELECT sum(n) FROM (SELECT n FROM t, range(100000) ORDER BY hash(n, range) OFFSET 1)"
    with pytest.raises(inlay.Error, match="spills no rows"):
        rows(sort, {"t": secret}, memory_limit="64MiB", threads=1)
    given = (CSource * 1)((b"t", b"secret.parquet", b'{"key_file": "keys.json"}'))
    out = product.ArrowArrayStream()
    assert product.library().inlay_query(folder.encode(), given, ctypes.c_size_t(1), None, None, out) == 0
    assert pa.RecordBatchReader._import_from_c(ctypes.addressof(out)).read_all()[0].to_pylist() == [""]


@pytest.mark.parametrize("in_python", [False, True])
def test_ctrl_c_stops_the_engine(in_python):
    sql = "SELECT max(hash(range)) FROM range(1000000000000000)"
    command = (
        [sys.executable, "-c", f"import inlay; inlay.query('{sql}')"]
        if in_python
        else [product.program(), "query", sql]
    )
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(Path.cwd()), "PYTHONPATH": str(BUILD / "python")},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not any(Path().iterdir()):  # The spill folder shows that it has started.
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()
    assert not any(Path().iterdir())
