"""Language runtimes compute the right answer under `inlay run`, in code that they generate."""
from harness import inlay
from harness.checks import expect, expect_success
from harness.programs import build

ROUNDS = 5_000_000  # as in HotLoop.java


def expect_compiled_loop(*command):
    expect_success(inlay.observe_tree(*command), f"{sum(i % 7 for i in range(1, ROUNDS + 1))}\n".encode())
    generated = inlay.instructions_by_module()[inlay.GENERATED]
    expect(generated > ROUNDS, f"only {generated} instructions ran in generated code")


def test_luajit():
    expect_compiled_loop("luajit", "-e", f"local sum = 0 for i = 1, {ROUNDS} do sum = sum + i % 7 end print(sum)")


def test_node():
    loop = f"let sum = 0; for (let i = 1; i <= {ROUNDS}; i++) sum += i % 7; console.log(sum)"
    expect_compiled_loop("node", "--no-concurrent-recompilation", "-e", loop)


def test_java():
    expect_compiled_loop("java", "-Xbatch", "-Xmx64m", "-XX:-UsePerfData", build("HotLoop").name)
