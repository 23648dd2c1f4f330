"""on_gpu.py TWINWARP LAUNCHER [--kernels N] [--first SEED] [-- NVCC FLAGS]: runs `twinwarp parity` on generated kernels,
in a program and in a bundle. Its status is 77 if there is no GPU."""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from generate import INPUTS, OUTPUTS, THREADS, module

KERNELS_PER_MODULE = 50

# With 7 rounds, each part of an unrolled loop runs.
HOST = f"""
#include <random>
#include <vector>
template <class T> void run(void (*kernel)(const T*, const T*, T*, T, T, T, int)) {{
  static std::mt19937 random;
  std::vector<T> values({(2 * INPUTS + OUTPUTS) * THREADS});
  for (T& value : values) value = T(std::uniform_real_distribution<double>(-2, 2)(random));
  T* a;
  cudaMalloc(&a, values.size() * sizeof(T));
  cudaMemcpy(a, values.data(), values.size() * sizeof(T), cudaMemcpyDefault);
  for (int n : {{2, 7}})
    kernel<<<1, {THREADS}>>>(a, a + {INPUTS * THREADS}, a + {2 * INPUTS * THREADS}, values[0], values[1], values[2], n);
  cudaFree(a);
}}
"""


def differing_kernels(twinwarp, program, count):
    finished = subprocess.run(
        [twinwarp, "parity", "--format", "json", "--", *program], capture_output=True, check=False
    )
    launches = json.loads(finished.stdout)["launches"]
    assert len(launches) == 2 * count, finished.stderr
    return {each["kernel"]: each["differences"] or each["reason"] for each in launches if each["verdict"] != "same"}


def compare(options, seeds):
    with tempfile.TemporaryDirectory() as folder:
        kernels, source, program, bundle = (f"{folder}/{name}" for name in ("k.cu", "main.cu", "main", "k.twb"))
        Path(kernels).write_text(module(seeds))
        calls = "".join(f"run(k{seed});" for seed in seeds)
        Path(source).write_text(f"{module(seeds)}{HOST}int main() {{ {calls} return cudaDeviceSynchronize(); }}\n")
        subprocess.run(["nvcc", "-w", "-cudart", "shared", *options.flags, source, "-o", program], check=True)
        fast_math = ["--fast-math"] * ("--use_fast_math" in options.flags)
        subprocess.run([options.twinwarp, "build", *fast_math, kernels, "-o", bundle], check=True, capture_output=True)
        return {
            "program": differing_kernels(options.twinwarp, [program], len(seeds)),
            "bundle": differing_kernels(options.twinwarp, [options.launcher, bundle], len(seeds)),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twinwarp")
    parser.add_argument("launcher")
    parser.add_argument("--kernels", type=int, default=300)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("flags", nargs="*")
    options = parser.parse_intermixed_args()
    if subprocess.run([options.launcher], check=False).returncode != 0:
        return 77
    seeds = range(options.first, options.first + options.kernels)
    modules = [seeds[start : start + KERNELS_PER_MODULE] for start in range(0, len(seeds), KERNELS_PER_MODULE)]
    counts = {"program": 0, "bundle": 0}
    with ThreadPoolExecutor(cpu_count()) as pool:
        for outcome in pool.map(lambda each: compare(options, each), modules):
            for kind, kernels in outcome.items():
                counts[kind] += len(kernels)
                for name, how in kernels.items():
                    print(kind, name, json.dumps(how)[:400], flush=True)
    print(f"Of {len(seeds)} kernels, {counts['program']} differ in a program, and {counts['bundle']} in a bundle")
    return 1 if any(counts.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
