"""Random nests of loops and branches over a size n, as C, with a plain interpreter that says how often each counts."""
import dataclasses
import random


@dataclasses.dataclass
class Loop:
    name: str
    start: str
    test: str
    step: str  # the variable's next value
    form: str
    body: list


@dataclasses.dataclass
class Branch:
    test: str
    form: str
    body: list


def bound(chance, names):
    outer = chance.choice(names)
    return chance.choice([outer, outer, f"{outer} + {chance.randint(1, 3)}", f"{outer} / 2", f"2 * {outer}", "n",
                          f"n - {chance.randint(1, 3)}", str(chance.randint(1, 5))])


def make_loop(chance, names, depth):
    name, limit = f"i{len(names)}", bound(chance, names)
    start = chance.choice(["0", "0", "1", *names[1:]])
    stride = chance.choice([1, 1, 1, 2, 3])
    start, test, step = chance.choice([
        (start, f"{name} < {limit}", f"{name} + {stride}"),
        (start, f"{name} < {limit}", f"{name} + {stride}"),
        (start, f"{limit} >= {name}", f"{name} + {stride}"),
        (limit, f"{name} > {start}", f"{name} - {stride}"),
        ("0", f"{name} != n", f"{name} + 1"),
        ("1", f"{name} < n", f"{name} * 2"),
        ("n", f"{name} > 0", f"{name} / 2"),
    ])
    form = chance.choice(["for", "for", "while", "do", "break"])
    return Loop(name, start, test, step, form, make_body(chance, [*names, name], depth - 1))


def make_body(chance, names, depth):
    if not depth or chance.random() < 0.2:
        return [None]
    if chance.random() < 0.25:
        relation = chance.choice(["<", "<=", "==", "!=", ">"])
        test = chance.choice([f"{names[-1]} {relation} {bound(chance, names)}", f"{names[-1]} % 2 == 0"])
        return [Branch(test, chance.choice(["if", "else"]), make_body(chance, names, depth - 1))]
    return [None] * chance.randint(0, 1) + [make_loop(chance, names, depth)]


def make_nest(seed):
    return [make_loop(random.Random(seed), ["n"], 3)]


def as_c(body):
    return " ".join("sum += 1;" if part is None else part_as_c(part) for part in body)


def part_as_c(part):
    body = as_c(part.body)
    if isinstance(part, Branch):
        return f"if ({part.test}) {{ {body} }}" if part.form == "if" else f"if (!({part.test})) {{}} else {{ {body} }}"
    start, step = f"long {part.name} = {part.start};", f"{part.name} = {part.step}"
    return {"for": f"for ({start} {part.test}; {step}) {{ {body} }}",
            "while": f"{{ {start} while ({part.test}) {{ {body} {step}; }} }}",
            "do": f"{{ {start} do {{ {body} {step}; }} while ({part.test}); }}",
            "break": f"for ({start} ; {step}) {{ if (!({part.test})) break; {body} }}"}[part.form]


def as_python(body, indent):
    lines = []
    for part in body:
        if part is None:
            lines.append(f"{indent}count += 1")
        elif isinstance(part, Branch):
            lines += [f"{indent}if {part.test}:", as_python(part.body, indent + " ")]
        else:
            lines += [f"{indent}{part.name}, first{part.name} = {part.start}, {part.form == 'do'}",
                      f"{indent}while first{part.name} or {part.test}:", as_python(part.body, indent + " "),
                      f"{indent} {part.name}, first{part.name} = {part.step}, False"]
    return "\n".join(lines)


def count(nest, n):
    """How often the nest adds to its sum. Nothing negative is divided, so the two languages round alike."""
    scope = {}
    exec(f"def count(n):\n count = 0\n{as_python(nest, ' ').replace('/', '//')}\n return count", scope)
    return scope["count"](n)


def program(nests):
    functions = "".join(f"void nest{i}(long n) {{ {as_c(nest)} }}\n" for i, nest in enumerate(nests))
    calls = " ".join(f"nest{i}(n);" for i in range(len(nests)))
    return (f"#include <inlay/marks.h>\n#include <stdlib.h>\ndouble sum;\n{functions}"
            f'int main(int argc, char **argv) {{ long n = inlay_param("n", atol(argv[argc - 1])); {calls} }}\n')
