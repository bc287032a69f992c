"""Plays a world straight into a recording, with no service and no drawing."""

import math
from dataclasses import dataclass, replace

from statecast import limits
from statecast.errors import InputError
from statecast.recording import Recorder
from statecast.scene.boxes import Boxes
from statecast.scene.snapshot import Event, Snapshot
from statecast.scene.state import Scene
from statecast.storage import Location
from statecast.wire import codec, recording_pb2, wire_pb2
from statecast.wire.changes import ChangeTracker
from statecast_engine.language.program import Program
from statecast_engine.playing.boxes import FACTS_ID
from statecast_engine.playing.cameras import viewpoints
from statecast_engine.playing.exposure import hidden_values, protagonists
from statecast_engine.playing.policies import Script, find_policy
from statecast_engine.playing.scenery import Scenery, wire_events
from statecast_engine.running.world import World

_ENDING_SECONDS = 0.5  # The last state is held, so that some frame of any rate shows it.


@dataclass(frozen=True)
class Episode:
    """It holds texts, not paths, so that it plays on any machine, and always to the same bytes."""

    text: str
    source: str  # What errors call the program.
    seed: int
    seconds: float  # Unless the game ends sooner.
    size: tuple[int, int]
    policy: str = "auto"
    script: str | None = None  # The text of the file that `policy` names.
    rate: int | None = None  # Ticks a second, in place of the program's.

    def __call__(self, output: Location) -> None:
        world = World(at_rate(Program(self.text, self.source), self.rate), seed=self.seed)
        with output.output() as path, Recorder(path, flush_seconds=math.inf) as recorder:
            players = world.program.players.items()
            actions = [f"{name}/{key}" for name, player in players for key in player.keys]
            recorder.write_setup(recording_pb2.Setup(adapter="a world program", actions=actions))
            self._play(world, recorder)

    def _play(self, world: World, recorder: Recorder) -> None:
        program, views = world.program, viewpoints(world)
        policy = (
            find_policy(self.policy, program)
            if self.script is None
            else Script(self.script, program, self.policy)
        )
        scenery, tracker, scene = Scenery(), ChangeTracker(), Scene()
        tick, ticks, held = 0, max(round(self.seconds / program.dt), 1), False
        cast = protagonists(world)
        while tick < ticks:
            snapshot = _with_hidden_values(scenery.snapshot(world), world, cast)
            update = tracker.update(_at_rest(snapshot) if held else snapshot)
            update.tick, update.time = tick, tick * program.dt
            update.events.extend(() if held else map(codec.encode_event, _events(world)))
            for number, view in enumerate(views):
                camera = codec.encode_camera(view.camera(world, *self.size))
                update.views.append(wire_pb2.View(id=number, camera=camera))
            scene.apply(update)
            recorder.write_update(update, scene)
            tick += 1
            if not world.outcome:
                world.step(*policy(world))
            elif not held:
                ticks, held = tick + math.ceil(_ENDING_SECONDS / program.dt), True


def at_rate(program: Program, rate: int | None) -> Program:
    """Makes a program that no world runs yet tick so many times a second."""
    if rate and rate != program.document.physics.rate:
        if program.driven:
            raise InputError(f"{program.source} has a motion model, which keeps to its own rate")
        program.document.physics = program.document.physics.model_copy(update={"rate": rate})
        program.dt = 1 / rate
    return program


def _events(world: World) -> list[Event]:
    """With the refusals and the ending, which a model of the rules has to learn too."""
    refusals = [
        Event("refused", 0, {"action": each.action, "by": each.actor or "", "reason": each.reason})
        for each in world.report.refusals
    ]
    ending = [Event(world.outcome, 0, {"text": world.state.ending})] if world.outcome else []
    events = wire_events(world.report, signed=world.program.actions)
    return [*events, *refusals, *ending][-limits.EVENTS :]


def _with_hidden_values(scene: Snapshot, world: World, cast: list[str]) -> Snapshot:
    """They go to the facts, which no renderer draws."""
    values = world.facts | hidden_values(world, cast)
    if len(values) > limits.ATTRIBUTES:
        return scene
    facts = replace(scene.entities[FACTS_ID], attributes=values)
    return replace(scene, entities={**scene.entities, FACTS_ID: facts})


def _at_rest(scene: Snapshot) -> Snapshot:
    was = scene.boxes
    boxes = Boxes(
        was.ids, was.world_from_box, was.categories, None, was.kinds, was.bones, was.colors
    )
    return replace(scene, boxes=boxes, input={})
