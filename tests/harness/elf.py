"""Facts about ELF files, from binutils."""
import dataclasses
import functools
import re

from .commands import succeed


@dataclasses.dataclass
class Symbol:
    name: str
    address: int
    size: int

    def holds(self, address):
        return 0 <= address - self.address < self.size


@functools.cache
def code_symbols(path):
    lines = re.findall(r"^(\S+) [TtWi] (\w+) ?(\w*)$", succeed("nm", "--portability", path).text, re.MULTILINE)
    return [Symbol(name, int(address, 16), int(size or "0", 16)) for name, address, size in lines]


def symbol(path, name):
    [found] = [candidate for candidate in code_symbols(path) if candidate.name == name]
    return found


def code_segments(path):
    """The file offset, address and size of each executable segment."""
    listing = succeed("readelf", "--segments", "--wide", path).text
    lines = re.findall(r"^ +LOAD +(\w+) (\w+) \w+ (\w+) \w+ ..E", listing, re.MULTILINE)
    return [[int(field, 16) for field in line] for line in lines]


def system_library(soname):
    return f"/lib/x86_64-linux-gnu/{soname}"
