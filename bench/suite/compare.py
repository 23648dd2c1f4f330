"""Prints the tables of docs/performance.md: each peer's time over the simulator's, so above 1 twinwarp is faster."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
NVCC = ["nvcc", "-std=c++17", "-O2", "-cudart", "shared", "-arch=sm_90"]
CXX = ["g++", "-std=c++17", "-O3", "-march=native"]


def run(command: list[str], cache: Path) -> str:
    environment = {**os.environ, "TWINWARP_CACHE_DIR": str(cache), "POCL_CACHE_DIR": str(cache)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def steady(command: list[str], work: Path) -> float:
    return float(re.findall(r"best_ms=([0-9.]+)", run(command, work / "cache"))[0])


def cold(command: list[str], work: Path) -> float:
    cache = Path(tempfile.mkdtemp(dir=work))
    start = time.perf_counter()
    run([*command, "--small", "--launches", "1"], cache)
    return time.perf_counter() - start


def build(compiler: list[str], source: Path, work: Path, *libraries: str) -> list[str]:
    program = str(work / source.stem)
    run([*compiler, f"-I{HERE}", str(source), "-o", program, *libraries], work)
    return [program]


def compare(options: argparse.Namespace, work: Path) -> None:
    ours = [options.twinwarp, "run", "--backend", "sim", "--", *build(NVCC, options.suite / "speed.cu", work)]
    pocl = build(CXX, options.suite / "speed_opencl.cpp", work, "-lOpenCL")
    has_loops = (options.suite / "speed_loops.cpp").exists()
    loops = build(CXX, options.suite / "speed_loops.cpp", work) if has_loops else []
    rows: list[dict[str, float]] = []
    for kernel in run([*ours, "--list"], work).split():
        sides = {"ours": ours, "pocl": pocl, **({"loop": loops} if loops else {})}
        rounds = [{side: steady([*sides[side], kernel], work) for side in sides} for _ in range(options.rounds)]
        best = {side: min(times[side] for times in rounds) for side in sides}
        first = {
            side: min(cold([*sides[side], kernel], work) for _ in range(options.rounds)) for side in ("ours", "pocl")
        }
        row = {"ms": best["ours"], "PoCL": best["pocl"] / best["ours"], "PoCL, cold": first["pocl"] / first["ours"]}
        if loops:
            row["Loop"] = best["loop"] / best["ours"]
        if options.numba:
            numba = steady([options.numba, str(options.suite / "speed_numba.py"), kernel], work)
            row["Numba"] = numba / steady([*ours, "--small", kernel], work)
        if not rows:
            print(f"| Kernel | {' | '.join(row)} |\n| --- |{' ---: |' * len(row)}")
        rows.append(row)
        print_row(kernel, row)
    print_row("geometric mean", {key: statistics.geometric_mean(row[key] for row in rows) for key in rows[0]})


def print_row(name: str, row: dict[str, float]) -> None:
    cells = (f"{value:.1f}" if value < 20 else f"{float(f'{value:.2g}'):,.0f}" for value in row.values())
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--twinwarp", default="build/bin/twinwarp")
    parser.add_argument("--suite", type=Path, default=HERE, help="the folder of the kernels")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--numba", metavar="PYTHON", help="a Python that has Numba, to time its simulator too")
    with tempfile.TemporaryDirectory() as work:
        compare(parser.parse_args(), Path(work))


if __name__ == "__main__":
    main()
