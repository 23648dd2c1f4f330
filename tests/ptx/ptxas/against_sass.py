"""against_sass.py DECISIONS [--kernels N] [--first SEED] [-- NVCC FLAGS]: holds the simulator's FMA contraction and its
bound on registers against what ptxas makes of generated kernels. It needs nvcc and nvdisasm, and no GPU."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from generate import module

KERNELS_PER_MODULE = 100
LEAST_SHARE = 0.995


def output_of(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True)


def kind_of(opcode, operands):
    """What a machine instruction does with a sum. For halves, an FMA also stands for an add, a product or a move."""
    name = opcode.split(".")[0]
    if name.startswith("H") and "-RZ" in operands:
        return None
    if name in ("FADD", "DADD", "HADD2") or (name == "HFMA2" and ", 1, 1," in operands):
        return "apart"
    return "fused" if name in ("FFMA", "DFMA", "HFMA2") else None


def is_packed(opcode, operands):
    """Whether it does two operations on halves. It then bears the line of whatever stands next to it."""
    literals = re.findall(r", (-?\d[\d.e+-]*), (-?\d[\d.e+-]*)", operands)
    inputs = re.findall(r"R\d+\|?(?:\.reuse)?(\.H\d_H\d)?", operands)[1:]
    return opcode.startswith("H") and (any(low != high for low, high in literals) or "" in inputs)


def sums_in_sass(listing):
    """By PTX line: the kinds of the instructions that come from it."""
    kinds = defaultdict(set)
    for body in re.split(r"^(?=(?:\$|\.text).*:$)", listing, flags=re.M):
        code, line = [], 0
        for place, opcode, operands in re.findall(r"line (\d+)$|\*/\s+(?:@\S+ )?([A-Z]\S+) (.*?) ;", body, re.M):
            line = int(place or line)
            code += [(line, opcode, operands)] if opcode else []
        # ptxas copies a function for each kernel. Where an argument is 1, no product is left whose rounding could show.
        multiplies = any("MUL" in opcode or kind_of(opcode, operands) == "fused" for _, opcode, operands in code)
        if body.startswith("$__internal") or (body.startswith("$") and not multiplies):
            continue
        for line, opcode, operands in code:
            if (kind := kind_of(opcode, operands)) and not is_packed(opcode, operands):
                kinds[line].add(kind)
    return kinds


def compare(decisions, seeds, flags):
    """Gives the number of sums, the PTX lines at which each kernel differs, and the kernels that pass the bound."""
    with tempfile.TemporaryDirectory() as folder:
        source, ptx, cubin = (Path(folder) / f"kernels.{suffix}" for suffix in ("cu", "ptx", "cubin"))
        source.write_text(module(seeds))
        output_of("nvcc", "-arch=sm_90", "-ptx", "-w", *flags, source, "-o", ptx)
        log = output_of("ptxas", "-arch=sm_90", "-lineinfo", "-v", ptx, "-o", cubin).stderr
        theirs = sums_in_sass(output_of("nvdisasm", "-c", "-gp", cubin).stdout)
        ours, bounds = defaultdict(set), {}
        for kind, function, number, *verdict in map(str.split, output_of(decisions, ptx).stdout.splitlines()):
            if kind == "sum":
                ours[function, int(number)].add(verdict[0])
            else:
                bounds[function] = int(number)
    differing = defaultdict(list)
    for (function, line), kinds in ours.items():
        # ptxas may fold a sum away, or merge it with an equal one. A copy of a loop's body may be dead.
        if theirs[line] and theirs[line] != kinds:
            differing[function].append(f"{line}: {'/'.join(sorted(theirs[line]))}, not {'/'.join(sorted(kinds))}")
    used = re.findall(r"entry function '(\w+)'.*?Used (\d+) registers", log, re.S)
    return len(ours), differing, [name for name, registers in used if int(registers) > bounds[name]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("decisions")
    parser.add_argument("--kernels", type=int, default=3000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("flags", nargs="*")
    options = parser.parse_intermixed_args()
    seeds = range(options.first, options.first + options.kernels)
    modules = [seeds[start : start + KERNELS_PER_MODULE] for start in range(0, len(seeds), KERNELS_PER_MODULE)]
    sums, wrong, beyond_bound = 0, 0, []
    with ThreadPoolExecutor(cpu_count()) as pool:
        for count, differing, beyond in pool.map(lambda each: compare(options.decisions, each, options.flags), modules):
            sums, wrong, beyond_bound = sums + count, wrong + len(differing), beyond_bound + beyond
            for function, lines in differing.items():
                print(function, "differs at PTX line", "; ".join(lines), flush=True)
    share = 1 - wrong / len(seeds)
    print(f"{len(seeds) - wrong} of {len(seeds)} kernels ({share:.2%}) fuse as the SASS does, with {sums} sums")
    print(f"{len(beyond_bound)} take more registers than our bound", *beyond_bound)
    return 0 if share >= LEAST_SHARE and sums > len(seeds) and not beyond_bound else 1


if __name__ == "__main__":
    sys.exit(main())
