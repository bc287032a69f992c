"""The author's files: the world that is edited, and an output that loses no earlier one."""

import difflib
import itertools
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from statecast.errors import InputError
from statecast.files import atomic_output
from statecast.files import check_output as check_writable
from statecast_engine.authoring.writing import quoted
from statecast_engine.document.reading import read_text
from statecast_engine.language.program import Program


@dataclass(frozen=True)
class Original:
    path: Path
    text: str
    """With \\n between its lines."""
    newline: str

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path)
        return cls(path, re.sub(r"\r\n?", "\n", text), "\r\n" if "\r\n" in text else "\n")

    def difference(self, text: str) -> str:
        name = str(self.path)
        old, new = self.text.split("\n"), text.split("\n")
        lines = difflib.unified_diff(old, new, name, name, n=1, lineterm="")
        return "".join("".join(c if c.isprintable() else " " for c in n) + "\n" for n in lines)

    def carried(self, text: str, output: Path) -> str:
        """A changed text as `output` should hold it: its `reference` still finds the picture."""
        picture = Program(text).document.reference
        moves = self.path.parent.resolve() != output.parent.resolve()
        if picture and moves and not Path(picture).is_absolute():
            path = quoted(path_from(output, self.path.parent / picture))
            value = rf"""(?:"(?:\\.|[^"\\])*"|'(?:''|[^'])*'|{re.escape(picture)})"""
            pattern = rf"""(?im)((?:^|[{{,])[ \t]*["']?reference["']?\s*:\s*){value}"""
            text = re.sub(pattern, lambda match: match[1] + path, text, count=1)
        return text.replace("\n", self.newline)


def path_from(world: Path, picture: Path) -> str:
    try:
        return Path(os.path.relpath(picture.resolve(), world.parent.resolve())).as_posix()
    except ValueError:  # They are on two drives.
        return picture.resolve().as_posix()


def check_output(output: Path, edited: Path | None, picture: Path | None) -> None:
    """Before any long work is spent on it."""
    if picture and output.exists() and output.samefile(picture):
        raise InputError(f"{output} is the picture itself; write to another file")
    if output.suffix.lower() == ".json" and not (edited and edited.suffix.lower() == ".json"):
        raise InputError(f"the author writes YAML; name the file {output.with_suffix('.yaml')}")
    check_writable(output)


def write_keeping(output: Path, text: str) -> Path | None:
    """Gives the copy that was made of the file that stood there, if one did."""
    with atomic_output(output) as partial:
        partial.write_bytes(text.encode())
        if not output.exists():
            return None
        shutil.copymode(output, partial)
        names = (output.with_name(f"{output.name}.{n}.bak") for n in itertools.count(1))
        backup = next(name for name in names if not os.path.lexists(name))
        with atomic_output(backup) as copy:
            shutil.copy2(output, copy)
        return backup
