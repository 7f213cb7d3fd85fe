"""Instructions as objdump shows them."""
import functools
import re

from .commands import succeed

IDLE_PREFIXES = r"^((data16|cs|addr32|rex\.W|repz(?= ret)) )+"  # Inlay leaves out those that have no effect
PREFIXES = r"^((lock|rep|repz|repnz|bnd|notrack) )+"


def plain(text):
    """Without the names and comments, on which disassemblers need not agree."""
    text = re.sub(r"(0x)?(\w+) <.*", r"0x\2", text.partition("#")[0])
    return re.sub(IDLE_PREFIXES, "", " ".join(text.split()))


@functools.cache
def instructions(path, objdump="objdump"):
    """The plain text at each address."""
    listing = succeed(objdump, "--disassemble", "--no-show-raw-insn", path).text
    return {int(address, 16): plain(text) for address, text in re.findall(r"^ +(\w+):\t(.*)$", listing, re.MULTILINE)}


def opcode(text):
    return re.sub(PREFIXES, "", text).split()[0]
