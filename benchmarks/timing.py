"""Times contenders on the same work, and reports inlay against the fastest peer.

Contenders take turns, repeating a short job within a turn so that it runs warm, and each keeps its best time, which a
noisy machine disturbs least. `speed` is the fastest peer's time over inlay's; `size` is inlay's file over the smallest
peer's. Everyone gets as many threads as the process may use cores: choose them with `taskset`.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import product

THREADS = len(os.sched_getaffinity(0))
TURN_SECONDS = 0.15
Job = Callable[[], object]


@dataclass
class Case:
    name: str
    """`kind/.../table`. Cases that differ only in their last part are averaged."""
    jobs: dict[str, Job]
    is_right: Callable[[], bool]
    outputs: dict[str, Path] = field(default_factory=dict)
    floors: dict[str, Job] = field(default_factory=dict)
    """Work that no contender can avoid, timed on one thread."""
    reset: Callable[[str], object] | None = None
    """Restores a contender's files before each of its runs, and is not timed."""


def options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", default="", help="a regular expression over case names, such as 'write.*snappy'")
    parser.add_argument("--turns", type=int, default=3)
    return parser.parse_args()


def in_scratch_folders(makers: dict[str, Callable[[str, Path], Case]], only: str) -> Iterator[Case]:
    """Makes each case whose name matches, with a folder of its own on the disk."""
    product.CACHE.mkdir(parents=True, exist_ok=True)
    for name, make in makers.items():
        if re.search(only, name):
            with tempfile.TemporaryDirectory(dir=product.CACHE) as folder:
                yield make(name, Path(folder))


def best_seconds(jobs: dict[str, Job], turns: int, reset: Callable[[str], object] | None = None) -> dict[str, float]:
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(turns):
        for who, job in jobs.items():
            turn_ends = time.perf_counter() + TURN_SECONDS
            while time.perf_counter() < turn_ends:
                if reset:
                    reset(who)
                start = time.perf_counter()
                job()
                best[who] = min(best[who], time.perf_counter() - start)
    return best


def own_and_best_peer(figures: dict[str, float]) -> tuple[float, float]:
    return figures["inlay"], min(figure for who, figure in figures.items() if who != "inlay")


def race(cases: Iterable[Case], turns: int, flat: Collection[str] = ()) -> None:
    """Prints a line for each case, then the means of each kind, also over `flat` alone. Stops at a wrong result."""
    speeds: dict[str, list[float]] = defaultdict(list)
    sizes: dict[str, list[float]] = defaultdict(list)
    for case in cases:
        kind, _, table = case.name.rpartition("/")
        kinds = [kind, f"{kind} (flat)"] if table in flat else [kind or table]
        seconds = best_seconds(case.jobs, turns, case.reset)
        if not case.is_right():
            sys.exit(f"{case.name}: inlay's result is wrong")
        own, peer = own_and_best_peer(seconds)
        for kind in kinds:
            speeds[kind].append(peer / own)
        line = f"{case.name:34} speed {peer / own:5.2f}x"
        if case.outputs:
            own, peer = own_and_best_peer({who: case.outputs[who].stat().st_size for who in seconds})
            for kind in kinds:
                sizes[kind].append(own / peer)
            line += f" size {own / peer:.2f} ({own / 1e6:.1f} MB)"
        times = seconds | best_seconds(case.floors, 1)
        print(line, "| ms:", ", ".join(f"{who} {1e3 * value:.2f}" for who, value in times.items()), flush=True)
    for kind, ratios in speeds.items():
        size = f", size {statistics.geometric_mean(sizes[kind]):.2f}" if sizes[kind] else ""
        print(f"{kind:32} mean speed {statistics.geometric_mean(ratios):.2f}x (worst {min(ratios):.2f}x){size}")
