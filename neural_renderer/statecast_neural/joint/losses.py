"""What one step of training minimises. Random numbers come from the CPU, on any device."""

from dataclasses import replace

import torch
from torch import Generator, Tensor
from torch.nn import functional

from statecast_neural.joint.examples import Steps
from statecast_neural.joint.network import Canvas, JointModel, Output, Situation

_UNSETTLED = 0.2  # The share of pictures that are begun while their state is still to predict.
_FORGETFUL = 0.4  # The share that are not shown the frame before.
_MOST_BLUR = 0.6  # Noise on the frame before, since in play that is the model's own.
_KEPT = 0.4  # The share of a picture's patches that a step works on; those that differ come first.
_FOREGROUND = 3.0  # The weight of a pixel that differs from the mean frame, beside 1 for all.
_DIFFERENT = 0.4


def state_losses(model: JointModel, steps: Steps, rows: Tensor, dice: Generator) -> Tensor:
    """(rows,), with the picture's tokens masked."""
    now = _situation(model, steps, rows, dice)
    return _state_losses(model, steps, rows, model(now))


def joint_losses(
    model: JointModel, steps: Steps, frames: Tensor, rows: Tensor, dice: Generator
) -> tuple[Tensor, Tensor]:
    """The picture's loss and the state's. `frames` has one for each row of `steps`."""

    def uniform(*shape: int) -> Tensor:
        return torch.rand(shape, generator=dice).to(model.device)

    count, on_host = len(rows), rows.cpu()
    clean, last = (model.patches(frames[on_host - back].to(model.device)) for back in (0, 1))
    interest = _differences(clean).mean(-1) + 0.3 * _differences(last).mean(-1)
    lots = uniform(*interest.shape).log() / (interest + 0.02)
    places = lots.topk(max(round(_KEPT * lots.shape[1]), 1)).indices
    kept = torch.arange(count, device=model.device)[:, None], places
    clean, last = clean[kept], last[kept]

    # The state is predicted beside pure noise, so that the picture cannot give it away.
    is_settled = (uniform(count) > _UNSETTLED).float()
    time = uniform(count) ** 3 * is_settled
    noise, blur = torch.randn((2, *clean.shape), generator=dice).to(model.device)
    canvas = Canvas(
        places=places,
        noisy=noise.lerp(clean, time[:, None, None]),
        time=time,
        last=last + blur * uniform(count, 1, 1) * _MOST_BLUR,
        has_last=(uniform(count) > _FORGETFUL).float(),
        settled=steps.states[rows - 1 + is_settled.long()],
        is_settled=is_settled,
    )
    output = model(_situation(model, steps, rows, dice, 1 - is_settled), canvas)
    errors = functional.smooth_l1_loss(output.picture, clean, reduction="none", beta=0.3)
    picture = (errors * (1 + _FOREGROUND * _differences(clean))).mean()
    return picture, (_state_losses(model, steps, rows, output) * (1 - is_settled)).mean()


def _differences(patches: Tensor) -> Tensor:
    """From 0 for the mean frame's own levels to 1."""
    return patches.abs().div_(_DIFFERENT).clamp_(max=1)


def _situation(
    model: JointModel, steps: Steps, rows: Tensor, dice: Generator, guesses: Tensor | None = None
) -> Situation:
    texts = model.text(("", *model.settings.game.strategies))
    now = Situation(steps.states[rows - 1], steps.keys(rows), texts[steps.strategies[rows]])
    if model.settings.shape.state_loss != "flow":
        return now
    change = model.coding.change(now.state, steps.states[rows])
    time = torch.rand(len(rows), 1, generator=dice).to(model.device)
    noise = torch.randn(change.shape, generator=dice).to(model.device)
    guess = torch.cat([noise.lerp(change, time), time], dim=1)
    return replace(now, guess=guess if guesses is None else guess * guesses[:, None])


def _state_losses(model: JointModel, steps: Steps, rows: Tensor, output: Output) -> Tensor:
    now, after = steps.states[rows - 1], steps.states[rows]
    events = functional.binary_cross_entropy_with_logits(
        output.events, steps.events[rows], reduction="none"
    )
    if model.settings.shape.state_loss == "gated":
        return model.coding.gated_loss(now, after, output.state) + events.sum(-1)
    errors = (output.state[..., 0] - model.coding.change(now, after)).square()
    return errors.sum(-1) + events.sum(-1)
