"""Each way of getting inlay, used from outside the checkout to run the README's first example."""

import os
import shutil
import subprocess
import sys

import pytest

from product import BUILD, ROOT

FIRST_ROWS = "id\tname\n1\tName1\n2\tName2\n"
CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)
{get_inlay}
add_executable(first first.cpp)
target_link_libraries(first PRIVATE inlay::inlay)
"""


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name in ("first.cpp", "users.csv", "users.schema"):
        shutil.copy(ROOT / "samples" / name, name)


def run(*command, **environment):
    done = subprocess.run(list(map(str, command)), env=os.environ | environment, capture_output=True, text=True)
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


def run_program(program):
    run(program, "convert", "users.csv", "--schema", "users.schema", "-o", "copy.parquet")
    return run(program, "cat", "copy.parquet", "--format", "csv")


def test_shared_installation(tmp_path):
    prefix = install_and_move(BUILD, tmp_path)
    assert run_consumer(tmp_path, "find_package(inlay 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}") == FIRST_ROWS
    assert run_with_pkg_config(prefix) == FIRST_ROWS
    assert run_program(prefix / "bin" / "inlay") == (tmp_path / "users.csv").read_text()


def test_debian_package(tmp_path):
    run("cpack", "-G", "DEB", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("inlay_*.deb")
    dependencies = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in dependencies for name in ("libhwy", "libsnappy", "libzstd", "libcurl"))
    run("dpkg-deb", "--extract", package, "root")
    assert list((tmp_path / "root/usr/share/man/man1").glob("inlay.1*"))
    assert (tmp_path / "root/usr/share/bash-completion/completions/inlay").exists()
    assert run_program("root/usr/bin/inlay") == (tmp_path / "users.csv").read_text()


@pytest.mark.slow
def test_fetched_and_static(tmp_path):
    fetch = f"""
        include(FetchContent)
        FetchContent_Declare(inlay GIT_REPOSITORY file://{ROOT} GIT_TAG {run("git", "-C", ROOT, "rev-parse", "HEAD")})
        FetchContent_MakeAvailable(inlay)"""
    assert run_consumer(tmp_path, fetch, "-DCMAKE_UNITY_BUILD=ON") == FIRST_ROWS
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
def test_wheel(tmp_path):
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-index", "--no-build-isolation", f"git+file://{ROOT}")
    run(sys.executable, "-m", "venv", "--without-pip", "environment")
    run(*pip, "--python", "environment/bin/python", "install", "--no-index", *tmp_path.glob("inlay-*.whl"))
    code = "import inlay; inlay.convert('users.csv', 'a.parquet'); print(len(inlay.read('a.parquet')))"
    assert run("environment/bin/python", "-c", code) == "2\n"
