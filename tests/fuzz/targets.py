"""Each target damages a sound input, and uses it as a user would. Only a refusal may be raised."""

import dataclasses
import io
import json
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
import yaml
import zstandard
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer

from statecast import Boxes, Camera, Projector
from statecast.cli.play_joint import picture
from statecast.errors import StatecastError
from statecast.recording import Recording, layout, read_pictures, read_shots
from statecast.recording.summary import summarise
from statecast.render.contract import RendererConfig, Shot
from statecast.render.registry import load_renderer
from statecast.replay.cameras import read_rig
from statecast.scene.proxy import Proxy
from statecast.scene.snapshot import Snapshot
from statecast.scene.state import Scene
from statecast.wire import pictures, wire_pb2
from statecast_engine import World
from statecast_engine.checking.verdict import check
from statecast_engine.playing.policies import autoplay, find_policy
from statecast_engine.playing.scenery import Scenery
from statecast_engine.running import saves
from statecast_neural.joint.network import load_model
from statecast_neural.joint.playing import Match, choose_strategy
from statecast_neural.torch_device import CPU
from tests.fuzz import damage
from tests.kit.test_layers import FROZEN_SHOT as KIT_SHOT
from tests.neural import toy
from tests.neural.test_file import FROZEN_SHOT, SECOND_SHOT
from tests.recording import runs

ROOT = Path(__file__).parents[2]
CONFORMANCE = ROOT / "proto/statecast/v1/conformance"
LOOKS = ROOT / "tests/neural/fixtures"
MOTION = ROOT / "tests/motion/fixtures/version-1.safetensors"
WORLDS = ("bricks", "duel", "hunt-lessons", "quest", "race", "squad")
MAPS = ("part", "bone", "normal", "local", "motion")


@cache
def _renderer(name, version=None):
    return load_renderer(name, RendererConfig(version and LOOKS / f"version-{version}.look"))


def _small(shot):
    return dataclasses.replace(shot, camera=shot.camera.resized(40, 24))


def _draw(dice, shot):
    """The built-in look, or one of a game's, with a light network and a proxy."""
    name, version = dice.choice((("maps", None), ("look", None), ("look", None), ("look", 3)))
    return _renderer(name, version).open_stream({}).push(_small(shot))[0]


@cache
def _updates(name):
    if name == "busy":
        return [runs.busy_update(tick) for tick in range(10)]
    return [wire_pb2.ClientMessage.FromString((CONFORMANCE / f"{name}.bin").read_bytes()).update]


def updates(dice, _):
    """A refused update must leave the scene fit to draw."""
    scene, sent = Scene(), _updates(dice.choice(("scene", "scene", "skin", "busy")))
    for sound in [*sent, sent[-1]]:
        update = wire_pb2.Update.FromString(sound.SerializeToString())
        for _ in range(dice.choice((0, 1, 2, 3) if len(sent) == 1 else (0, 0, 0, 1))):
            damage.of_message(dice, update)
        with suppress(StatecastError):
            scene.apply(update)
    shots = [scene.shot(view) for view in scene.views] or [Shot(scene.snapshot(), runs.CAMERA)]
    pictures.encode_frame(_draw(dice, shots[0]), 0, depth=True, jpeg_quality=dice.choice((0, 80)))


def kernels(dice, _):
    """Boxes, proxies and cameras of every scale, straight into the projector and the marcher."""
    names = ("ball", "floor", "soldier", "house", "tree", "grass", "wall", "unheard of")
    kinds, rng = dice.choices(names, k=6), np.random.default_rng(dice.getrandbits(32))
    sound = toy.camera((1, 3, 6), width=dice.randint(1, 70), height=dice.randint(1, 40))
    arrays = {
        "poses": np.stack([toy.pose(rng.normal(0, 2, 3), turn=n) for n in range(6)]),
        "velocities": rng.normal(0, 2, (6, 3)),
        "colors": rng.random((6, 3)),
        "vertices": rng.uniform(-1, 1, (9, 3)),
        "triangles": rng.integers(0, 9, (12, 3)),
        "pose": sound.world_from_camera,
        "lens": sound.clip_from_camera,
    }
    for name in dice.choices([*arrays, "poses", "poses"], k=dice.randint(1, 2)):
        arrays[name] = damage.of_array(dice, arrays[name])
    poses, velocities, colors, vertices, triangles, pose, lens = arrays.values()
    boxes = Boxes(range(1, 7), poses, kinds, velocities, colors=colors)
    size = {"width": sound.width, "height": sound.height}
    camera = Camera(**size, world_from_camera=pose, clip_from_camera=lens)
    proxies = {"floor": Proxy(vertices, triangles), "grass": toy.FLOOR}
    Projector().compile(boxes, camera, proxies=proxies, extras=MAPS)
    _draw(dice, Shot(Snapshot(boxes, toy.DAY, {}, proxies), camera))


