"""Test programs: source files whose first lines say how to build them (see docs/testing.md)."""
import dataclasses
import re
import shlex
import shutil
from pathlib import Path

from . import places
from .commands import succeed


@dataclasses.dataclass
class Program:
    source: Path
    what: str
    build: str
    needs: str = ""
    ends: str = "exit 0"

    @property
    def count_varies(self):
        return self.what.endswith("(count varies)")

    def compile(self, folder, env=None):
        paths = {"{src}": self.source, "{out}": folder / self.source.stem}
        line = re.sub(r"\{src\}|\{out\}", lambda field: shlex.quote(str(paths[field[0]])), self.build)
        succeed("sh", "-c", line, cwd=folder, env={"GOPROXY": "off"} | (env or {}))


def read_folder(folder):
    found = {}
    for source in sorted(filter(Path.is_file, folder.iterdir())):
        fields = dict(re.findall(r"^// (what|build|needs|ends): (.*)$", source.read_text(), re.MULTILINE))
        if fields:
            found[source.stem] = Program(source, **fields)
        elif source.suffix not in ("", ".h", ".md", ".sql", ".lua"):
            raise SystemExit(f"{source}: no header; see docs/testing.md")
    return found


CASES = read_folder(places.TESTS / "cases")
PROGRAMS = CASES | read_folder(places.TESTS / "programs")

for _name, _case in CASES.items():
    if _case.needs not in ("static", "process"):
        raise SystemExit(f"{_case.source}: 'needs' must be 'static' or 'process'")


def copy_built(key, name, compile_into):
    for file in places.built_once(key, compile_into).iterdir():
        if file.is_file():
            shutil.copy(file, ".")
    return Path(name).absolute()


def build(name):
    """Put a program, with its side libraries, in the current folder. Returns its path."""
    return copy_built(name, name, PROGRAMS[name].compile)
