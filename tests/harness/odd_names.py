"""A program whose path, arguments, symbols and source hold all that could be mistaken for a format's syntax."""
import os
from pathlib import Path

from .commands import succeed

# Each symbol, and how reports show it.
NAMES = {
    b"</script><script>document.title='broken'</script>": "</script><script>document.title='broken'</script>",
    b"<!--<script>": "<!--<script>",
    b'say "hi", it\'s &amp; \\N': 'say "hi", it\'s &amp; \\N',
    b"semi;colon": "semi;colon",
    b"ends in 12": "ends in 12",
    b"two\nlines": "two\\x0alines",
    b"=1+2": "=1+2",
    b"(7) numbered": "(7) numbered",
    b"not\xff\xc0utf8": "not\\xff\\xc0utf8",
    "größe".encode(): "größe",
}
FOLDER, SHOWN_FOLDER = b'=</b>, "a";\xff', '=</b>, "a";\\xff'
SOURCE, SHOWN_SOURCE = "<!--\n.c", "<!--\\x0a.c"
COMMENT = b'/* </script><!-- "a", b; \xff */'
SHOWN_COMMENT = '/* </script><!-- "a", b; \\xff */'
CALLS = 3  # of each


def build():
    """Returns the program's path. Its first function is on line 2."""
    folder = Path(os.fsdecode(FOLDER)).absolute()
    folder.mkdir(parents=True)
    functions = [b"void odd%d(void) { sink++; } %s\n" % (i, COMMENT) for i in range(len(NAMES))]
    calls = b"".join(b"odd%d(); " % i for i in range(len(NAMES)))
    main = b"int main(void) { for (int i = 0; i < %d; i++) { %s } }\n" % (CALLS, calls)
    (folder / SOURCE).write_bytes(b"".join([b"volatile int sink;\n", *functions, main]))
    succeed("gcc", "-g", "-Wl,-q", SOURCE, "-o", "odd", cwd=folder)
    succeed("objcopy", *(f"--redefine-sym=odd{i}={os.fsdecode(name)}" for i, name in enumerate(NAMES)), folder / "odd")
    return folder / "odd"
