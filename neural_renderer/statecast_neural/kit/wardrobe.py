"""A kit as flat tables, so that a whole scene is dressed by a few operations on arrays."""

import numpy as np

from statecast_neural.kit.model import HABITS, MOST_SWINGS, STATES, USES, Form, Kit, Model, Swing

_STILL = Swing((0, 0, 0), 0, 0)
_LIKE = {"dead": "destroyed", "destroyed": "dead", "hand": "arm", "foot": "leg"}


class Wardrobe:
    """Each table by model has one more row, last, which answers for -1: no model."""

    def __init__(self, kit: Kit) -> None:
        models = [*kit.models.values(), Model()]
        self.index = {name: row for row, name in enumerate(kit.models)}
        self.coverings = [model.covering for model in models if model.covering]
        covered = np.array([model.covering is not None for model in models])
        self.covering = np.where(covered, np.cumsum(covered) - 1, -1)
        self.has_forms = np.array([bool(model.forms) for model in models]) & ~covered
        self.habit = np.array([HABITS.index(model.habit) for model in models])
        self.stride = np.array([model.stride for model in models])
        self.takes_paint = np.array([model.takes_paint for model in models])
        self.sprinkles = np.array([self.index.get(model.sprinkles, -1) for model in models])
        self.sprinkles[~self.has_forms[self.sprinkles]] = -1
        self.jointed = np.array([any(f.use == "torso" for f in model.forms) for model in models])
        self.palette_size = np.array([len(model.palette) for model in models])
        most = self.palette_size.max()
        self.palette = np.array([np.resize(model.palette, (most, 3)) for model in models])

        forms = [form for model in models for form in model.forms]
        number = {form: row for row, form in enumerate(forms)}
        chosen = [[[number[f] for f in _serving(m, use)] for use in USES] for m in models]
        most = max(len(each) for model in chosen for each in model) or 1
        # (models, uses, most) forms. Short lists repeat.
        self.choices = np.array([[np.resize(e or 0, most) for e in model] for model in chosen])
        self.choice_count = np.array([[len(each) for each in model] for model in chosen])
        self.size = np.array([form.size for form in forms]).reshape(-1, 3)
        self.use = np.array([USES.index(form.use) for form in forms], int)
        self.tint = np.array([form.tint for form in forms]).reshape(-1, 3)
        self.halos = [form.halo for form in forms if form.halo is not None]
        haloed = np.array([form.halo is not None for form in forms], bool)
        self.halo = np.where(haloed, np.cumsum(haloed) - 1, -1)
        self.halo_reach = np.array([form.halo_reach for form in forms]).reshape(-1, 3)
        self.piece_count = np.array([len(form.pieces) for form in forms], int)
        self.first_piece = np.cumsum(self.piece_count) - self.piece_count

        pieces = [piece for form in forms for piece in form.pieces]
        self.keys = tuple(dict.fromkeys(piece.key for piece in pieces))
        place = {key: row for row, key in enumerate(self.keys)}
        self.key = np.array([place[piece.key] for piece in pieces], int)
        self.roughness = np.array([kit.roughness.get(key, 0.0) for key in self.keys])
        self.form_from_box = np.array([p.form_from_box for p in pieces], float).reshape(-1, 3, 4)
        swings = [(*p.swings, *[_STILL] * MOST_SWINGS)[:MOST_SWINGS] for p in pieces]
        # (pieces, MOST_SWINGS, 5): the pivot's Y and Z, angle, phase, and whether it is one way.
        self.swings = np.array(
            [[(*s.pivot[1:], s.angle, s.phase, s.one_way) for s in each] for each in swings], float
        ).reshape(-1, MOST_SWINGS, 5)


def _serving(model: Model, use: str) -> list[Form]:
    for wanted in (use, _LIKE.get(use), ""):
        if found := [form for form in model.forms if form.use == wanted]:
            return found
    return [form for form in model.forms if form.use in STATES]
