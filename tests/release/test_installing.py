"""Each way of getting inlay, used from outside the checkout to run the README's first example and each connector."""

import contextlib
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pytest

import servers
from product import BUILD, ROOT, program

FIRST_ROWS = "id\tname\n1\tName1\n2\tName2\n"
CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)
{get_inlay}
add_executable(first first.cpp)
target_link_libraries(first PRIVATE inlay::inlay)
"""
READ_IN_PYTHON = """
import inlay, json, sys
source, options = sys.argv[1], json.loads(sys.argv[2])
sql = options.pop("sql", None)
rows = inlay.query(sql, {"users": source}).to_table() if sql else inlay.read(source, **options)
print(rows.to_tsv(), end="")
"""


@dataclass
class Use:
    """A way to read two users that needs one connector."""

    package: str
    source: str
    options: dict[str, str] = field(default_factory=dict)
    refusal: str = ""
    """For a server that is not there: what only the loaded connector can say."""


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name in ("first.cpp", "users.csv", "users.schema"):
        shutil.copy(ROOT / "samples" / name, name)


@pytest.fixture
def uses(monkeypatch):
    Path("keys.json").write_text(json.dumps({"footer": "01" * 32}))
    run(program(), "convert", "users.csv", "-o", "locked.parquet", "--key-file", "keys.json", "--footer-key", "footer")
    Path("users.orc").write_text("ORC")
    if "orc" in connectors_in(BUILD / "lib"):
        run(program(), "convert", "users.csv", "-o", "users.orc", "--force")
    with contextlib.closing(sqlite3.connect("users.db")) as database:
        database.executescript("CREATE TABLE users (username); INSERT INTO users VALUES ('Name1'), ('Name2')")

    content = servers.parquet_bytes(pa.table({"username": ["Name1", "Name2"]}))
    with servers.Server(servers.file_server(content)) as web, socket.socket() as closed:
        for name, value in servers.isolated_environment(web.url).items():
            monkeypatch.setenv(name, value)
        closed.bind((servers.HOST, 0))  # It never listens, so connections are refused.
        nobody, table = f"{servers.HOST}:{closed.getsockname()[1]}", {"table": "users"}
        yield {
            "remote": Use("libcurl4-openssl-dev", f"{web.url}/users.parquet"),
            "crypto": Use("libssl-dev", "locked.parquet", {"key_file": "keys.json"}),
            "duckdb": Use("DuckDB 1.5", "users.csv", {"sql": "FROM users"}),
            "orc": Use("Apache ORC 2.3", "users.orc"),
            "sqlite": Use("libsqlite3-dev", "users.db", table),
            "postgresql": Use("libpq-dev", f"postgresql://{nobody}/shop", table, "connect"),
            "mysql": Use("libmariadb-dev", f"mysql://{nobody}/shop", table, "connect"),
            "clickhouse": Use("libcurl4-openssl-dev", f"clickhouse://{nobody}/shop", table, "connect"),
            "hive": Use("libssl-dev", f"hive://{nobody}/shop", table, "connect"),
            "odbc": Use("unixodbc-dev", "odbc:DSN=inlay_absent", table, "Data source name not found"),
            "flight": Use("libgrpc-dev", f"grpc://{nobody}/users", refusal="connect"),
        }


def attempt(*command, **environment):
    return subprocess.run(list(map(str, command)), env=os.environ | environment, capture_output=True, text=True)


def run(*command, **environment):
    done = attempt(*command, **environment)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def install_and_move(build, folder):
    run("cmake", "--install", build, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")


def run_consumer(folder, get_inlay, *options):
    (folder / "CMakeLists.txt").write_text(CONSUMER.format(get_inlay=get_inlay))
    run("cmake", "-S", folder, "-B", "out", "-G", "Ninja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
    run("cmake", "--build", "out", "--parallel", os.cpu_count())
    return run("out/first")


def run_with_pkg_config(prefix, *options):
    search = str(next(prefix.rglob("pkgconfig")))
    flags = run("pkg-config", "--cflags", "--libs", *options, "inlay", PKG_CONFIG_PATH=search).split()
    run("c++", "-std=c++20", "first.cpp", "-o", "first", *flags)
    return run("./first", LD_LIBRARY_PATH=f"{search}/..")


def run_program(path):
    run(path, "convert", "users.csv", "--schema", "users.schema", "-o", "copy.parquet")
    return run(path, "cat", "copy.parquet", "--format", "csv")


def connectors_in(folder):
    return {path.name.split(".")[0].removeprefix("libinlay_"): path for path in folder.rglob("libinlay_*.so.*")}


def reading_with_program(path):
    def read(use):
        if "sql" in use.options:
            return attempt(path, "query", use.options["sql"], use.source)
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in use.options.items())
        return attempt(path, "cat", use.source, *flags)

    return read


def check_connectors(folder, read, uses):
    """`folder` has each connector of the build, and they work. Without them, each use says what to install."""
    installed = connectors_in(folder)
    assert installed.keys() == connectors_in(BUILD / "lib").keys()
    for name in installed:
        done = read(uses[name])
        if uses[name].refusal:
            assert uses[name].refusal in done.stderr and "cannot be loaded" not in done.stderr, done.stderr
        else:
            assert done.returncode == 0 and "Name2" in done.stdout, done.stderr

    for library in installed.values():
        library.unlink()
    for name, use in uses.items():
        done = read(use)
        assert done.returncode == 1 and f"needs inlay's {name} library" in done.stderr, done.stderr
        assert f"install {use.package}" in done.stderr
    assert "Name2" in read(Use("", "users.csv")).stdout


def test_shared_installation(tmp_path, uses):
    prefix = install_and_move(BUILD, tmp_path)
    assert run_consumer(tmp_path, "find_package(inlay 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}") == FIRST_ROWS
    assert run_with_pkg_config(prefix) == FIRST_ROWS
    assert run_program(prefix / "bin" / "inlay") == (tmp_path / "users.csv").read_text()
    check_connectors(prefix, reading_with_program(prefix / "bin" / "inlay"), uses)


def test_debian_package(tmp_path, uses):
    run("cpack", "-G", "DEB", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("inlay_*.deb")
    dependencies = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in dependencies for name in ("libhwy", "libsnappy", "libzstd", "libcurl"))
    run("dpkg-deb", "--extract", package, "root")
    assert list((tmp_path / "root/usr/share/man/man1").glob("inlay.1*"))
    assert (tmp_path / "root/usr/share/bash-completion/completions/inlay").exists()
    assert run_program("root/usr/bin/inlay") == (tmp_path / "users.csv").read_text()
    check_connectors(tmp_path / "root", reading_with_program("root/usr/bin/inlay"), uses)


@pytest.mark.slow
def test_fetched_and_static(tmp_path):
    fetch = f"""
        include(FetchContent)
        FetchContent_Declare(inlay GIT_REPOSITORY file://{ROOT} GIT_TAG {run("git", "-C", ROOT, "rev-parse", "HEAD")})
        FetchContent_MakeAvailable(inlay)"""
    assert run_consumer(tmp_path, fetch) == FIRST_ROWS
    commands = (tmp_path / "out" / "compile_commands.json").read_text().splitlines()
    (own,) = [line for line in commands if '"command"' in line and "first.dir" in line]
    assert not any(flag in own for flag in (" -W", " -O", " -D", " -fvisibility"))
    assert not list((tmp_path / "out").rglob("bin/*"))

    prefix = install_and_move("out", tmp_path)
    shutil.rmtree("out")
    assert list(prefix.rglob("libinlay.a"))
    assert run_consumer(tmp_path, "find_package(inlay 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}") == FIRST_ROWS
    assert run_with_pkg_config(prefix, "--static") == FIRST_ROWS


@pytest.mark.slow
def test_wheel(tmp_path, uses):
    pip = (sys.executable, "-m", "pip")
    roots = re.findall(r"^(DUCKDB_ROOT|ORC_ROOT):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    settings = [f"-Ccmake.define.{name}={folder}" for name, folder in roots]
    run(*pip, "wheel", "--no-index", "--no-build-isolation", *settings, f"git+file://{ROOT}")
    run(sys.executable, "-m", "venv", "--without-pip", "environment")
    run(*pip, "--python", "environment/bin/python", "install", "--no-index", *tmp_path.glob("inlay-*.whl"))
    code = "import inlay; inlay.convert('users.csv', 'a.parquet'); print(len(inlay.read('a.parquet')))"
    assert run("environment/bin/python", "-c", code) == "2\n"

    def read(use):
        return attempt("environment/bin/python", "-c", READ_IN_PYTHON, use.source, json.dumps(use.options))

    check_connectors(tmp_path / "environment", read, uses)
