"""Ordinary floating-point kernels from a seed: loops, branches, divisions, calls and mixed uses, in three widths."""

import random
from dataclasses import dataclass

THREADS = 64
INPUTS = 4  # Rows of THREADS values in each of `a` and `b`.
OUTPUTS = 16


@dataclass(frozen=True)
class Width:
    type: str
    literal: str
    unary: tuple
    binary: tuple


FLOAT = Width(
    "float",
    "{}f",
    ("sqrtf(fabsf({}))", "fabsf({})", "expf(-fabsf({}))", "sinf({})", "logf(1 + fabsf({}))", "rsqrtf(2 + fabsf({}))",
     "floorf({})", "tanhf({})", "__expf({})", "(1 / {})", "__shfl_xor_sync(__activemask(), {}, 0)"),
    ("fmaxf({}, {})", "fminf({}, {})", "__fdividef({}, {})", "__fmul_rn({}, {})", "__fadd_rn({}, {})"),
)  # fmt: skip
DOUBLE = Width(
    "double",
    "{}",
    ("sqrt(fabs({}))", "fabs({})", "exp(-fabs({}))", "log(1 + fabs({}))", "rsqrt(2 + fabs({}))", "floor({})",
     "(1 / {})", "double(float({}))"),
    ("fmax({}, {})", "fmin({}, {})", "__dmul_rn({}, {})", "__dadd_rn({}, {})"),
)  # fmt: skip
HALF = Width("__half", "__half({}f)", ("__habs({})", "hsqrt(__habs({}))"), ("__hmax({}, {})", "__hmul_rn({}, {})"))
WIDTHS = (FLOAT, FLOAT, FLOAT, DOUBLE, DOUBLE, HALF)

PRELUDE = """#include <cuda_fp16.h>
__constant__ float table_float[2] = {0.37f, 1.9f};
__constant__ double table_double[2] = {0.37, 1.9};
template <class T> __device__ __noinline__ T blend(T x, T y) { return x * y - y; }
"""


class Kernel:
    def __init__(self, seed):
        self.name = f"k{seed}"
        self.random = random.Random(seed)
        self.width = self.random.choice(WIDTHS)
        self.names = 0
        self.stores = 0

    def new_name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def load(self, counters):
        row = self.random.choice([*counters, *counters, *range(INPUTS)])
        return f"{self.random.choice('ab')}[i + {THREADS} * {row}]"

    def leaf(self, values, counters):
        draw = self.random.random()
        if draw < 0.55 and values:
            return self.random.choice(values)
        if draw < 0.72:
            return self.load(counters)
        if draw < 0.87:
            return self.random.choice("pqr")
        if draw < 0.9 and self.width is not HALF:
            return f"table_{self.width.type}[{self.random.randrange(2)}]"
        return self.width.literal.format(self.random.choice([0.5, 2.0, 0.1, 1.7, 3.0, 0.33, 1.0]))

    def expression(self, values, counters, depth):
        def part():
            return self.expression(values, counters, depth - self.random.choice([1, 1, 2]))

        if depth <= 0:
            return self.leaf(values, counters)
        draw = self.random.random()
        for bound, operator in (0.36, "*"), (0.56, "+"), (0.8, "-"), (0.86, "/"):
            if draw < bound:
                return f"({part()} {operator} {part()})"
        if draw < 0.88:
            return f"(-{part()})"
        if draw < 0.94:
            return self.random.choice(self.width.unary).format(part())
        if draw < 0.97:
            return self.random.choice(self.width.binary).format(part(), part())
        if draw < 0.985:
            return f"blend<{self.width.type}>({part()}, {part()})"
        return f"({self.condition(values, counters)} ? {part()} : {part()})"

    def condition(self, values, counters):
        if self.random.random() < 0.5:
            return self.random.choice(["(i & 1)", "(i < 40)", "(n > 2)", "(i % n == 1)"])
        return f"({self.leaf(values, counters)} > {self.load(counters)})"

    def store(self, value):
        self.stores += 1
        return f"out[i + {THREADS} * {(self.stores - 1) % OUTPUTS}] = {value};"

    def statement(self, values, counters, nesting):
        def expression():
            return self.expression(values, counters, self.random.choice([1, 2, 2, 3]))

        def block(counters):
            return " ".join(self.block(list(values), counters, nesting + 1, self.random.randint(1, 3)))

        draw = self.random.random()
        if draw < 0.2 or not values:
            product = f"{self.leaf(values, counters)} * {self.leaf(values, counters)}"
            value = product if self.random.random() < 0.6 else expression()
            values.append(self.new_name("x"))
            return f"{self.width.type} {values[-1]} = {value};"
        if draw < 0.48:
            return f"{self.random.choice(values)} {self.random.choice(['=', '+=', '-=', '-=', '*='])} {expression()};"
        if draw < 0.7 or nesting == 2:
            return self.store(expression())
        if draw < 0.85:
            text = f"if {self.condition(values, counters)} {{ {block(counters)} }}"
            return text + (f" else {{ {block(counters)} }}" if self.random.random() < 0.5 else "")
        counter = self.new_name("j")
        start, bound = self.random.choice([("0", "n"), ("0", "n"), ("0", "3"), ("i & 1", "n")])
        pragma = '_Pragma("unroll 1") ' if self.random.random() < 0.15 else ""
        head = f"for (int {counter} = {start}; {counter} < {bound}; ++{counter})"
        return f"{pragma}{head} {{ {block([*counters, f'({counter} % {INPUTS})'])} }}"

    def block(self, values, counters, nesting, length):
        return [self.statement(values, counters, nesting) for _ in range(length)]

    def source(self):
        values = []
        lines = self.block(values, [], 0, self.random.randint(3, 6))
        lines += [self.store(value) for value in values if self.random.random() < 0.5]
        lines.append(self.store(self.expression(values, [], 2)))
        t, restrict = self.width.type, self.random.choice(["", "__restrict__ "])
        return (
            f'extern "C" __global__ void {self.name}(const {t}* {restrict}a, const {t}* {restrict}b, {t}* {restrict}out, '
            f"{t} p, {t} q, {t} r, int n) {{\n  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            + "".join(f"  {line}\n" for line in lines)
            + "}\n"
        )


def module(seeds):
    return PRELUDE + "".join(Kernel(seed).source() for seed in seeds)
