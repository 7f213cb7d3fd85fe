"""Data for real programs to work on."""
import random
from pathlib import Path


def write_text():
    """About 200 kB of lines, each a number and some words. Always the same."""
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghiklmnoprstu", k=rng.randint(2, 9))) for _ in range(800)]
    path = Path("text")
    path.write_text("".join(f"{rng.randrange(1000)} {' '.join(rng.choices(words, k=6))}\n" for _ in range(5000)))
    return path
