"""The takes that `train motion` and `eval --motion` read: of recordings, or of a world played."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from statecast.cli.progress import counted
from statecast.cli.sources import WORLD_SUFFIXES, files_of
from statecast.errors import InputError
from statecast.storage import Location
from statecast_neural.motion.file import RATE
from statecast_neural.motion.labels import check_source
from statecast_neural.motion.takes import SHORTEST, Take, read_takes

_SIZE = (960, 540)


@contextmanager
def recordings(sources: Sequence[str], seeds: range, seconds: float) -> Iterator[list[Location]]:
    """A world program is played once for each seed, into files that go when the block ends."""
    if not 2 < seconds <= 86_400:
        raise InputError(f"an episode lasts from 2 to 86,400 seconds, not {seconds:g}")
    with tempfile.TemporaryDirectory(prefix="statecast-") as scratch:
        found: list[Location] = []
        for number, source in enumerate(map(Location.of, sources)):
            if source.suffix in WORLD_SUFFIXES and not source.is_folder():
                found += _played(source, seeds, seconds, Path(scratch) / str(number))
            else:
                found += files_of(source)
        yield found


def _played(world: Location, seeds: range, seconds: float, stem: Path) -> Iterator[Location]:
    from statecast_engine.document.reading import read_text
    from statecast_engine.language.program import Program
    from statecast_engine.playing.episodes import Episode

    with world.fetched() as path:
        text = read_text(path)
    if not Program(text, str(world)).symbols.jointed:
        raise InputError(f"{world} has no jointed character; give a type a `skeleton`")
    for seed in counted(seeds, "Playing", len(seeds)):
        output = Location.of(f"{stem}-{seed}.mcap")
        Episode(text, str(world), seed, seconds, _SIZE)(output)
        yield output


def takes_of(files: Sequence[Location], actions: str) -> list[tuple[Location, Take]]:
    check_source(actions)
    found = [(f, t) for f in counted(files, "Reading", len(files)) for t in read_takes(f, actions)]
    if not found:
        where = files[0] if len(files) == 1 else "the recordings"
        raise InputError(
            f"no character with bones is in {where} for {SHORTEST / RATE:g} seconds on end"
        )
    return found
