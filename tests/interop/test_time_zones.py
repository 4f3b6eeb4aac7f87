"""Local times in named zones, against Python's reading of the same files of the time zone database."""

import random
import sys
import zoneinfo
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from product import cli

pytestmark = pytest.mark.usefixtures("in_empty_folder")

# Debian's files list each change until 2037. conda-forge's are "slim": they leave to a rule all that it can give.
DATABASES = {"fat": Path("/usr/share/zoneinfo"), "slim": Path(sys.prefix) / "share" / "zoneinfo"}
# Negative summer time, the southern hemisphere, half an hour, changes at -1:00 and 26:00, and a list until 2087.
UNUSUAL = [
    "Europe/Dublin",
    "America/Santiago",
    "Australia/Lord_Howe",
    "America/Nuuk",
    "Asia/Jerusalem",
    "Africa/Casablanca",
]


@pytest.fixture(params=DATABASES)
def database(request, monkeypatch):
    folder = DATABASES[request.param]
    monkeypatch.setenv("TZDIR", str(folder))
    return folder


def check_times(database, times_by_zone):
    """A time that happens twice or never is a bad row, and any other has Python's instant."""
    lines, expected = ["id,t"], {}
    for name, times in times_by_zone.items():
        with (database / name).open("rb") as file:
            zone = zoneinfo.ZoneInfo.from_file(file)
        for time in times:
            if zone.utcoffset(time) == zone.utcoffset(time.replace(fold=1)):
                expected[len(lines)] = (time - zone.utcoffset(time)).replace(tzinfo=UTC)
            lines.append(f"{len(lines)},{time} {name}")
    Path("in.csv").write_text("\n".join(lines))
    Path("in.schema").write_text("message m { int64 id; int64 t (TIMESTAMP(MICROS, true)); }")
    done = cli("convert", "in.csv", "--schema", "in.schema", "--bad-rows", "bad.csv", "-o", "out.parquet")
    assert done.returncode == 0, done.stderr
    assert dict(zip(*pq.read_table("out.parquet").to_pydict().values(), strict=True)) == expected
    return len(lines) - 1 - len(expected)


def test_every_zone_at_random_times(database):
    rng = random.Random(5)
    names = [line.split()[2] for line in (database / "zone.tab").read_text().splitlines() if not line.startswith("#")]
    assert len(names) > 300

    def times(first_year, years):
        return [datetime(first_year, 1, 1) + timedelta(minutes=rng.randrange(years * 525_600)) for _ in range(50)]

    check_times(database, {name: times(1800, 200) + times(1995, 60) + times(2050, 7900) for name in names})


@pytest.mark.parametrize("year", [2031, 2437, 9000])
def test_each_half_hour_of_a_year(database, year):
    times = [datetime(year, 1, 1) + timedelta(minutes=30 * i) for i in range(365 * 48)]
    assert check_times(database, dict.fromkeys(UNUSUAL, times)) >= 10


@pytest.mark.parametrize(
    "name", ["../zoneinfo/Europe/Oslo", "/usr/share/zoneinfo/Europe/Oslo", "Europe", "zone.tab", "leapseconds"]
)
def test_a_name_is_no_path(name):
    Path("in.csv").write_text("t\n2031-07-01 14:00:00\n")
    assert "--timezone takes a name" in cli("cat", "in.csv", "--timezone", name).stderr
