"""Seeded random programs behave and count as they do under QEMU. tests/long has many more."""
from harness import differential
from harness.runner import each


@each(differential.csmith_rows([2]))
def test_csmith(machine, compiler, seed):
    differential.check_csmith(machine, compiler, seed)


@each(differential.sequence_rows([2, 9]))
def test_sequences(machine, seed):
    differential.check_sequences(machine, seed)
