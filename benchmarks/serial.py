"""How much of a Parquet write or scan cannot use more cores. It needs two or more.

`serial` is Amdahl's serial fraction, from the time that cores stood idle: with n cores, a call that takes `wall`
seconds and `busy` seconds of CPU ran for (n * wall - busy) / (n - 1) seconds on one thread alone. `Karp-Flatt` is the
fraction that would explain the gain over one thread, so it also counts locks and shared caches. `file` is the share of
writing as many bytes and replacing the old file, which the kernel does for one thread at a time. It overlaps with
encoding on a few cores, and bounds the gain on many.
"""

import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

import product
import timing
from shapes import SHAPES
from tables import TABLES
from timing import THREADS, Job

MAKERS: dict[str, Callable[[], pa.Table]] = {name: make for name, (make, _) in TABLES.items()} | {
    name: SHAPES[name] for name in ("one_column", "long_text", "vectors")
}


def wall_and_busy(job: Job, turns: int) -> tuple[float, float]:
    """The seconds of the quickest turn."""

    def once() -> tuple[float, float]:
        wall, busy = time.perf_counter(), time.process_time()
        job()
        return time.perf_counter() - wall, time.process_time() - busy

    return min(once() for _ in range(turns))


def fractions(job: Callable[[int], object], turns: int) -> tuple[str, float]:
    """The figures of a job that takes a number of threads, and its seconds on one."""
    alone, _ = wall_and_busy(lambda: job(1), turns)
    wall, busy = wall_and_busy(lambda: job(THREADS), turns)
    serial = (THREADS * wall - busy) / (THREADS - 1) / busy
    karp_flatt = (THREADS * wall / alone - 1) / (THREADS - 1)
    return f"gain {alone / wall:.2f}x | serial {serial:.2f}, Karp-Flatt {karp_flatt:.2f}", alone


def write(table: pa.Table, path: Path, turns: int) -> str:
    content, staged = path.read_bytes(), path.with_name("staged")

    def replace_file() -> None:
        staged.write_bytes(content)
        staged.replace(path)

    figures, alone = fractions(lambda threads: product.write(table, path, threads=threads), turns)
    return f"{figures}, file {wall_and_busy(replace_file, turns)[0] / alone:.2f}"


def scan(_table: pa.Table, path: Path, turns: int) -> str:
    return fractions(lambda threads: product.read(path, threads=threads), turns)[0]


def main() -> None:
    arguments = timing.options(__doc__)
    for title, make in MAKERS.items():
        names = {f"serial/{measure.__name__}/{title}": measure for measure in (write, scan)}
        chosen = {name: measure for name, measure in names.items() if re.search(arguments.only, name)}
        if THREADS == 1 or not chosen:
            continue
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            product.write(table := make().combine_chunks(), path := Path(folder) / "out.parquet")
            for name, measure in chosen.items():
                print(f"{name:34}", measure(table, path, arguments.turns), flush=True)


if __name__ == "__main__":
    main()
