"""The program's commands and manners. Nothing here needs another reader."""

import contextlib
import csv
import fcntl
import gzip
import json
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest

from running import ROOT, cli, program

USERS = "id,username,active\n1,Name1,true\n2,Name2,false\n"
COMMANDS = [
    "convert",
    "cat",
    "schema",
    "inspect",
    "verify",
    "merge",
    "recover",
    "query",
    "serve",
    "completion",
    "manual",
]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("users.csv", "users.schema"):
        shutil.copy(ROOT / "samples" / name, name)


def output(*arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(status, *arguments):
    before = files()
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert files() == before
    return done.stderr


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def shell(line):
    environment = os.environ | {"PATH": f"{program().parent}:{os.environ['PATH']}"}
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], env=environment, capture_output=True, text=True)


def start_on_terminal(*arguments, width=60, **options):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    process = subprocess.Popen([program(), *arguments], stdout=theirs, stderr=theirs, **options)
    os.close(theirs)
    return process, ours


def screen_of(process, terminal):
    shown = b""
    with contextlib.suppress(OSError), open(terminal, "rb", buffering=0) as screen:
        while more := screen.read(65536):
            shown += more
    process.wait()
    return shown.decode().replace("\r\n", "\n")


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def writer_on_open_pipe():
    """A conversion that has staged some rows and waits for more."""
    command = [program(), "convert", "-", "--schema", "users.schema", "--row-group-rows", "2", "-o", "out.parquet"]
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write((USERS + "3,Name3,true\n").encode())
    process.stdin.flush()
    wait_for(lambda: any(b"Name2" in content for name, content in files().items() if name.startswith(".")))
    return process


@pytest.mark.parametrize("name", ["u.parquet", "u.arrow", "u.csv", "u.tsv", "u.jsonl.gz", "u.json.zst"])
def test_every_format_gives_the_rows_back(name):
    done = cli("convert", "users.csv", "--schema", "users.schema", "-o", name)
    assert re.fullmatch(rf"{name}: 2 rows, 46 B in, [\d.]+ k?B out, \d+\.\d\d s\n", done.stderr)
    assert output("cat", name, "--format", "csv") == USERS
    assert shell(f"inlay cat - --format csv < {name}").stdout == USERS
    assert shell(f"cat {name} | inlay convert - -o - -q | inlay cat - --format csv").stdout == USERS


def test_cat_selects_and_explains():
    output("convert", "users.csv", "-o", "u.parquet", "--row-group-rows", 1)
    assert output("cat", "u.parquet").splitlines() == [
        "id  username  active",
        "--  --------  ------",
        " 1  Name1     true",
        " 2  Name2     false",
    ]
    done = cli("cat", "u.parquet", "--columns", "username, id", "--filter", "id > 1", "--format=JSONL", "--explain")
    assert done.stdout == '{"username":"Name2","id":2}\n'
    assert "row groups: 1 read, 1 skipped" in done.stderr
    assert output("cat", "u.parquet", "users.csv", "--count") == "4\n"
    assert output("cat", "u.parquet", "-n", 1, "--no-names", "--format", "tsv") == "1\tName1\ttrue\n"


def test_odd_names_can_be_given():
    Path("-x [1].csv").write_text('"a,b","c""d",e\n1,2,3\n')
    assert (
        output("cat", "--columns", '"c""d","a,b"', "--format", "jsonl", "--", "-x [1].csv") == '{"c\\"d":2,"a,b":1}\n'
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "Usage"),
        ("convrt", 'no command "convrt"'),
        ("convert users.csv", "--output is required"),
        ("convert -o x.parquet", "INPUT is missing"),
        ("convert users.csv -o x.parquet --forse", "no option --forse"),
        ("convert users.csv -o x.parquet -o y.parquet", "1 required but received 2"),
        ("convert users.csv -o x.parquet --compression zip", "snappy, gzip, zstd"),
        ("convert users.csv -o x.parquet --row-group-rows 0", "a whole number from 1"),
        ("convert users.csv -o x --max-file-size 5x", "a size"),
        ("convert users.csv -o x.parquet --force --append", "--force excludes --append"),
        ("convert users.csv -o x.csv --bad-rows ./x.csv", "the same file"),
        ("convert users.csv -o --force", "--output: FILE is missing"),
        ("cat users.csv --header --no-header", "--header excludes --no-header"),
        ("cat users.csv --count --explain", "--count excludes --explain"),
        ("cat users.csv --limit -1", "a whole number"),
        ("cat users.csv --limit", "--limit"),
        ("cat users.csv --columns a,,b", "names"),
        ("inspect a b", "one argument too many"),
    ],
)
def test_bad_usage_has_status_2(line, words):
    assert words in refusal(2, *line.split())


