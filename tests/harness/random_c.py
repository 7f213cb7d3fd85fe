"""Random C programs that count for themselves, as a witness to `inlay cc`.

Each test and each simple statement has a line of its own, and notes its outcomes under that line's number. Functions
can be left by longjmp from within any operand.
"""
import collections
import random

HEAD = """#include <setjmp.h>
#include <stdio.h>
static unsigned long seen[100000][8];
static unsigned state = 1, fuel;
static jmp_buf escape;
static unsigned roll(unsigned sides) { state = state * 1103515245 + 12345; return (state >> 16) % sides; }
static int note(int line, unsigned outcome) { seen[line][outcome]++; return (int)outcome; }
static int risk(void) { if (JUMPS && !roll(12)) longjmp(escape, 1); return 0; }
static unsigned burn(void) { return fuel ? (fuel--, 1) : 0; }
static int pair(int a, int b) { return a ^ b; }
#define TEST note(__LINE__, roll(2))
#define MORE note(__LINE__, roll(3) > 0)
#define FUEL note(__LINE__, burn())
#define PICK note(__LINE__, roll(4))
#define MARK note(__LINE__, 7)
"""
TAIL = """int main(void)
{
    static int round;
    setjmp(escape);
    while (round++ < 200)
        fuel = 5, %s;
    for (int line = 0; line < 100000; line++)
        for (int outcome = 0; outcome < 8; outcome++)
            if (seen[line][outcome])
                printf("%%d %%d %%lu\\n", line, outcome, seen[line][outcome]);
}
"""
HELPERS = ("main", "roll", "note", "risk", "burn", "pair")


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.function = 0

    def fill(self, forms, depth, in_loop=False):
        """Each % in a form is followed by a letter for what goes there."""
        first, *rest = self.random.choice(forms if depth > 0 else forms[:2]).split("%")
        makers = {"c": lambda: self.condition(depth - 1), "v": lambda: self.value(depth - 1),
                  "s": lambda: self.statement(depth - 1, in_loop), "b": lambda: self.statement(depth - 1, True),
                  "l": lambda: f"label{self.random.randrange(3)}",
                  "f": lambda: f"f{self.random.randrange(self.function)}()" if self.function else "risk()"}
        return first + "".join(makers[part[0]]() + part[1:] for part in rest)

    def condition(self, depth):
        return self.fill(["\nTEST\n", "\nTEST\n", "(%c && %c)", "(%c || %c)", "!(%c && %c)", "(1 && %c)",
                          "__builtin_expect(!!(%c || %c), 0)", "\n(risk(), TEST)\n"], depth)

    def value(self, depth):
        return self.fill(["risk()", "1", "%f", "(%c ? %v : %v)", "(%c || %c)", "pair(%v, %v)", "(%v + %v)", "(%v, %v)",
                          "(\nTEST\n ?: %v)", "({ if (%c)\nMARK;\n %v; })", "(sizeof(state ? 1 : 2) ? %v : 0)"], depth)

    def statement(self, depth, in_loop):
        return self.fill(["\nMARK;\n", "{\nrisk();\nMARK;\n}", "pair(%v, 0);",
                          "{ int v = %v; %s %s }", "if (%c) { %s }", "if (%c) { %s } else %s", "if (%c) return %v;",
                          "while (\nMORE\n) %b", "do %b while (%c && \nMORE\n);", "do %b while (0);",
                          "for (int i = %v; \nMORE\n; %v) %b", "for (;;) { %b if (\nTEST\n) break; if (\nFUEL\n) ; else return 0; }",
                          "\nswitch (PICK)\n{ case 0: %s case 1: %s break; case 2: %s }",
                          "if (\nFUEL\n) goto %l;", "if (\nFUEL\n) goto *&&%l;", "if (0) { %s }"]
                         + ["if (%c) break;", "if (\nFUEL\n) continue;"] * in_loop, depth, in_loop)

    def program(self, function_count):
        text = HEAD
        for self.function in range(function_count):
            body = "".join(f"\nlabel{i}:;\n{self.statement(4, False)}" for i in range(3))
            text += f"static int f{self.function}(void)\n{{{body}\nreturn {self.value(2)};\n}}\n"
        return text + TAIL % ", ".join(f"f{i}()" for i in range(function_count))


def write_program(seed, function_count=12):
    return Writer(seed).program(function_count)


def read_notes(output):
    """By line: the count of each outcome."""
    notes = collections.defaultdict(dict)
    for line, outcome, count in (map(int, row.split()) for row in output.splitlines()):
        notes[line][outcome] = count
    return notes
