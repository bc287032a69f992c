"""Files by path or by URL, through fsspec. A path is taken as it is written, never as a pattern."""

import hashlib
import json
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from statecast.errors import InputError
from statecast.files import OutputError, atomic_output

_URL = re.compile(r"[A-Za-z][\w+.-]+(://|::)")
_STAMP_BYTES = 2**18


@dataclass(frozen=True)
class Location:
    """A file or a folder. It holds only its name, so it can be sent to another machine."""

    url: str

    @classmethod
    def of(cls, where: "Location | Path | str") -> "Location":
        return where if isinstance(where, Location) else cls(os.fspath(where))

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "Location":
        if not _URL.match(self.url):
            return Location(str(Path(self.url, name)))
        return Location(f"{self.url.rstrip('/')}/{name}")

    @property
    def local(self) -> Path | None:
        """Its path, unless it is a URL."""
        return None if _URL.match(self.url) else Path(self.url)

    @property
    def name(self) -> str:
        return self.local.name if self.local else self.url.rstrip("/").rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def parent(self) -> "Location":
        if self.local:
            return Location(str(self.local.parent))
        return Location(self.url.rstrip("/").rpartition("/")[0])

    def absolute(self) -> "Location":
        return Location(str(self.local.absolute())) if self.local else self

    def exists(self) -> bool:
        system, path = self._resolved()
        system.invalidate_cache()  # Other processes write here too.
        return bool(system.exists(path))

    def is_folder(self) -> bool:
        system, path = self._resolved()
        return bool(system.isdir(path))

    def children(self) -> list["Location"]:
        """By name. A folder that is not there has none."""
        system, path = self._resolved()
        if not self.exists() or not self.is_folder():
            return []
        found = (each.rstrip("/") for each in system.ls(path, detail=False))
        return [self / each.rpartition("/")[2] for each in sorted(found) if each != path]

    def make_folder(self) -> None:
        system, path = self._resolved()
        with self._writing():
            system.makedirs(path, exist_ok=True)

    def open(self) -> BinaryIO:
        """For reading."""
        try:
            if self.local:
                return self.local.open("rb")
            system, path = self._resolved()
            file: BinaryIO = system.open(path, "rb")
        except OSError as error:
            raise InputError(f"cannot read {self}: {error.strerror or repr(error)}") from error
        return file

    def stamp(self) -> str:
        """Tells one state of a file from another, without reading all of it."""
        with self.open() as file:
            digest = hashlib.sha256(file.read(_STAMP_BYTES))
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _STAMP_BYTES, 0))
            digest.update(file.read(_STAMP_BYTES))
        changed = self.local.stat().st_mtime_ns if self.local else 0
        return f"{size}-{changed}-{digest.hexdigest()[:16]}"

    @contextmanager
    def fetched(self) -> Iterator[Path]:
        """Gives a local file to read, for as long as the block lasts."""
        if self.local:
            yield self.local
            return
        with tempfile.TemporaryDirectory() as folder:
            with self.open() as source, (path := Path(folder, self.name)).open("wb") as target:
                shutil.copyfileobj(source, target)
            yield path

    @contextmanager
    def output(self) -> Iterator[Path]:
        """Gives a local file, which takes this place, whole, if the block succeeds."""
        if self.local:
            with self._writing(), atomic_output(self.local) as partial:
                yield partial
            return
        system, path = self._resolved()
        with tempfile.TemporaryDirectory() as folder:
            yield (partial := Path(folder, f"output{self.suffix}"))
            staged = f"{path}.{secrets.token_hex(6)}"
            with self._writing():
                system.put_file(str(partial), staged)
                self._rename(staged, path)

    def read_json(self) -> Any:
        with self.open() as file:
            try:
                return json.load(file)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{self} is not JSON: {error}") from None

    def write_json(self, value: object) -> None:
        with self.output() as partial, self._writing():
            partial.write_text(json.dumps(value, indent=1) + "\n")

    def remove(self) -> None:
        """With all that is in it, if it is there."""
        if self.local and self.local.is_dir():
            shutil.rmtree(self.local, ignore_errors=True)
            return
        system, path = self._resolved()
        with suppress(FileNotFoundError):
            if not self.is_folder():
                system.rm_file(path)
                return
            for child in self.children():
                child.remove()
            with suppress(OSError):  # An object store has no folders.
                system.rmdir(path)

    def _rename(self, source: str, target: str) -> None:
        system, _ = self._resolved()
        if "file" in system.protocol:
            Path(source).replace(target)
        else:
            system.cp_file(source, target)
            system.rm_file(source)

    def _resolved(self) -> tuple[Any, str]:
        import fsspec

        if self.local:
            return fsspec.filesystem("file"), self.local.absolute().as_posix()
        try:
            system, path = fsspec.core.url_to_fs(self.url)
        except (ImportError, ValueError) as error:
            raise InputError(f"cannot reach {self}: {error}") from None
        return system, path

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(self.url, error) from error
