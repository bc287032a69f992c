"""Drives a game tick by tick, and takes the engine's own pictures of it."""

import hmac
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from types import MappingProxyType, TracebackType
from typing import Self

import numpy as np
import zmq
from numpy.typing import ArrayLike

from statecast import limits
from statecast.arrays import U8
from statecast.errors import InputError, StatecastError
from statecast.files import atomic_output
from statecast.godot.launch import FIXED_TICKS, check_size, run_game
from statecast.godot.process import Child
from statecast.godot.project import SCENE_SUFFIXES, find_installed_project, find_scene
from statecast.recording import Recorder
from statecast.render.contract import Frame, Picture, Shot
from statecast.scene.camera import Camera
from statecast.scene.state import Scene
from statecast.wire import codec, wire_pb2
from statecast.wire.endpoint import prove
from statecast.wire.pictures import decode_picture, encode_frame

_FIRST_TICKS = 2  # CSG meshes and skeletons are not ready in the first.
_POLL_MILLISECONDS = 100
_IMPORTED_SUFFIXES = (".glb", ".gltf", ".blend", ".fbx", ".dae")


class CaptureSession:
    """A running game that stands still between calls. A tick is 1/60 s of its time.

    A game that quits, or gives no answer for `timeout` seconds, raises `StatecastError`.
    `scene` is run in place of the main scene. `seed` seeds Godot's global random numbers, and
    `arguments` go to Godot. An earlier file at `record` is replaced only if the session ends well.
    """

    def __init__(
        self,
        game: Path,
        *,
        width: int,
        height: int,
        scene: str | None = None,
        record: Path | None = None,
        seed: int | None = None,
        timeout: float = 180.0,
        arguments: Sequence[str] = (),
    ) -> None:
        check_size(width, height)
        self.actions: tuple[str, ...] = ()
        self._size = (width, height)
        self._record, self._seed, self.timeout = record, seed, timeout
        self._arguments = list(arguments)
        self._name = self._find(Path(game), scene)
        self._scene = Scene()
        self._cameras: list[Camera] = []
        self._held: Mapping[str, float] = {}
        self._recorder: Recorder | None = None
        self._peer = b""
        self._last_command = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if (record := self._record) is not None:
                if Path(record).is_file():  # A whole survey is worth more than a part of one.
                    record = stack.enter_context(atomic_output(record))
                self._recorder = stack.enter_context(Recorder(record))
            context = stack.enter_context(zmq.Context())
            self._socket: zmq.Socket[bytes] = stack.enter_context(context.socket(zmq.ROUTER))
            self._socket.linger = 0
            self._socket.maxmsgsize = limits.MESSAGE_BYTES
            self._socket.bind("tcp://127.0.0.1:*")
            token = secrets.token_hex(16)
            environment = {
                "STATECAST_ENDPOINT": self._socket.getsockopt_string(zmq.LAST_ENDPOINT),
                "STATECAST_TOKEN": token,
                "STATECAST_CAPTURE": "1",
                "STATECAST_SEED": "" if self._seed is None else str(self._seed),
            }
            self._game = stack.enter_context(self._run(environment))
            self._welcome(token)
            self._play(_FIRST_TICKS, {})
            self._resources = stack.pop_all()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is not None:
            self._resources.__exit__(kind, error, traceback)
            return
        # Godot saves its compiled shaders when it quits in good order.
        with self._resources, suppress(StatecastError):
            self._send(command=wire_pb2.Command(quit=wire_pb2.Quit()))
            self._game.wait(5.0)

    def output(self) -> list[str]:
        """The game's last lines of output."""
        return self._game.output()

    def shot(self) -> Shot:
        """The present tick, from the game's first view, or from its last while it has none."""
        return self._scene.shot_from(self._camera(0))

    def shots(self) -> list[Shot]:
        """The present tick from each viewport that shows the game's world, in the tree's order."""
        return [self.shot(), *map(self._scene.shot_from, self._cameras[1:])]

    def include(self, scenes: Sequence[str]) -> Shot:
        """Adds scenes that the game would spawn only later, 1 km below its origin.

        They have no scripts, physics, sound or groups. The game plays two ticks meanwhile.
        """
        if isinstance(scenes, str):
            raise InputError(f"give a list of scenes, such as [{scenes!r}]")
        paths = [self._scene_path(scene) for scene in scenes]
        self._command(wire_pb2.Command(include=wire_pb2.Include(scenes=paths)))
        return self.step(_FIRST_TICKS, self._held)

    def step(self, ticks: int, actions: Mapping[str, float] = MappingProxyType({})) -> Shot:
        """Plays on with `actions` held at these strengths, and all others released."""
        if not 0 <= ticks < 2**32:
            raise InputError(f"cannot step {ticks:,} ticks")
        self._play(ticks, actions)
        return self.shot()

    def capture(
        self,
        camera: Camera | None = None,
        *,
        view: int = 0,
        color: bool = True,
        depth: bool = True,
        only: Sequence[int] | None = None,
        staged_from_world: ArrayLike | None = None,
        effects: bool = False,
        solid: bool = False,
    ) -> Picture:
        """The engine's picture of the present tick, without the HUD.

        It has the settings of `shots()[view]`, and its camera if none is given.
        `only` shows those handles of `Snapshot.parts` alone, moved by the (3, 4) or (4, 4)
        `staged_from_world`. `effects` shows what the state does not describe, such as particles;
        GPU particles run only in the steps after the first such picture.
        `solid` makes blended surfaces write depth.
        """
        request = wire_pb2.Capture(
            camera=self._encode_camera(camera, view),
            view=view,
            color=color,
            depth=depth,
            isolate=only is not None,
            parts=() if only is None else map(int, only),
            effects=effects,
            solid=solid,
        )
        if staged_from_world is not None:
            matrix = np.asarray(staged_from_world, np.float64)
            if only is None or matrix.shape not in ((3, 4), (4, 4)):
                raise InputError("staged_from_world must be (3, 4) or (4, 4), and needs `only`")
            request.staged_from_world.extend(matrix[:3].ravel().tolist())
        answer, parts = self._command(wire_pb2.Command(capture=request))
        picture = decode_picture(self._scene, answer.captured, parts)
        if self._recorder:
            self._recorder.write_captured(answer.captured, parts)
        return picture

    def present(self, frame: Frame, *, view: int = 0) -> U8:
        """What the player would see of a renderer's frame of this tick: it, under native effects.

        It is no picture of the engine's, so it is not recorded.
        """
        message, parts = encode_frame(frame, view, depth=True)
        underlay = wire_pb2.Underlay(color=bytes(parts[0]), depth=b"".join(parts[1:]))
        self._camera(view)
        request = wire_pb2.Capture(camera=message.camera, view=view, color=True, underlay=underlay)
        _, (pixels,) = self._command(wire_pb2.Command(capture=request))
        return codec.decode_color(pixels, frame.camera.width, frame.camera.height)

    # These three are all that differs in another engine.

    def _find(self, game: Path, scene: str | None) -> str:
        """Returns the game's name."""
        self._project = find_installed_project(game, scene)
        if scene is not None:
            self._arguments.insert(0, find_scene(self._project, scene))
        return self._project.folder.name

    def _run(self, environment: Mapping[str, str]) -> AbstractContextManager[Child]:
        arguments = [*FIXED_TICKS, *self._arguments]
        return run_game(
            self._project,
            environment=environment,
            size=self._size,
            arguments=arguments,
            silent=True,
        )

    def _scene_path(self, scene: str) -> str:
        return find_scene(self._project, scene, SCENE_SUFFIXES + _IMPORTED_SUFFIXES)

    def _camera(self, view: int) -> Camera:
        name = self._name
        if not self._cameras:
            raise StatecastError(
                f"{name} has no 3D camera: it may open on a menu, so name a scene to start from, "
                "as in `--scene res://level.tscn`"
            )
        if not 0 <= view < len(self._cameras):
            raise InputError(f"{name} has no view {view}: its last is {len(self._cameras) - 1}")
        return self._cameras[view]

    def _encode_camera(self, camera: Camera | None, view: int) -> wire_pb2.Camera:
        if camera is None or view:
            self._camera(view)
        if camera is None:  # The game knows its own planes more exactly than a matrix holds them.
            return wire_pb2.Camera(width=self._size[0], height=self._size[1])
        return codec.encode_camera(camera)

    def _welcome(self, token: str) -> None:
        """Takes the first adapter that proves the token, which only our own game was given."""
        deadline = time.monotonic() + self.timeout
        nonce = secrets.token_bytes(32)
        expected = prove(token, nonce)
        hellos: dict[bytes, wire_pb2.Hello] = {}
        while True:
            self._peer, data, _ = self._receive(deadline)
            try:
                message = codec.parse_greeting(data) or wire_pb2.ClientMessage()
            except InputError:  # Anything on this machine may knock.
                continue
            if message.HasField("hello"):
                hellos[self._peer] = message.hello
                self._send(challenge=wire_pb2.Challenge(nonce=nonce))
            elif self._peer in hellos and hmac.compare_digest(message.proof.mac, expected):
                self.actions = tuple(hellos[self._peer].actions)
                self._send(welcome=wire_pb2.Welcome(protocol=codec.PROTOCOL, features=["capture"]))
                return

    def _play(self, ticks: int, actions: Mapping[str, float]) -> None:
        step = wire_pb2.Step(ticks=ticks, input=codec.encode_input(actions))
        self._command(wire_pb2.Command(step=step), extra_seconds=ticks / 10)
        self._held = dict(actions)

    def _command(
        self, command: wire_pb2.Command, extra_seconds: float = 0.0
    ) -> tuple[wire_pb2.ClientMessage, list[bytes]]:
        self._last_command += 1
        command.id = self._last_command
        self._send(command=command)
        deadline = time.monotonic() + self.timeout + extra_seconds
        while True:
            peer, data, parts = self._receive(deadline)
            if peer != self._peer:
                continue
            message = codec.parse(wire_pb2.ClientMessage, data)
            if message.HasField("update"):
                self._apply(message.update)
            elif command.id in (message.done.command, message.captured.command):
                if message.done.error:
                    raise InputError(message.done.error)
                return message, parts

    def _apply(self, update: wire_pb2.Update) -> None:
        news = {field.name for field, _ in update.ListFields()} - {"tick", "time", "views"}
        if update.tick == self._scene.tick and not news:
            return  # Applying it would only zero the velocities, and fill a recording.
        # A viewport need not have the size that was asked for.
        cameras = [codec.decode_camera(v.camera).reframed(*self._size) for v in update.views]
        for view, camera in zip(update.views, cameras, strict=True):
            view.camera.CopyFrom(codec.encode_camera(camera))
        self._cameras = cameras or self._cameras[:1]
        self._scene.apply(update)
        if self._recorder:
            self._recorder.write_update(update, self._scene)

    def _send(self, **body: object) -> None:
        message = wire_pb2.ServiceMessage(**body)  # type: ignore[arg-type]
        self._socket.send_multipart([self._peer, message.SerializeToString()])

    def _receive(self, deadline: float) -> tuple[bytes, bytes, list[bytes]]:
        while not self._socket.poll(_POLL_MILLISECONDS):
            if (code := self._game.wait()) is not None:
                raise self._game.failure(f"the game quit during capture, with exit code {code}")
            if time.monotonic() > deadline:
                raise self._game.failure(f"the game has not answered for {self.timeout:g} s")
        peer, data, *parts = self._socket.recv_multipart()
        return peer, data, parts
