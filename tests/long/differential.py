"""The checks of tests/e2e/differential.py, with many more seeds."""
from harness import differential
from harness.runner import each


@each(differential.csmith_rows(range(3, 33)))
def test_csmith(machine, compiler, seed):
    differential.check_csmith(machine, compiler, seed)


@each(differential.sequence_rows(range(3, 103)))
def test_sequences(machine, seed):
    differential.check_sequences(machine, seed)
