"""Requests for the benchmarks. {n} and {x} become a random integer and a random fraction, so no cache has seen them."""

import random
from itertools import cycle, islice

SCALAR = [
    ("float", "a / (b + {x}f)"),
    ("float", "fmaf(a, b, {x}f)"),
    ("int", "a * b + {n}"),
    ("unsigned", "a / {n}u"),
    ("float", "sqrtf(a + {x}f)"),
    ("double", "a * b + {x}"),
    ("unsigned", "__popc(a ^ {n}u) + b"),
    ("float", "__expf(a * {x}f)"),
    ("long long", "a * b + {n}"),
    ("int", "a % (b | {n})"),
    ("float", "fminf(fmaxf(a, b), {x}f)"),
    ("float", "expf(a * {x}f)"),
    ("unsigned", "(a << 7 | a >> 25) ^ {n}u"),
    ("double", "a / (b + {x})"),
    ("float", "logf(a + {x}f)"),
    ("float", "sinf(a * {x}f)"),
]
# {T} becomes the type, so that the same work is timed on float, half and bf16.
ANY_FLOAT = ["a * b + {T}({x}f)", "(a + {T}({x}f)) * b", "a > b ? a : {T}({x}f)", "a / (b + {T}({x}f))"]


def fresh(expr):
    return expr.replace("{n}", str(random.randrange(1001, 1 << 30, 2))).replace("{x}", f"{random.uniform(1, 2):.6f}")


def scalars(count):
    return [{"expr": fresh(expr), "type": type_name} for type_name, expr in islice(cycle(SCALAR), count)]