def looks(dice, folder):
    version = dice.choice((1, 2, 3, 3, 4, 4, 4))
    with zipfile.ZipFile(LOOKS / f"version-{version}.look") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    packed = files.pop("arrays.safetensors", None)
    arrays = safetensors.numpy.load(
        packed or zstandard.decompress(files.pop("arrays.safetensors.zst"))
    )
    way, path = dice.randrange(10), folder / "x.look"
    if way < 4:
        files["look.json"] = json.dumps(damage.of_tree(dice, json.loads(files["look.json"])))
    elif way < 8:
        for name in dice.choices(sorted(arrays), k=dice.randint(1, 2)):
            arrays[name] = np.ascontiguousarray(damage.of_array(dice, arrays[name]))
    files["arrays.safetensors"] = safetensors.numpy.save(arrays)
    if way == 8:
        name = dice.choice(sorted(files))
        files[name] = damage.of_bytes(dice, files[name][:3000]) + files[name][3000:]
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    if way == 9:
        data = path.read_bytes()
        path.write_bytes(data[:-300] + damage.of_bytes(dice, data[-300:]))
    shot = {1: FROZEN_SHOT, 4: KIT_SHOT}.get(version, SECOND_SHOT)
    load_renderer("look", RendererConfig(path)).open_stream({}).push(_small(shot))


def recordings(dice, folder):
    name = dice.choice(("format-1", "format-1-keyframes"))
    data, path = (ROOT / f"tests/recording/fixtures/{name}.mcap").read_bytes(), folder / "x.mcap"
    way = dice.randrange(4)
    if way == 0:
        path.write_bytes(damage.of_bytes(dice, data))
    elif way == 1:  # The index, which has no checksum that a reader must honour.
        path.write_bytes(data[:-1500] + damage.of_bytes(dice, data[-1500:]))
    else:
        path.write_bytes(_rewritten(dice, data))
    quiet = {"on_damage": lambda _: None}
    for use in (
        lambda: list(read_shots(path, **quiet)),
        lambda: list(read_pictures(path, **quiet)),
        lambda: Recording(path, **quiet).last.shot(),
        lambda: Recording(path, **quiet).at(dice.randrange(100)).shot(),
        lambda: Recording(path, **quiet).at_time(5 * dice.random()).shot(),
    ):
        with suppress(StatecastError):
            use()
    summarise(path)


def _rewritten(dice, data):
    """With damaged messages under sound checksums."""
    reader, out = make_reader(io.BytesIO(data)), io.BytesIO()
    summary, messages = reader.get_summary(), list(reader.iter_messages(log_time_order=False))
    writer = Writer(out, chunk_size=dice.choice((300, 10**5)), compression=CompressionType.NONE)
    writer.start(library=dice.choice((layout.LIBRARY, "other")))
    for schema in summary.schemas.values():
        writer.register_schema(schema.name, schema.encoding, schema.data)
    for each in summary.channels.values():
        writer.register_channel(each.topic, each.message_encoding, each.schema_id, each.metadata)
    topic = dice.choice(sorted({channel.topic for _, channel, _ in messages}))
    chosen = dice.choice([each for _, channel, each in messages if channel.topic == topic])
    way = dice.randrange(8)
    if way < 5:
        parsed = layout.MESSAGES[topic].FromString(chosen.data)
        damage.of_message(dice, parsed)
        chosen.data = parsed.SerializeToString()
    elif way == 5:
        chosen.data = damage.of_bytes(dice, chosen.data)
    elif way == 6:
        chosen.channel_id = dice.choice(list(summary.channels))
    else:
        chosen.log_time = dice.choice((0, 2**63, 2**64 - 1))
    for *_, each in messages:
        writer.add_message(each.channel_id, each.log_time, each.data, each.publish_time)
    writer.finish()
    return out.getvalue()


@cache
def _program(name):
    text = (ROOT / f"examples/worlds/{name}.yaml").read_text()
    return text, yaml.safe_load(text.replace(" on:", ' "on":'))  # To PyYAML a bare `on` is true.


def _play(world, policy=autoplay):
    for _ in range(6):
        world.step(*policy(world))
    Scenery().snapshot(world)


