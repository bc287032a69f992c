"""For each row of docs/limits.md, a way to go past it. Each takes a scratch folder."""

import json
import struct
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import safetensors.numpy
import zstandard

from statecast import Camera, limits
from statecast.chat.contract import Message
from statecast.chat.endpoint import Endpoint
from statecast.dataset.planning import Wishes
from statecast.errors import InputError
from statecast.godot.project import find_project
from statecast.recording import Recording, layout, read_updates
from statecast.render.contract import ModelChoice, RendererConfig
from statecast.render.registry import load_renderer
from statecast.replay.cameras import read_rig
from statecast.scene.state import Scene
from statecast.service import Service, recordings
from statecast.wire import codec
from statecast.wire import wire_pb2 as wire
from statecast_engine import World
from statecast_engine.authoring.author import Author
from statecast_neural.assets.folder import read_library
from statecast_neural.assets.mesh_file import read_mesh_file
from statecast_neural.diffusion import options, plan
from statecast_neural.joint import file as joint_file
from statecast_neural.motion import file as motion_file
from tests.chat import server
from tests.cli.running import run
from tests.service.rig import ANY_PORT, Counter, Dealer, cube, view

TESTS = Path(__file__).parents[1]
MOTION = TESTS / "motion/fixtures/version-1.safetensors"
JOINT = TESTS / "joint/format-1.safetensors"
RECORDING = TESTS / "recording/fixtures/format-1.mcap"


def huge(path, start=b""):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(2**33)  # It takes no room.
    return path


def sent(count=1, **fields):
    """An update with these fields so many times over: a list grows when messages are joined."""

    def send(_):
        made = {name: value() if callable(value) else value for name, value in fields.items()}
        Scene().apply(codec.parse(wire.Update, count * wire.Update(**made).SerializeToString()))

    return send


def entity(**fields):
    return sent(spawns=[wire.Entity(**{"id": 1, "category": "x"} | fields)])


def kind(make):
    return sent(kinds=lambda: [wire.Kind(id=1, key="x", **make())])


def skin(kinds=(1,), surfaces=()):
    pose = cube().tobytes()
    return kind(lambda: {"skin": wire.Skin(kinds=kinds, mesh_from_box=pose, surfaces=surfaces)})


def categories(_):
    names = Scene()._categories.including(map(str, range(limits.CATEGORIES)))
    names.including(["one more"])


def clients(_):
    with Service(ANY_PORT, {"counter": Counter()}) as service:
        dealers = [Dealer(service.start().endpoint)]
        dealers += [Dealer(service.endpoint) for _ in range(32)]
        answers = [dealer.greet() for dealer in dealers]
        for dealer in dealers:
            dealer.socket.close()
    raise InputError(answers[-1].error.message)


def started_recordings(folder):
    """The count starts at the limit, to spare ten thousand files."""
    begin = recordings.RecordingFolder.__init__

    def begin_full(self, *arguments, **named):
        begin(self, *arguments, **named)
        self._opened = 10_000

    with (
        mock.patch.object(recordings.RecordingFolder, "__init__", begin_full),
        Service(ANY_PORT, {"counter": Counter()}, record_dir=folder) as service,
    ):
        dealer = Dealer(service.start().endpoint)
        dealer.greet()
        dealer.update(settings=wire.Settings(record=True), views=[view(draw=False)])
        answer = dealer.receive()
        dealer.socket.close()
    raise InputError(answer.error.message)


def record(folder):
    start = layout.MAGIC + struct.pack("<BQ8x", 1, 8) + struct.pack("<BQ", 5, 2**32)
    list(read_updates(huge(folder / "x.mcap", start)))


def panels(folder):
    run("replay", RECORDING, "-o", folder / "x.mp4", *["--renderer", "maps"] * 17)


def camera_path(folder):
    recording = Recording(RECORDING)
    read_rig(str(huge(folder / "x.yaml")), recording, recording.last.shot(), 0)


def look(version, change):
    """`change` gets the manifest, the arrays and the other files of a frozen look."""

    def load(folder):
        with zipfile.ZipFile(TESTS / f"neural/fixtures/version-{version}.look") as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        packed = files.pop("arrays.safetensors", None)
        packed = packed or zstandard.decompress(files.pop("arrays.safetensors.zst"))
        manifest, arrays = json.loads(files.pop("look.json")), safetensors.numpy.load(packed)
        change(manifest, arrays, files)
        made = {
            "look.json": json.dumps(manifest),
            "arrays.safetensors": safetensors.numpy.save(arrays),
        }
        with zipfile.ZipFile(folder / "x.look", "w") as archive:
            for name, data in (made | files).items():
                archive.writestr(name, data)
        load_renderer("look", RendererConfig(folder / "x.look"))

    return load


def manifest(version, *path, to):
    def change(tree, *_):
        for key in path[:-1]:
            tree = tree[key]
        tree[path[-1]] = to(tree.get(path[-1]))

    return look(version, change)


