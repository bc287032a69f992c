"""The X.mcap|FOLDER|WORLD arguments of `export`, `train motion` and `eval --motion`."""

from statecast.errors import InputError
from statecast.storage import Location

WORLD_SUFFIXES = (".yaml", ".yml", ".json")


def files_of(source: Location) -> list[Location]:
    """A folder's recordings, or else the file itself."""
    if not source.is_folder():
        return [source]
    found = [f for f in source.children() if f.suffix == ".mcap" and not f.name.startswith(".")]
    if not found:
        raise InputError(f"{source} has no .mcap file in it")
    return found