def test_bad_data_has_status_1_and_a_place():
    Path("bad.csv").write_text(USERS + "x7,Name3,true\n")
    assert refusal(1, "convert", "bad.csv", "--schema", "users.schema", "-o", "u.parquet") == (
        'bad.csv:4: column id: "x7" is not an int64\n'
    )
    Path("empty.jsonl").touch()
    for line in ("convert empty.jsonl -o u.parquet", "schema empty.jsonl"):
        assert refusal(1, *line.split()).startswith("empty.jsonl: the input has no columns")
    assert refusal(1, "cat", "missing.csv").startswith("missing.csv: ")
    assert "username" in refusal(1, "cat", "users.csv", "--columns", "usrname")


def test_bad_rows_are_set_aside_with_their_reasons():
    Path("bad.csv").write_bytes(USERS.encode() + b'x7,"a\nb",true\n4,d,\xff\n5,e,false\n')
    done = cli("convert", "bad.csv", "--schema", "users.schema", "-o", "u.parquet", "--bad-rows", "rejects.csv")
    assert "rejects.csv: 2 bad rows set aside" in done.stderr
    assert output("cat", "u.parquet", "--format", "csv") == USERS + "5,e,false\n"
    with open("rejects.csv", newline="") as rejects:
        first, second = csv.DictReader(rejects)
    assert list(first.values()) == ["bad.csv", "4", "id", '"x7" is not an int64', 'x7,"a\nb",true']
    assert bytes.fromhex(second["row"].removeprefix("\\x")) == b"4,d,\xff"


def test_nothing_is_replaced_unasked_and_no_input_ever():
    output("convert", "users.csv", "-o", "u.parquet")
    os.link("users.csv", "hard.csv")
    os.symlink("users.csv", "soft.csv")
    output("convert", "users.csv", "--partition-by", "active", "-o", "folder")
    for line in (
        "convert users.csv -o u.parquet",
        "convert users.csv -o x.parquet --bad-rows u.parquet",
        "convert users.csv -o folder --partition-by active",
        "merge u.parquet -o users.schema",
    ):
        assert "--force" in refusal(1, *line.split())
    for line in (
        "convert users.csv -o hard.csv",
        "convert soft.csv -o users.csv",
        "merge u.parquet -o ./u.parquet",
        "convert users.csv --schema users.schema -o users.schema",
        "convert users.csv -o x --bad-rows soft.csv",
        "convert folder -o folder --partition-by id",
    ):
        assert "input" in refusal(1, *line.split(), "--force")
    for line in ("inlay convert - -o users.csv -f < users.csv", "inlay cat users.csv >> users.csv"):
        assert shell(line).returncode == 1
    assert Path("users.csv").read_text() == USERS
    output("convert", "users.csv", "-o", "u.parquet", "--append")
    assert output("cat", "u.parquet", "--count") == "4\n"
    output("convert", "users.csv", "-o", "u.parquet", "--force")
    assert output("cat", "u.parquet", "--count") == "2\n"


def test_a_closed_pipe_ends_the_program_quietly():
    Path("many.csv.gz").write_bytes(gzip.compress(b"n\n" + b"1234567\n" * 300_000))
    for line in (
        "cat many.csv.gz",
        "cat many.csv.gz --format jsonl",
        "convert many.csv.gz -o - --to csv --bad-rows b.csv",
    ):
        done = shell(f"inlay {line} | head -c 1")
        assert (done.returncode, done.stderr) == (0, "")
    assert sorted(files()) == ["many.csv.gz", "users.csv", "users.schema"]
    assert shell("inlay cat users.csv > /dev/full").returncode == 1


def test_ctrl_c_leaves_nothing_behind():
    with writer_on_open_pipe() as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
        assert process.stderr.read() == b""
    assert sorted(files()) == ["users.csv", "users.schema"]


def test_piped_rows_outlive_a_request_to_terminate():
    with writer_on_open_pipe() as process:
        assert "nothing to recover" in cli("recover", "out.parquet").stderr
        time.sleep(0.2)
        process.terminate()
    assert output("recover", ".").startswith("./out.parquet: 2 rows in 1 row group")
    assert output("cat", "out.parquet", "--format", "csv") == USERS
    assert cli("recover", "out.parquet").returncode == 0
    assert cli("recover", "never.parquet").returncode == 1


def test_a_terminal_gets_text_that_fits_and_cannot_steer_it():
    Path("odd.jsonl").write_text(json.dumps({"a\x1b[2J": "\x1b]0;title\x07\u009b" + "long " * 40, "n": 1}))
    table = screen_of(*start_on_terminal("cat", "odd.jsonl", width=40))
    assert max(map(len, table.splitlines())) <= 40 and "…" in table
    for style in ("table", "csv", "jsonl"):
        assert screen_of(*start_on_terminal("cat", "odd.jsonl", "--format", style)).replace("\n", "").isprintable()
    assert "is a terminal" in screen_of(*start_on_terminal("convert", "users.csv", "-o", "-"))


