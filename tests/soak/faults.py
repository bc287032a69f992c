"""Plays games against a service, with one fault after another, and then audits the recordings.

Nothing is timed: a fault is lifted only once the games that it should spare have played on, and
the next comes only once every game has had frames of new ticks again.
"""

import math
import random
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import psutil

from statecast import InputError
from statecast.recording import Recording
from tests.godot.rig import until
from tests.soak.cast import GodotPlayer, Player
from tests.soak.witness import HANG, THROW, TOKEN, Served, checksum, digest, python

PROGRESS = 4  # Ticks.


class Soak:
    FAULTS = (
        *("kill_service", "end_service", "stall_service", "kill_game", "stall_game"),
        *("cut", "stall_link", "throw", "hang", "fill_disk", "flood", "huge_frames"),
    )

    def __init__(self, folder, seed, stack):
        self.folder, self.random, self.stack = folder, random.Random(seed), stack
        self.players = [Player(kind, folder, stack) for kind in ("python", "python", "engine")]
        self.players.append(GodotPlayer(folder, stack))
        self.lives, self.killed, self.full_disks = [], set(), []
        self.start_service()
        for player in self.players:
            player.start(self.random.randrange(2**31))
        self.began = time.monotonic()
        self.play_on()

    def inject(self, fault):
        self.earlier, self.began = self.began, time.monotonic()
        getattr(self, fault)()
        self.play_on()

    def play_on(self, but=()):
        """Every other game gets frames of new ticks, and Godot ticks on unless it is stopped."""
        godot = self.players[-1]
        for player in (player for player in self.players if player not in but):
            goal = max(player.run.states.copy(), default=0) + PROGRESS
            until(lambda run=player.run, goal=goal: max(run.frames.copy(), default=0) >= goal)
        if godot.process.status() != psutil.STATUS_STOPPED:
            goal = len(godot.run.states) + PROGRESS
            until(lambda: len(godot.run.states) >= goal)

    def linger(self, but):
        """Sometimes for longer than a Python game's timeout."""
        time.sleep(self.random.choice([0.05, 0.5, 0.5, 3.5]))
        self.play_on(but)

    def start_service(self):
        record = self.folder / f"life{len(self.lives)}.mcap"
        arguments = ["--renderer", "witness", "--record", record, "--hang-timeout", 2]
        self.service = Served(self.folder, *arguments)
        self.stack.enter_context(self.service.child)
        self.lives.append(self.service)
        self.aim(self.service.endpoint)

    def aim(self, endpoint):
        for player in self.players:
            player.relay.target = endpoint

    def kill_service(self):
        self.aim(None)
        self.killed.add(self.service.process.pid)
        self.service.process.kill()
        self.linger(but=self.players)
        self.start_service()

    def end_service(self, *, again=True):
        self.aim(None)
        self.service.process.terminate()
        assert self.service.child.wait(60) == 0, self.service.lines[-20:]
        if again:
            self.start_service()

    def stall_service(self):
        with stopped(self.service.process):
            self.linger(but=self.players)

    def kill_game(self):
        player = self.random.choice(self.players)
        player.kill()
        player.start(self.random.randrange(2**31))

    def stall_game(self):
        player = self.random.choice(self.players)
        with stopped(player.process):
            self.linger(but=[player])

    def cut(self):
        for player in self.random.sample(self.players, self.random.randint(1, 4)):
            for _ in range(self.random.randint(1, 4)):  # Later cuts may fall in a greeting.
                player.relay.cut()
                time.sleep(self.random.random() / 20)

    def stall_link(self):
        player = self.random.choice(self.players)
        player.relay.flowing.clear()
        self.linger(but=[player])
        player.relay.flowing.set()

    def throw(self):
        self.service.process.send_signal(THROW)
        until(lambda: self.service.count("told to throw"))

    def hang(self):
        hung = self.service.count("hanging")
        self.service.process.send_signal(HANG)
        until(lambda: self.service.count("hanging") > hung)

    def fill_disk(self):
        process, told = self.service.process, self.service.count("File too large")
        limits = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (1, limits[1]))
        until(lambda: self.service.count("File too large") > told)
        self.play_on()
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
        for player in self.players:  # A recording that has stopped does not begin again.
            player.relay.cut()
        self.play_on()
        self.full_disks.append((self.earlier, time.monotonic()))

    def flood(self, kind="flood"):
        with hogged(self.folder, self.service, kind):
            self.play_on()
        until(lambda: self.service.count("joined") - self.service.count("left") <= 4)

    def huge_frames(self):
        self.flood("huge frames")

    def audit(self):
        runs = [run for player in self.players for run in player.runs]
        faults = [fault for run in runs for fault in run.faults]
        recorded, last, files = set(), {}, 0
        for number, life in enumerate(self.lives):
            if life.count(TOKEN):
                faults.append("the token is in the service's log")
            for path in self.folder.glob(f"life{number}[.-]*"):
                if not (states := recorded_states(path)):
                    continue
                files += 1
                owners = [run for run in runs if states.items() <= run.states.items()]
                if not owners:
                    faults.append(f"{path.name} is not the state of any one game")
                if max(states) - min(states) + 1 != len(states):
                    faults.append(f"{path.name} skips a tick")
                for run in owners:
                    recorded |= {(run, tick) for tick in states}
                    last[run, life.process.pid] = max(*states, last.get((run, life.process.pid), 0))
        lost = Counter()
        for run in (run for run in runs if run.kind != "godot"):  # Its window names no process.
            for tick, (pid, moment) in run.frames.items():
                if (run, tick) in recorded:
                    continue
                if any(start < moment < end for start, end in self.full_disks):
                    lost["full disk"] += 1
                elif pid in self.killed and tick > last.get((run, pid), -math.inf):
                    lost["killed service"] += 1
                else:
                    faults.append(f"{run.kind}: tick {tick} was drawn, and is in no recording")
        return {
            "frames_checked": sum(run.pictures for run in runs),
            "godot_frames_checked": sum(run.pictures for run in runs if run.kind == "godot"),
            "godot_own_pictures_checked": sum(run.own_pictures for run in runs),
            "recordings_checked": files,
            "recorded_ticks_checked": len(recorded),
            "drawn_ticks_not_recorded": dict(lost),
            "failures": faults,
        }


@contextmanager
def stopped(process):
    process.suspend()
    try:
        until(lambda: process.status() == psutil.STATUS_STOPPED)
        yield
    finally:
        process.resume()


@contextmanager
def hogged(folder, service, kind):
    lines = []
    with python(
        folder, "tests.soak.players", kind, service.endpoint, 0, on_line=lines.append
    ) as hog:
        until(lambda: lines)
        yield
        assert lines == ["hogging"] and hog.wait() is None, lines


def recorded_states(path):
    """By tick. A file that a kill or a full disk left without a header has none."""
    try:
        recording = Recording(path, on_damage=lambda _: None)
    except InputError:
        return {}
    if (adapter := recording.setup.adapter) == "hog":
        return {}
    summary = digest if adapter == "Python" else checksum
    return {moment.tick: str(summary(moment.scene)) for moment in recording}


def soak(folder, seed, rounds, on_fault=lambda fault: None):
    """A round has each fault once, in an order that the seed chooses."""
    with ExitStack() as stack:
        stage = Soak(folder, seed, stack)
        for _ in range(rounds):
            for fault in stage.random.sample(Soak.FAULTS, len(Soak.FAULTS)):
                on_fault(fault)
                stage.inject(fault)
        stage.end_service(again=False)
    return {"faults": rounds * len(Soak.FAULTS), **stage.audit()}