def bomb(_, __, files):
    squeezer = zstandard.ZstdCompressor(1).compressobj(size=2**31)
    pieces = [squeezer.compress(bytes(2**20)) for _ in range(2**11)]
    files["arrays.safetensors.zst"] = b"".join([*pieces, squeezer.flush()])


def long_network(_, __, files):
    model = onnx.load_from_string(files["light.onnx"])
    model.graph.node.extend([model.graph.node[0]] * 256)
    files["light.onnx"] = model.SerializeToString()


def padded_network(_, __, files):
    model = onnx.load_from_string(files["light.onnx"])
    first = next(node for node in model.graph.node if node.op_type == "Conv")
    next(each for each in first.attribute if each.name == "pads").ints[:] = [9999] * 4
    files["light.onnx"] = model.SerializeToString()


def wide_covering(tree, arrays, _):
    arrays[tree["kit"]["models"]["turf"]["covering"]["texels"]] = np.zeros((1, 1, 8192), np.uint8)


def many_triangles(folder):
    import trimesh

    mesh = trimesh.Trimesh(np.eye(3), np.tile([0, 1, 2], (2_000_001, 1)), process=False)
    mesh.export(folder / "x.glb")
    read_mesh_file(folder / "x.glb", 1000)


def world(text="", **sections):
    def play(_):
        made = World(text or {name: make() for name, make in sections.items()})
        for _ in range(9):
            made.step()

    return play


def named(count, value):
    return {f"n{number}": value for number in range(count)}


def rule(text):
    start = (
        "facts: {n: 1}\nentities: {cell: {}}\nactions: {again: {do: again()}, add: {do: n += 1}}"
    )
    return world(f"{start}\nrules: {text}")


def motion(**changes):
    def load(_):
        model = motion_file.read(MOTION)
        (worm,) = model.settings.characters
        settings = model.settings.model_copy(update={k: f(worm) for k, f in changes.items()})
        motion_file.decode(motion_file.encode(motion_file.Model(settings, model.tensors)), "x")

    return load


def joint(part, **changes):
    def load(folder):
        fields = joint_file.read_settings(JOINT).model_dump()
        fields[part] |= changes
        path = folder / "x.safetensors"
        safetensors.numpy.save_file({}, path, {"statecast.joint": json.dumps(fields)})
        joint_file.read_settings(path)

    return load


def controls(_):
    plan._controls(ModelChoice(controls=("depth",) * 17), None, None)


def long_answer(_):
    with server.serving(lambda _: (200, b" " * 2**24)) as mock_server:
        Endpoint(mock_server.url, "mock")([Message("user", "hello")])


ALIASES = "a: &a [1, 1, 1, 1, 1, 1, 1, 1]\n" + "\n".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]"
    for old, new in zip("abcdefghijk", "bcdefghijkl", strict=True)
)
BUSY = "sum(i * i + i * i + i * i + i * i + i * i for i in range(100000))"
BONE, MANY_BONES = {"from": [0, 0, 0], "to": [0, 1, 0]}, {"bones": ("x",) * 257}
TOTEM = ("kit", "models", "totem")

