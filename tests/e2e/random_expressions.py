"""Makes random, well-typed requests from a seed."""

import random

INTEGERS = ["int", "unsigned", "long long", "unsigned long long"]
NARROW = ["short", "unsigned short", "signed char", "unsigned char"]
FLOATS = ["float", "double"]
HALVES = ["__half", "__nv_bfloat16"]
TYPES = 3 * INTEGERS + NARROW + 5 * FLOATS + HALVES + ["bool", "__int128"]

FORMS = {
    "integer": "{0}+{1} {0}-{1} {0}*{1} {0}/({1}|1) {0}%({1}|1) {0}&{1} {0}|{1} {0}^{1} ~{0} -{0} {0}<<({1}&7) "
    "{0}>>({1}&7) {0}>>3 {0}/7 {0}%10 {0}*5 {0}&0xff",
    "int": "min({0},{1}) abs({0}) __mulhi({0},{1}) __clz({0}) __mul24({0},{1}) __shfl_xor_sync(~0u,{0},1)",
    "unsigned": "max({0},{1}) __popc({0}) __brev({0}) __byte_perm({0},{1},0x3715) __funnelshift_l({0},{1},9)",
    "floating": "{0}+{1} {0}-{1} {0}*{1} {0}/{1} -{0} {0}*{1}+{2} fabs({0}) sqrt({0}) fmin({0},{1}) floor({0}) "
    "exp({0}) log({0}) rsqrt({0}) copysign({0},{1})",
    "float": "__expf({0}) __sinf({0}) __fdividef({0},{1}) __saturatef({0}) tanhf({0}) cosf({0}) erff({0}) {0}*0.5",
    "half": "{0}+{1} {0}*{1} {0}-{1} __hfma({0},{1},{2}) __hmax({0},{1}) __habs({0}) hexp({0})",
    "bool": "{0}&&{1} {0}||{1} !{0} {0}!={1}",
}

# Each leaves {value} in an operand, or in a last declaration: the code, the operands that it adds, and a prelude.
IN_PLACE = [
    ("out = {value};", ["{type} out"], ""),
    ("out = {update};", ["{type} out", "{type} step"], ""),
    ("out = {value}; step = {update};", ["{type} out", "{type} step"], ""),
    ("{type} before = out; out = {value}; return before;", ["{type} out"], ""),
    ("if (on) out = {value};", ["{type} out", "bool on"], ""),
    ("{type} last = {value};", [], ""),
    ("row[2] = {value};", ["{type} row[4]"], ""),
    ("put(out, {value});", ["{type} out"], "void put({type}& to, {type} from) {{ to = from; }}"),
    ("put(&out, {value})", ["{type} out"], "void put({type}* to, {type} from) {{ *to = from; }}"),
    (
        "pair.push({value});",
        ["Pair pair"],
        "struct Pair {{ {type} old, now; void push({type} next) {{ old = now; now = next; }} }};",
    ),
]


def forms_for(type_name):
    if type_name in HALVES:
        return FORMS["half"].split()
    if type_name == "bool":
        return FORMS["bool"].split()
    family = "floating" if type_name in FLOATS else "integer"
    return (FORMS[family] + " " + FORMS.get(type_name, "")).split()


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.operands = {}

    def operand(self, type_name):
        known = [name for name, declared in self.operands.items() if declared == type_name]
        if known and self.random.random() < 0.3:
            return self.random.choice(known)
        name = f"v{len(self.operands)}"
        self.operands[name] = type_name
        return name

    def expression(self, type_name, depth):
        if depth == 0 or len(self.operands) > 5:
            return self.operand(type_name)

        def part(of_type=type_name):
            return self.expression(of_type, self.random.randrange(depth))

        roll = self.random.random()
        if type_name == "bool" and roll < 0.7:
            compared = self.random.choice([name for name in TYPES if name != "bool"])
            return f"({part(compared)} {self.random.choice(['<', '==', '>='])} {part(compared)})"
        if roll < 0.15:
            other = self.random.choice(TYPES)
            through = "(float)" if type_name in HALVES or other in HALVES else ""
            return f"(({type_name}){through}{part(other)})"
        if roll < 0.25:
            return f"({part('bool')} ? {part()} : {part()})"
        form = self.random.choice(forms_for(type_name))
        parts = [part() for index in range(3) if f"{{{index}}}" in form]
        return f"(({type_name})({form.format(*parts)}))"


def random_request(seed):
    generator = Generator(seed)
    result_type = generator.random.choice(TYPES)
    expr = generator.expression(result_type, generator.random.randint(1, 3))
    args = [
        f"{'const ' if index > 0 and generator.random.random() < 0.15 else ''}{type_name} {name}"
        for index, (name, type_name) in enumerate(generator.operands.items())
    ]
    request = {"expr": expr, "args": args, "arch": "sm_90"}
    if generator.random.random() < 0.6:
        return request
    code, operands, prelude = generator.random.choice(IN_PLACE)
    update = generator.random.choice(forms_for(result_type)).format("out", expr, "step")
    parts = {"type": result_type, "value": expr, "update": f"({result_type})({update})"}
    return request | {
        "expr": code.format(**parts),
        "args": args + [operand.format(**parts) for operand in operands],
        "prelude": prelude.format(**parts),
    }
