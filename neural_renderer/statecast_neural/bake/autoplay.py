"""Input that plays a game about which nothing is known but the names of its actions."""

import random
import re
from collections.abc import Iterator, Sequence

# Actions with these words tend to end the game, cover it or change the window.
_DISRUPTIVE = re.compile(
    r"cancel|quit|exit|pause|menu|escape|screen|debug|console|save|load|reset|restart|retry|toggle",
    re.IGNORECASE,
)


def playable(actions: Sequence[str]) -> list[str]:
    """The actions that are safe to press at random."""
    return sorted(action for action in actions if not _DISRUPTIVE.search(action))


def random_inputs(actions: Sequence[str], seed: int) -> Iterator[tuple[int, dict[str, float]]]:
    """Endless pairs of a number of ticks and the actions to hold for that long."""
    rng = random.Random(seed)
    choices = playable(actions)
    while True:
        held = rng.sample(choices, min(len(choices), rng.choice((0, 1, 2, 2, 3, 3))))
        yield rng.randint(6, 24), dict.fromkeys(held, 1.0)