EXCESSES = {
    "Frame or picture: Pixels a side": lambda _: Camera.perspective(width=8193, height=1),
    "Frame or picture: Pixels in all": lambda _: Camera.perspective(width=8192, height=8192),
    "Scene: Parts": sent(1001, spawns=lambda: [wire.Entity(parts=[wire.Part()] * 1000)]),
    "Scene: Entities": sent(10**6 + 1, spawns=[wire.Entity()]),
    "Scene: Kinds": sent(10**6 + 1, kinds=[wire.Kind()]),
    "Scene: Categories": categories,
    "Scene: Triangles": kind(lambda: {"proxy": wire.Proxy(triangles=bytes(12 * 5_000_001))}),
    "Scene: Vertices": kind(lambda: {"proxy": wire.Proxy(vertices=bytes(12 * 15_000_001))}),
    "Scene: Joints of a skin": skin(kinds=[1] * 4097),
    "Scene: Joints of a vertex": skin(surfaces=[wire.SkinSurface(joints_a_vertex=9)]),
    "Scene: Surfaces": skin(surfaces=[wire.SkinSurface()] * 257),
    "Scene: Lamps": sent(1025, environment=wire.Environment(lamps=[wire.Lamp()])),
    "Scene: Decals": sent(1025, environment=wire.Environment(decals=[wire.Decal()])),
    "Scene: Actions": sent(1025, input=wire.Input(actions=[wire.Action()])),
    "Scene: Attributes": entity(attributes=[wire.Attribute()] * 1025),
    "Scene: Relations": entity(relations=[wire.Relation()] * 1025),
    "Scene: Targets": entity(relations=[wire.Relation(name="x", targets=[1] * 65_537)]),
    "Scene: Characters in a name": entity(category="x" * 1025),
    "Scene: Characters in an": entity(attributes=[wire.Attribute(name="x", text="x" * 65_537)]),
    "Scene: A number": sent(time=2e12),
    "Message: Bytes,": lambda _: codec.parse(wire.Update, bytes(2**28 + 1)),
    "Message: Inner": sent(10**8, spawns=[wire.Entity()]),
    "Message: Events": sent(16_385, events=[wire.Event()]),
    "Message: Views": sent(views=[view(number) for number in range(17)]),
    "Service: Clients": clients,
    "Service: Recordings": started_recordings,
    "Recording: Bytes of a record": record,
    "Recording: Panels": panels,
    "Recording: Bytes of a camera": camera_path,
    "Recording: Frames": lambda _: Wishes(frames=10_001),
    "Look: Bytes,": look(4, bomb),
    "Look: Bytes of": manifest(4, "padding", to=lambda _: [[]] * 5_000_000),
    "Look: Steps": look(1, long_network),
    "Look: Numbers": look(1, padded_network),
    "Look: Kinds": manifest(3, "fields", to=lambda old: old * 4097),
    "Look: Vertices": manifest(3, "fields", 0, "shape", to=lambda _: [9999] * 3),
    "Look: Coarser": manifest(3, "fields", 0, "levels", to=lambda _: 9),
    "Look: Pixels": look(3, lambda _, arrays, __: arrays.update(sky=np.zeros((3, 1, 4097), "u1"))),
    "Look: Texels": look(4, wide_covering),
    "Look: Landmarks": manifest(
        3, "places", to=lambda _: {"origin": [0, 0, 0], "step": 1, "landmarks": ["x"] * 257}
    ),
    "Look: Models": manifest(4, "kit", "models", to=lambda old: named(1025, old["totem"])),
    "Look: Forms": manifest(4, *TOTEM, "forms", to=lambda old: old * 65),
    "Look: Pieces": manifest(4, *TOTEM, "forms", 0, "pieces", to=lambda old: old * 65),
    "Look: Synonyms": manifest(4, *TOTEM, "synonyms", to=lambda _: ["x"] * 257),
    "Your assets: Files": lambda folder: read_library([folder / "x.glb"] * 257, None, 1),
    "Your assets: Bytes": lambda folder: read_mesh_file(huge(folder / "x.obj"), 1),
    "Your assets: Triangles": many_triangles,
    "Project: Bytes": lambda folder: find_project(huge(folder / "project.godot")).settings(),
    "World program: Bytes": lambda folder: World.load(huge(folder / "x.yaml", b"name: x\n")),
    "World program: Values": world(ALIASES),
    "World program: Nesting": world("facts:\n" + "- " * 100_000),
    "World program: Characters of a formula": world(win=lambda: "1 + " * 600 + "1"),
    "World program: Characters of a name": world(facts=lambda: {"x" * 65: 1}),
    "World program: Types": world(types=lambda: named(257, {})),
    "World program: Names": world(types=lambda: {"x": {"attributes": named(257, 1)}}),
    "World program: Parts": world(types=lambda: {"x": {"parts": named(65, {"size": [1, 1, 1]})}}),
    "World program: Players": world(players=lambda: named(17, {})),
    "World program: Items": world(hud=lambda: [{"text": "x"}] * 65),
    "Running world: Entities": rule("{bad: {do: 'spawn(cell, count=1e9)'}}"),
    "Running world: A position": rule("{bad: {for: cell, do: x = 1000 * (x + 1)}}"),
    "Running world: Pairs": rule("{bad: {do: 'for i in range(1e12): n += 1'}}"),
    "Running world: Values": rule(json.dumps(named(500, {"do": f"n = {BUSY}"}))),
    "Running world: Starts": rule(json.dumps(named(300, {"do": ["add()"] * 100}))),
    "Running world: Rounds": rule("{go: {do: emit(echo)}, bad: {on: echo, do: emit(echo)}}"),
    "Running world: Actions": rule("{bad: {do: again()}}"),
    "Running world: Bytes": lambda folder: World.load(
        huge(folder / "x.save", b"\1\0\0\0\0\0\0\0{")
    ),
    "World program: Bones": world(types=lambda: {"x": {"skeleton": {"bones": named(129, BONE)}}}),
    "Running world: Driven": world(
        types=lambda: {"worm": {"motion": str(MOTION)}}, entities=lambda: {"worm": {"count": 257}}
    ),
    "Motion model: Bytes": lambda folder: motion_file.read(huge(folder / "x.safetensors")),
    "Motion model: Skeletons": motion(characters=lambda worm: (worm,) * 33),
    "Motion model: Bones": motion(characters=lambda w: (w.model_copy(update=MANY_BONES),)),
    "Motion model: Actions": motion(actions=lambda _: ("x",) * 129),
    "Joint model: Values": joint("game", channels=["x"] * 129),
    "Joint model: Keys": joint("game", keys=["x"] * 65),
    "Joint model: Strategies": joint("game", strategies=["x"] * 4097),
    "Joint model: Patches": joint("shape", size=[2048, 2048], patch=2),
    "Author: Characters of a description": lambda _: Author(None).write("x" * 2001),
    "Author: Characters of a world": lambda _: Author(None).edit("#" * 65_537, "more"),
    "Author: Bytes": long_answer,
    "Diffusion: Characters": lambda _: options.parse({"prompt": "x" * 4097}),
    "Diffusion: Controls": controls,
}
