"""The HUD: text and bars from the state, drawn over a finished frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from statecast.arrays import U8
from statecast_engine.language.scope import Scope
from statecast_engine.running.failures import Blame
from statecast_engine.running.world import World
from statecast_engine.state.colors import srgb

_LONGEST = 200  # Letters of one item.


@dataclass(frozen=True)
class Item:
    text: str
    at: str = "bottom"
    color: str = "white"
    fill: float | None = None
    """Of its bar, from 0 to 1."""


def items(world: World, players: Sequence[str]) -> list[Item]:
    """What the view that these players share shows now."""
    program, found, blame = world.program, [], Blame()
    with blame.catching(program.source, world.tick):
        for display in program.hud:
            source = display.source
            if source.player and source.player not in players:
                continue
            blame.label, blame.line = "the HUD", display.line
            player = program.players.get(source.player or next(iter(players), ""))
            run = world.watch()
            scope = player.scope(run) if player else Scope(run, self=np.zeros(1, np.int64))
            if display.when and not display.when.evaluate(scope)[0]:
                continue
            fill = None
            if display.bar:
                share = display.bar.evaluate(scope)[0] / display.max.evaluate(scope)[0]
                fill = float(np.clip(np.nan_to_num(share), 0, 1))
            text = display.text(scope) if display.text else ""
            found.append(Item(text, source.at, source.color, fill))
    return found


def ending(world: World) -> list[Item]:
    if not world.outcome:
        return []
    won = world.outcome == "won"
    text = world.state.ending or ("You win" if won else "You lose")
    return [Item(text, "center", "gold" if won else "tomato")]


@lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont:
    """pygame's FreeSans, since Pillow's own font has no accents."""
    found = find_spec("pygame")
    assert found and found.origin
    return ImageFont.truetype(str(Path(found.origin).with_name("freesansbold.ttf")), size)


@lru_cache(maxsize=256)
def _lettering(text: str, color: str, size: int, widest: int) -> Image.Image:
    font, edge = _font(size), max(1, round(size / 14))
    if (length := font.getlength(text)) > widest and size > 9:
        return _lettering(text, color, max(int(size * widest / length), 9), widest)
    tile = Image.new("RGBA", (int(length) + 2 * edge + 1, round(size * 1.3)))
    ImageDraw.Draw(tile).text(
        (edge, size // 8), text, srgb(color), font, stroke_width=edge, stroke_fill=(15, 15, 20, 210)
    )
    return tile


@lru_cache(maxsize=256)
def _bar(filled: int, color: str, width: int, height: int, from_right: bool) -> Image.Image:
    tile = Image.new("RGBA", (width + 4, height + 7))
    pen = ImageDraw.Draw(tile)
    pen.rounded_rectangle((0, 0, width + 3, height + 3), 3, (15, 15, 20, 170))
    if filled:
        start = 2 + (width - filled) * from_right
        pen.rounded_rectangle((start, 2, start + filled - 1, height + 1), 2, srgb(color))
    return tile


def overlay(rgb: U8, shown: Sequence[Item]) -> U8:
    if not shown:
        return rgb
    picture = Image.fromarray(rgb)
    width, height = picture.size
    size = max(round(min(height, width * 0.75) / 23), 9)
    stacks: dict[str, list[Image.Image]] = {}
    for item in shown:
        stack, large = stacks.setdefault(item.at, []), 1 + (item.at == "center")
        for line in item.text[:_LONGEST].splitlines():
            stack.append(_lettering(line, item.color, size * large, int(width * 0.94)))
        if item.fill is not None:
            length, right = size * 10, "right" in item.at
            stack.append(_bar(round(item.fill * length), item.color, length, size // 2, right))
    margin = size * 2 // 3
    for at, stack in stacks.items():
        room = height - sum(tile.height for tile in stack)
        y = margin if "top" in at else room - margin if "bottom" in at else room * 2 // 5
        for tile in stack:
            spare = width - tile.width
            x = margin if "left" in at else spare - margin if "right" in at else spare // 2
            picture.paste(tile, (x, y), tile)
            y += tile.height
    return np.asarray(picture)
