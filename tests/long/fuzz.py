"""Fuzz what reads files and options, under the sanitizers, starting from files that are made here."""
import os
import shutil
import struct
from pathlib import Path

from harness import places
from harness.checks import expect
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each

SECONDS = os.environ.get("FUZZ_SECONDS", "60")
SANITIZED = places.BUILD / "sanitized"
SANITIZERS = {"ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": "print_stacktrace=1",
              "ASAN_SYMBOLIZER_PATH": "/usr/bin/llvm-symbolizer"}
SEEDS = Path("seeds")


def seed_elf():
    for name in ("switch_pic", "cxx_exceptions", "loop_rep", "lines", "stripped_no_unwind", "touches"):
        shutil.copy(build(name), SEEDS)


def seed_unwind():
    base = Path(shutil.copy(build("cxx_exceptions"), "base")).read_bytes()
    headers, count = struct.unpack_from("<Q16xH", base, 32)
    segments = [struct.unpack_from("<I4xQ", base, headers + 56 * i) for i in range(count)]
    start = dict(segments)[0x6474e550]  # PT_GNU_EH_FRAME
    (SEEDS / "tables").write_bytes(base[start:start + 2048])


def seed_profile():
    plain, env = SANITIZED / "plain-inlay", SANITIZERS | {"XDG_CACHE_HOME": Path("cache").absolute()}
    for tool in ("count", "calls", "trace", "cache"):
        succeed(plain, "rewrite", "-t", tool, build("lines"), "-o", "copy", env=env)
        succeed("./copy", env={"INLAY_PROFILE": SEEDS / tool})
        succeed(plain, "merge", SEEDS / tool, "-o", SEEDS / f"{tool}-merged", env=env)
        succeed(plain, "run", "-t", tool, "-o", SEEDS / f"{tool}-run", "--", build("loop_rep"), env=env)


def seed_cache():
    succeed(places.INLAY, "run", "--", build("loop_rep"), env={"XDG_CACHE_HOME": Path("cache").absolute()})
    for entry in Path("cache/inlay").iterdir():
        shutil.copy(entry, SEEDS)


def seed_options():
    requests = ["cache,i1=32K:8:64,d1=32K:8:64,ll=8M:16:64", "trace,depth=3", "bbv,interval=1e6", "branch", "reuse",
                "memtrace", "calls,time", "heap", "stack"]
    for number, request in enumerate(requests):
        (SEEDS / str(number)).write_text(request)


@each({"elf": seed_elf, "unwind": seed_unwind, "profile": seed_profile, "cache": seed_cache, "options": seed_options})
def test_reader(seed):
    SEEDS.mkdir()
    seed()
    reader = seed.__name__.removeprefix("seed_")
    result = run(SANITIZED / "fuzz", f"-max_total_time={SECONDS}", "-timeout=20", "-close_fd_mask=3", "-verbosity=0",
                 "-malloc_limit_mb=2048", "-rss_limit_mb=4096", SEEDS,
                 env=SANITIZERS | {"FUZZ": reader, "XDG_CACHE_HOME": Path("cache").absolute()})
    report = "\n".join(result.stderr.decode(errors="replace").splitlines()[:28])
    expect(result.ending == "exit 0", f"the fuzzer found a fault; `--keep` keeps its input\n{report}")
