"""The tool `copies` counts each byte once, at the program's own line."""
from harness import inlay
from harness.call_shapes import each_delivery, observe
from harness.checks import expect_equal
from harness.programs import build
from harness.runner import each

WAYS = ("by_call", "by_tail_call", "fortified", "by_instruction")


def expect_every_way(name, size, delivery):
    program, n = build(name), int(size)
    observe(delivery, "copies", program, "0000")
    at_start = inlay.total(inlay.rows("function"), "bytes")
    expect_equal("ending", observe(delivery, "copies", program, size).ending, "exit 0")
    table = inlay.rows("function")
    expect_equal("copies and bytes",
                 {row["function"]: (int(row["copies"]), int(row["bytes"])) for row in table if row["function"] in WAYS},
                 dict.fromkeys(WAYS, (n, n * n)))
    expect_equal("all bytes", inlay.total(table, "bytes"), at_start + len(WAYS) * n * n)


@each(each_delivery(["0100", "8000"]))  # libc has a loop for the one, and `rep` for the other
def test_every_way(size, delivery):
    expect_every_way("copying", size, delivery)


@each(each_delivery(["0100"]))
def test_static_program(size, delivery):
    expect_every_way("static_copying", size, delivery)