def worlds(dice, _):
    text, tree = _program(dice.choice(WORLDS))
    way = dice.randrange(8)
    if way == 0:
        text = damage.of_bytes(dice, text.encode()).decode(errors="replace")
    else:
        text = damage.of_text(dice, text) if way < 4 else json.dumps(damage.of_tree(dice, tree))
    check(text, ticks=4) if dice.random() < 0.2 else _play(World(text))


def _tensors(path):
    with safetensors.safe_open(path, "np") as file:
        return file.metadata(), {name: file.get_tensor(name) for name in sorted(file.keys())}


def _damage_tensors(dice, metadata, key, arrays):
    way, name = dice.randrange(8), dice.choice(list(arrays))
    if way < 3:
        metadata[key] = json.dumps(damage.of_tree(dice, json.loads(metadata[key])))
    elif way == 3:
        del arrays[name]
    else:
        arrays[name] = np.ascontiguousarray(damage.of_array(dice, arrays[name]))


def _worm(model):
    worm = {"size": [1, 1, 1], "motion": {"model": str(model), "separation": 3}}
    return World({"types": {"worm": worm}, "entities": {"worm": {"places": [[0, 0], [2, 0]]}}})


def motion_models(dice, folder):
    metadata, arrays = _tensors(MOTION)
    _damage_tensors(dice, metadata, "statecast.motion", arrays)
    safetensors.numpy.save_file(arrays, folder / "x.safetensors", metadata)
    _play(_worm(folder / "x.safetensors"))


def joint_models(dice, folder):
    metadata, arrays = _tensors(ROOT / "tests/joint/format-1.safetensors")
    _damage_tensors(dice, metadata, "statecast.joint", arrays)
    safetensors.numpy.save_file(arrays, folder / "x.safetensors", metadata)
    model = load_model(folder / "x.safetensors", CPU)
    match = Match(model, choose_strategy(model.settings.game, None, 0), passes=2)
    match.step("dg")
    picture(match, (64, 32))


def saved_worlds(dice, folder):
    """Anyone can compute the checksum."""
    if dice.random() < 0.3:
        _play(world := _worm(MOTION))
        world.save(folder / "x.save")
        metadata, arrays = _tensors(folder / "x.save")
        name = dice.choice([name for name in arrays if name.startswith(("memory/", "column/:"))])
        arrays[name] = np.ascontiguousarray(damage.of_array(dice, arrays[name]))
    else:
        metadata, arrays = _tensors(ROOT / "tests/engine/fixtures/version-1.save")
        _damage_tensors(dice, metadata, "world", arrays)
    metadata["sha256"] = saves._checksum(metadata["world"], arrays)
    safetensors.numpy.save_file(arrays, folder / "x.save", metadata)
    _play(World.load(folder / "x.save"))


def scripts(dice, folder):
    sound = "0-3 d\n1-2 red: f\n2 blue struck damage=30\n1 mouse 4 5\n2 pointer 1 2\n"
    sound += "0 camera 0 3 28 looks at 0 1 10\n4 camera 6 12 0 looks at 9 2 -31\n3 red step speed=2"
    text = damage.of_text(dice, sound).encode()
    (folder / "x.txt").write_bytes(damage.of_bytes(dice, text) if dice.random() < 0.2 else text)
    world = World(_program("duel")[0])
    _play(world, find_policy(str(folder / "x.txt"), world.program))


def camera_paths(dice, folder):
    sound = [
        {"time": n, "at": [n, 2, 6], "look_at": [0, 0, n / 2], "fov": 40 + n} for n in range(3)
    ]
    text = dice.choice((json.dumps, yaml.safe_dump))(damage.of_tree(dice, sound)).encode()
    (folder / "x.yaml").write_bytes(damage.of_bytes(dice, text) if dice.random() < 0.3 else text)
    circle = damage.of_text(dice, "orbit:7,distance=4,height=2,angle=30,seconds=5")
    recording = Recording(ROOT / "tests/recording/fixtures/format-1.mcap")
    shot = recording.last.shot()
    rig = read_rig(circle if dice.random() < 0.3 else str(folder / "x.yaml"), recording, shot, 0.0)
    for seconds in (0, 0.5, 1, 7):
        Projector().compile(shot.scene.boxes, rig.camera(shot.scene, seconds, shot.camera))


_OF_SCENES = (updates, kernels, looks, recordings, camera_paths)
_OF_WORLDS = (worlds, saved_worlds, scripts, motion_models, joint_models)
TARGETS = {f.__name__: f for f in (*_OF_SCENES, *_OF_WORLDS)}
