"""What inlay costs before any work, beside Arrow C++: its size, its start-up, and compiling the first example."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import timing
from running import BUILD, ROOT, program

PEERS = Path(sys.prefix)


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def stripped_bytes(libraries: Sequence[Path], folder: Path) -> int:
    for library in libraries:
        run("strip", "-o", folder / library.name, library)
    return sum((folder / library.name).stat().st_size for library in libraries)


def report(title: str, figures: dict[str, float], scale: float, unit: str) -> None:
    print(f"{title:34}", ", ".join(f"{who} {scale * figure:.2f} {unit}" for who, figure in figures.items()), flush=True)


def main(folder: Path, turns: int) -> None:
    libraries = {
        "inlay": [BUILD / "lib/libinlay.so"],
        "arrow": [PEERS / "lib/libarrow.so", PEERS / "lib/libparquet.so"],
    }
    report("stripped library", {who: stripped_bytes(files, folder) for who, files in libraries.items()}, 1e-6, "MB")

    (folder / "empty.cpp").write_text("int main() {}")
    linking = ["-Wl,--no-as-needed,--allow-shlib-undefined", f"-Wl,-rpath,{PEERS / 'lib'}"]
    run("g++", folder / "empty.cpp", "-o", folder / "empty", *linking, *libraries["arrow"])
    starts: dict[str, timing.Job] = {
        "inlay": partial(run, program(), "--version"),
        "arrow": partial(run, folder / "empty"),
    }
    report("start-up", timing.best_seconds(starts, turns), 1e3, "ms")

    compile_ = partial(run, "g++", "-std=c++20", "-c", "-o", folder / "first.o")
    examples: dict[str, timing.Job] = {
        "inlay": partial(compile_, "-I", ROOT / "include", ROOT / "samples/first.cpp"),
        "arrow": partial(compile_, "-I", PEERS / "include", ROOT / "benchmarks/first_arrow.cpp"),
    }
    report("compiling the first example", timing.best_seconds(examples, turns), 1, "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), timing.options(__doc__).turns)
