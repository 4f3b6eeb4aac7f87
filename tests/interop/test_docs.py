"""The manual's examples are real: code stands in a sample or a test, and commands print what it shows."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from datetime import date
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from product import BUILD, ROOT, require, require_connector

PAGES = sorted(page.relative_to(ROOT).as_posix() for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXTENSIONS = {"cpp": ".cpp", "c": ".c", "python": ".py"}
SHELL = ("bash", "-e", "-o", "pipefail", "-c")
# A command, whose further lines are indented by over eight spaces, and its output.
CONSOLE_ENTRY = re.compile(r"^\$ (.*\n(?: {9,}\S.*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)

RECIPES = "docs/recipes.md"
CONVERT = "Convert a CSV file with dates and money"
APPEND = "Append each day's rows"
COMPACT = "Compact small files"
EXPORT = "Export a database table"
QUERY = "Query files with SQL"
SERVICE = "Log from a service"
ORDERS = [
    (1001, date(2031, 1, 30), "Ada", "00501", Decimal("19.90")),
    (1002, date(2031, 1, 31), "Bo", "10001", Decimal("1250.00")),
    (1003, date(2031, 2, 1), "Ada", None, Decimal("5.25")),
    (1005, date(2031, 2, 2), "Bo", "10001", Decimal("42.10")),
    (1004, date(2031, 2, 2), "Cy", "94105", Decimal("300.00")),
]


def blocks(text, languages):
    """Each fenced block's language and content."""
    return re.findall(rf"^ *```({languages})\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)


def statements(code):
    """The lines, without spaces or trailing comments."""
    lines = (re.sub(r"(^|\s)(//|#\s).*", "", line) for line in code.splitlines())
    return ["".join(line.split()) for line in lines if line.strip()]


def stands_in(example, source):
    text, position = "".join(statements(source.read_text())), 0
    return all((position := text.find(line, position)) >= 0 for line in statements(example))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_commands(text, run):
    """Runs each `sh` block that calls the program. A `console` block's commands must print what follows them."""
    for language, block in blocks(text, "sh|console"):
        if language == "console":
            for command, output in CONSOLE_ENTRY.findall(block):
                assert run(*SHELL, command) == output, command
        elif re.search(r"(^|\| *)inlay ", block, re.MULTILINE):
            run(*SHELL, block)


@pytest.fixture
def run_in_empty_folder(tmp_path):
    environment = os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": str(BUILD / "python")}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, input="")
        assert done.returncode == 0, f"{command}: {done.stderr}"
        return done.stdout

    return run


@pytest.fixture
def run_in_samples(tmp_path, run_in_empty_folder):
    # Only the inputs: whoever has tried the examples has left their outputs there too.
    for name in ("users.csv", "users.schema", "data_frames.py"):
        shutil.copy(ROOT / "samples" / name, tmp_path)
    return run_in_empty_folder


@pytest.fixture
def follow_recipes(run_in_empty_folder):
    sections = re.split(r"^## (.*)\n", (ROOT / RECIPES).read_text(), flags=re.MULTILINE)
    recipes = dict(zip(sections[1::2], sections[2::2], strict=True))
    assert list(recipes) == [CONVERT, APPEND, COMPACT, EXPORT, QUERY, SERVICE]
    return lambda *titles: run_commands("".join(recipes[title] for title in titles), run_in_empty_folder)


@pytest.mark.parametrize("page", PAGES)
def test_code_stands_in_a_sample_or_a_test(page):
    for language, example in blocks((ROOT / page).read_text(), "|".join(EXTENSIONS)):
        sources = [
            path for folder in ("samples", "tests") for path in (ROOT / folder).rglob(f"*{EXTENSIONS[language]}")
        ]
        assert any(stands_in(example, source) for source in sources), example


@pytest.mark.parametrize("page", [page for page in PAGES if page != RECIPES])
def test_commands_run(page, run_in_samples):
    if page == "docs/sql.md":
        require_connector("duckdb")
    run_commands((ROOT / page).read_text(), run_in_samples)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES if f"]({page})" not in readme] == ["README.md"]


def rows_in(path):
    return [tuple(row.values()) for row in pq.read_table(path, partitioning=None).to_pylist()]


def test_the_recipes_for_a_folder_of_orders(follow_recipes, tmp_path):
    follow_recipes(CONVERT, APPEND)
    assert rows_in(tmp_path / "orders.parquet") == ORDERS[:3]
    assert set(rows_in(tmp_path / "orders")) == set(ORDERS)
    follow_recipes(COMPACT)
    assert rows_in(tmp_path / "orders") == ORDERS


def test_the_recipes_for_an_export_and_a_query(follow_recipes, tmp_path):
    require_connector("sqlite")
    require(shutil.which("sqlite3"), "sqlite3")
    follow_recipes(CONVERT, APPEND, EXPORT, QUERY)
    assert rows_in(tmp_path / "customers.parquet") == [
        ("Ada", "Oslo", date(2029, 5, 17), Decimal("250.50")),
        ("Bo", "Lima", date(2030, 11, 2), Decimal("0.00")),
        ("Cy", "Oslo", date(2031, 2, 2), None),
    ]


def test_the_recipe_for_a_service(follow_recipes, tmp_path):
    (tmp_path / "service").symlink_to(BUILD / "bin" / "sample_service")
    follow_recipes(SERVICE)
    counts = Counter((route, status) for _, route, status in rows_in(tmp_path / "requests"))
    assert counts == {("/cart", 200): 990, ("/cart", 500): 10, ("/search", 200): 990, ("/search", 500): 10}


def test_the_first_example(run_in_samples):
    assert run_in_samples("sample_first") == "id\tname\n1\tName1\n2\tName2\n"


def test_the_reading_example(run_in_samples):
    *cities, total, bound = run_in_samples("sample_reading").splitlines()
    assert cities == ["Oslo", "Lima", "Lima"]
    assert float(total.split()[0]) == sum(id_ % 40 / 2 for id_ in range(99_000, 100_000, 3))
    assert bound == "row group 1 starts at id 50000"


def test_the_dataset_example(run_in_samples):
    output = run_in_samples("sample_dataset")
    assert output.startswith("item_id\tsales\tcity\n2\t150.5\tTokyo\n3\t300.0\tNew York\n2 rows\n")
    assert "item 4 sold for 720.25 in Osaka\n" in output
    assert re.findall(r'"item_id":(\d)', output) == ["1", "2", "4"]


def test_the_c_example(run_in_samples):
    run_in_samples("sample_from_c")
    assert run_in_samples("inlay", "cat", "some_users.parquet", "--format", "csv") == "id,username\n2,Name2\n"


def test_the_python_example(run_in_samples):
    require_connector("duckdb")
    assert "shape: (2, 3)" in run_in_samples(sys.executable, "data_frames.py")
    assert run_in_samples("inlay", "cat", "by_activity", "--format", "csv") == "id,active\n2,false\n1,true\n"
