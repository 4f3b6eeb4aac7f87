"""Ten times the rows, streamed through the program: how its time and its peak resident memory grow."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import product
import timing
from contenders import arrow_write
from tables import events

# Enough for several row groups. A writer holds one, so its memory grows until the first is full.
ROWS = 2_500_000
# A process starts with the peak of its parent, so a small one stands in between.
PEAK_OF_CHILD = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(command: list[str | Path], turns: int) -> tuple[float, float]:
    """The best time in seconds, and the peak in MiB."""

    def seconds() -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    peak = int(subprocess.check_output([sys.executable, "-c", PEAK_OF_CHILD, *command])) / 1024
    return min(seconds() for _ in range(turns)), peak


def commands(folder: Path) -> dict[str, list[str | Path]]:
    parquet, csv, output = folder / "given.parquet", folder / "given.csv", folder / "out.parquet"
    return {
        "scale/read": [product.program(), "verify", parquet],
        "scale/rewrite": [product.program(), "convert", parquet, "-o", output, "--force"],
        "scale/csv": [product.program(), "convert", csv, "-o", output, "--force"],
    }


def measure_all(rows: int, only: str, turns: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder, table = Path(name), events(rows)
        arrow_write(table, folder / "given.parquet")
        pl.DataFrame(table).write_csv(folder / "given.csv")
        return {case: measure(command, turns) for case, command in commands(folder).items() if re.search(only, case)}


def main() -> None:
    arguments = timing.options(__doc__)
    usual, large = (measure_all(rows, arguments.only, arguments.turns) for rows in (ROWS, 10 * ROWS))
    for case, (seconds, mib) in usual.items():
        large_seconds, large_mib = large[case]
        print(f"{case:34} time {large_seconds / seconds:5.2f}x | {mib:.0f} MiB, then {large_mib:.0f} MiB")


if __name__ == "__main__":
    main()
