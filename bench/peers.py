"""How to start the programs that Inlay is compared with."""
from measuring import PROFILE

UFTRACE = ["/usr/bin/uftrace", "record", "--no-libcall", "--no-event", "-d", "uftrace.data"]
VALGRIND = ["/usr/bin/valgrind", "-q", "--vgdb=no"]
CACHEGRIND = ["--tool=cachegrind", f"--cachegrind-out-file={PROFILE}"]
VALGRIND_TOOLS = {
    "Nulgrind": ["--tool=none"],
    "Cachegrind, counting": [*CACHEGRIND, "--cache-sim=no"],
    "Cachegrind, branches": [*CACHEGRIND, "--cache-sim=no", "--branch-sim=yes"],
    "Cachegrind": [*CACHEGRIND, "--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"],
    "Callgrind": ["--tool=callgrind", f"--callgrind-out-file={PROFILE}"],
    "exp-bbv": ["--tool=exp-bbv", f"--bb-out-file={PROFILE}"],
    "Massif": ["--tool=massif", f"--massif-out-file={PROFILE}"],
    "Massif, stacks": ["--tool=massif", "--heap=no", "--stacks=yes", f"--massif-out-file={PROFILE}"],
}


def under_valgrind(tool: str) -> list[str]:
    return [*VALGRIND, *VALGRIND_TOOLS[tool]]