def test_progress_shows_only_on_a_terminal():
    process, terminal = start_on_terminal(
        "convert", "-", "--schema", "users.schema", "-o", "u.parquet", stdin=subprocess.PIPE
    )
    with process.stdin as pipe:
        for _ in range(6):
            pipe.write(b"1,a,true\n" * 20_000)
            pipe.flush()
            time.sleep(0.1)
    *updates, last = screen_of(process, terminal).split("\r\x1b[K")
    assert re.fullmatch(r"[\d,]+ rows  [\d.]+ [kM]?B/s", updates[-1])
    assert last.startswith("u.parquet: 120,000 rows")


def test_schema_prints_what_the_file_states():
    given = "message m {\n  required int64 id = 7;\n  repeated binary tags (ENUM);\n}\n"
    Path("given.schema").write_text(given)
    Path("rows.jsonl").write_text('{"id": 1, "tags": ["a"]}\n')
    output("convert", "rows.jsonl", "--schema", "given.schema", "-o", "rows.parquet")
    assert output("schema", "rows.parquet") == output("schema", "given.schema") == given
    assert json.loads(output("schema", "rows.parquet", "--json"))["columns"][1] == {
        "path": "tags",
        "physical_type": "BYTE_ARRAY",
        "max_definition_level": 1,
        "max_repetition_level": 1,
    }
    assert output("schema", shutil.copy("given.schema", "GIVEN.SCHEMA")) == given
    assert "list<" in output("schema", "rows.parquet", "--arrow")
    assert "optional int64 id;" in shell("inlay schema - < rows.jsonl").stdout


def test_merge_inspect_and_verify():
    output("convert", "users.csv", "-o", "a.parquet", "--bloom-filter", "id", "--filter", "id = 2")
    output("convert", "users.csv", "-o", "b.parquet", "--compression", "zstd", "--filter", "id = 1")
    assert "2 rows in 2 row groups" in cli("merge", "?.parquet", "-o", "both.parquet").stderr
    assert re.search(r"^username +string +2 +0 +Name1 +Name2$", output("inspect", "both.parquet"), re.MULTILINE)
    found = json.loads(output("inspect", "both.parquet", "--json", "--pages"))
    assert found["columns"][0]["codecs"] == ["SNAPPY", "ZSTD"]
    chunks = [group["columns"][0] for group in found["row_groups"]]
    assert [(chunk["statistics"]["min"], chunk["has_bloom_filter"]) for chunk in chunks] == [(2, True), (1, False)]
    assert output("verify", "both.parquet").startswith("both.parquet: ok: 2 rows")

    damaged = bytearray(Path("both.parquet").read_bytes())
    damaged[chunks[1]["offset"] + chunks[1]["compressed_size"] - 1] ^= 1
    Path("damaged.parquet").write_bytes(damaged)
    assert re.fullmatch(
        r"damaged.parquet: row group 1.*column id: .*checksum.*\n", refusal(1, "verify", "*.parquet", "-q")
    )

    output("convert", "users.csv", "-o", "c.parquet", "--schema", "users.schema")
    assert "id" in refusal(1, "merge", "a.parquet", "c.parquet", "-o", "no.parquet")
    output("convert", "users.csv", "-o", "folder", "--partition-by", "active")
    assert "keys" in refusal(1, "merge", "folder", "-o", "no.parquet")


def test_no_library_is_loaded_from_the_working_folder():
    Path("libz.so.1").write_text("not a library")
    assert output("--version").startswith("inlay ")


def test_help_manual_completion_and_docs_name_the_same_options():
    assert re.fullmatch(r"inlay \d+\.\d+\.\d+\n(connectors:( \w+)+\n)?", output("--version"))
    texts = [
        output("manual").replace("\\-", "-"),
        output("completion", "bash"),
        output("completion", "zsh"),
        "".join(
            (ROOT / "docs" / page).read_text() for page in ("command-line.md", "options.md", "flight.md", "sql.md")
        ),
    ]
    for command in COMMANDS:
        page = output(command, "--help")
        assert page == output("help", command) and "Examples:" in page and command in output("--help")
        assert max(map(len, page.splitlines())) <= 80
        for option in re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", page, re.MULTILINE):
            assert all(option in text for text in texts), option


@pytest.mark.parametrize(
    ("words", "offered"),
    [("com", "compact completion"), ("cat --form", "--format"), ("cat --format j", "jsonl json"), ("cat x", "")],
)
def test_bash_completes(words, offered):
    line = f"source <(inlay completion bash); COMP_WORDS=(inlay {words}); COMP_CWORD={len(words.split())}; _inlay"
    assert shell(line + '; echo "${COMPREPLY[*]}"').stdout == offered + "\n"
