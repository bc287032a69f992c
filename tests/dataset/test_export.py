"""`statecast export`, on runs whose every frame is known."""

import json
import shutil
from collections import Counter
from pathlib import Path

import fsspec
import numpy as np
import pytest

from statecast import StatecastError
from statecast.dataset import DataSet, layout
from statecast.dataset import export as exporting
from statecast.dataset.labels import parse_labels
from statecast.dataset.scanning import scan_recording
from statecast.dataset.selection import assign_splits, cut_clips
from statecast.media.lossless import lossless_video, read_lossless
from statecast.recording import Recording
from statecast.render.maps import MapsStream
from statecast.storage import Location
from statecast.wire import codec
from tests.chat.server import completion, refusal, serving
from tests.cli.running import files_in, run
from tests.recording.runs import DEPTH, RGB, busy_update, record, update_at
from tests.service.rig import cube, poses

ROOT = Path(__file__).parents[2]
MAPS = ("--renderer", "maps")


@pytest.fixture(autouse=True)
def busy(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return record(tmp_path / "busy.mcap", map(busy_update, range(40)))


def export(*arguments, output="set"):
    run("export", "-o", output, "--workers", 1, *arguments)
    return DataSet(output)


def ticks_of(data):
    return [data.arrays(clip)["tick"].tolist() for clip in data.clips()]


def test_every_stream_of_a_frame_is_of_one_tick_and_loses_nothing(busy):
    data, recording = export(busy, *MAPS, "--frames", 10, "--fps", 10), Recording(busy)
    assert ticks_of(data) == [list(range(0, 20, 2)), list(range(20, 40, 2))]
    clip = data.clips()[1]
    videos = {name: data.video(clip, name) for name in ("color", *layout.MAPS)}
    boxes, health = data.table(clip, "boxes").to_pylist(), data.state(clip, ["crate.health"])
    for frame, tick in enumerate(range(20, 40, 2)):
        shot = recording.at(tick).shot()
        maps = shot.maps
        assert np.array_equal(videos["color"][frame], MapsStream("entities").push(shot)[0].rgb)
        for name in ("identity", "direction", "depth"):
            assert videos[name][frame].tobytes() == getattr(maps, name).tobytes()
        assert videos["box_depth"][frame].tobytes() == maps.depth.tobytes()
        named = np.array(data.categories)[videos["semantic"][frame]]
        assert np.array_equal(named, np.array(maps.categories)[maps.semantic])
        found = [row["world_from_box"] for row in boxes if row["frame"] == frame]
        assert found == shot.scene.boxes.world_from_box.reshape(-1, 12).tolist()
        assert health[frame, 0] == shot.scene.entities[7].attributes["health"]


def test_any_bits_come_back_from_a_lossless_video(tmp_path):
    bits = np.random.default_rng(0).integers(0, 2**32, (3, 5, 7), np.uint32)
    with lossless_video(tmp_path / "a.mkv", 29.97) as write:
        for frame in bits.view(np.float32):
            write(frame)
    assert np.array_equal(list(read_lossless(tmp_path / "a.mkv", np.uint32)), bits)


def test_300_visible_boxes_keep_300_ids(tmp_path):
    update, ids = update_at(0), [2**32 - 1 - 257 * number for number in range(300)]
    del update.spawns[:]
    places = {n + 1: cube(n % 20 - 9.5, n // 20 - 7, -10) * [0.4, 0.4, 0.01, 1] for n in range(300)}
    for part, key in enumerate(ids, 1):
        update.spawns.add(id=key, category="tile").parts.add(id=part)
    update.poses.CopyFrom(poses(places))
    data = export(record(tmp_path / "a.mcap", [update]), *MAPS, "--frames", 1, "--size", "160x90")
    assert set(np.unique(data.video(data.clips()[0], "identity")).tolist()) == {0, *ids}


def test_a_tap_or_an_event_between_two_frames_belongs_to_the_later(tmp_path):
    updates = [update_at(tick) for tick in range(16)]
    for tick, held in {7: {"fire": 1, "mouse/x": 2}, 8: {"mouse/x": 3}, 9: {}}.items():
        updates[tick].input.CopyFrom(codec.encode_input(held))
    updates[7].events.add(name="shot", entity=7)
    data = export(record(tmp_path / "a.mcap", updates), *MAPS, "--frames", 4, "--fps", 10)
    first, second = data.clips()
    assert data.actions == ["fire", "mouse/x"] and not data.arrays(first)["input"].any()
    assert data.arrays(second)["input"].tolist() == [[1, 5], [0, 0], [0, 0], [0, 0]]
    assert [len(each) for each in data.table(second, "frames")["events"]] == [1, 0, 0, 0]
    assert second["slot_caption"] == (
        "In view: crate. Moving: crate right. Camera: still. Input: fire, mouse/x. Events: shot."
    )


def test_dropped_ticks_stutter_and_cuts_are_cut_out_and_named(tmp_path):
    updates = {tick: update_at(tick) for tick in range(32) if tick not in (6, 7)}
    for tick in range(15, 32):
        updates[tick].time += 0.1
    updates[22].views[0].cut = True
    path = record(tmp_path / "a.mcap", updates.values())
    report = run("export", path, *MAPS, "--frames", 5, "-o", "set", "--workers", 1).stdout
    data = DataSet("set")
    assert ticks_of(data) == [list(range(start, start + 5)) for start in (0, 8, 15, 22, 27)]
    cuts = [cut for cut in data.manifest["recordings"][0]["cuts"] if "short" not in cut["reason"]]
    assert [tuple(cut.values()) for cut in cuts] == [
        (0.25, 0.4, "dropped ticks"),
        (0.7, 0.85, "stutter"),
        (1.15, 1.2, "camera cut"),
    ]
    assert "cut 0.15 s in 1 place: stutter" in report


def test_the_engines_pictures_are_used_and_a_missing_one_is_cut_out(tmp_path):
    path = record(tmp_path / "a.mcap", map(update_at, range(20)), set(range(0, 20, 2)) - {8})
    data = export(path, "--frames", 4, "--fps", 10)
    assert ticks_of(data) == [[0, 2, 4, 6], [10, 12, 14, 16]]
    assert data.manifest["recordings"][0]["cuts"][0]["reason"] == "dropped pictures"
    clip = data.clips()[1]
    assert clip["color"] == "engine"
    assert (data.video(clip, "color") == RGB).all() and (data.video(clip, "depth") == DEPTH).all()


def eventful(path, seed):
    updates = [update_at(tick) for tick in range(120)]
    updates[0].spawns[0].name = f"crate {seed}"
    for tick, name in {9: "won", 30: "lost", 33: "lost", 50: "try", 70: "try", 119: "won"}.items():
        updates[tick].events.add(name=name).attributes.add(name="ok", flag=tick == 50)
    return record(path, updates)


def test_clips_are_balanced_in_each_split_and_no_recording_is_in_two(tmp_path):
    (tmp_path / "runs").mkdir()
    for seed in range(3):
        eventful(tmp_path / f"runs/{seed}.mcap", seed)
    shutil.copy("runs/0.mcap", "runs/copy.MCAP")
    labels = ("won", "lost", "try:ok=true", "try:ok=false")
    shares = (f"--balance={label}=10%" for label in labels)
    data = export("runs", *MAPS, "--frames", 2, "--split", "2,1,0", *shares)
    for split, count in {"train": 2, "validation": 1}.items():
        clips = data.clips(split)
        expected = {**dict.fromkeys(labels, count), "ordinary": 6 * count}
        assert Counter(clip["label"] for clip in clips) == expected
        assert len({clip["recording"] for clip in clips}) == count
    assert {clip["recording"] for clip in data.clips()} == {"0.mcap", "1.mcap", "2.mcap"}
    for clip in data.clips():
        assert clip["events"] == {"ordinary": []}.get(clip["label"], [clip["label"].split(":")[0]])


def test_a_copy_that_was_cut_short_is_left_out(busy, tmp_path):
    short = record(tmp_path / "a.mcap", map(busy_update, range(20)))
    data = export(short, busy, *MAPS, "--frames", 5, "--split", "1,0,1")
    assert {clip["recording"] for clip in data.clips()} == {"busy.mcap"}


@pytest.mark.parametrize("length", [1, 7, 25, 120])
def test_clips_never_share_a_frame(tmp_path, length):
    labels = parse_labels(["won=0.1", "try=0.1"])
    scan = scan_recording(Location.of(eventful(tmp_path / "a.mcap", 0)), None, labels)
    picks, _ = cut_clips(scan, range(120), length, ["won", "try"], False)
    frames = [index for pick in picks for index in pick.indices]
    assert len(set(frames)) == len(frames) == length * len(picks) and 119 in frames


@pytest.mark.parametrize(
    ("count", "sizes"), [(1, [1]), (2, [1, 1]), (4, [2, 1, 1]), (30, [24, 3, 3])]
)
def test_every_split_gets_a_recording_if_there_are_enough(count, sizes):
    splits = assign_splits(list(map(str, range(count))), (80, 10, 10), seed=0)
    assert list(Counter(splits.values()).items()) == list(zip(layout.SPLITS, sizes, strict=False))


def test_a_model_captions_each_clip_once_even_if_it_fails_on_the_way(busy, tmp_path, monkeypatch):
    answers = [completion('{"caption": "A crate\\nslides."}'), refusal(401, "no credit")]
    arguments = (busy, *MAPS, "--frames", 20, "--model", "mock", "--lossy-color")
    with serving(lambda _: answers.pop(0)) as server:
        with pytest.raises(StatecastError, match="no credit"):
            export(*arguments, "--endpoint", server.url)
        with pytest.raises(StatecastError, match="no finished data set"):
            DataSet("set")
        answers.append(completion("It slides on."))
        monkeypatch.setattr(exporting, "write_clip", None)
        monkeypatch.setenv("STATECAST_CHAT_ENDPOINT", server.url)
        data = export(*arguments, "--describe")
    assert [clip["semantic_caption"] for clip in data.clips()] == [
        "A crate slides.",
        "It slides on.",
    ]
    asked = json.dumps(server.seen[0][2])
    assert asked.count("data:image/") == 4 and "health" in asked
    assert data.video(data.clips()[0], "color").shape == (20, 18, 32, 3)


def test_a_world_is_played_into_clips_with_its_endings_refusals_and_timers(tmp_path):
    text = (ROOT / "examples/worlds/duel.yaml").read_text().replace("clock: 60", "clock: 0.5")
    (tmp_path / "duel.yaml").write_text(text)
    (tmp_path / "keys.txt").write_text("4 red: g")
    shares = ("--balance", "lost=50%", "--balance", "refused:action=special=50%")
    options = ("--episodes", 2, "--policy", "keys.txt", "--size", "32x18", "--frames", 6)
    data = export("duel.yaml", *MAPS, *options, *shares, "--split", "1,0,0")
    assert data.manifest["clips"] == {"train": {"lost": 2, "refused:action=special": 2}}
    clip = next(clip for clip in data.clips() if clip["label"] != "lost")
    assert data.arrays(clip)["input"][:, data.actions.index("red/g")].tolist() == [0, 0, 0, 1, 0, 0]
    expected = np.column_stack([0.5 - np.arange(6) / 30, np.full(6, 100)])
    assert data.state(clip, ["facts.clock", "blue.health"]) == pytest.approx(expected, abs=1e-5)


def test_a_world_is_played_at_another_rate_with_its_hidden_values_and_its_hud(tmp_path):
    (tmp_path / "keys.txt").write_text("0-4 red: d\n6 red: f\n14 red: g")
    shares = ("punch:by=red=50%", "refused:reason=the meter*=50%")
    options = ("--episodes", 3, "--seconds", 2, "--policy", "keys.txt", "--size", "32x18")
    options += ("--tick-rate", 10, "--frames", 4, "--split", "1,0,0", "--most-clips", 2)
    duel = ROOT / "examples/worlds/duel.yaml"
    data = export(duel, *MAPS, *options, "--balance", shares[0], "--balance", shares[1])
    assert (data.fps, list(data.manifest["clips"]["train"].values())) == (10, [1, 1])
    punch = next(clip for clip in data.clips() if clip["label"] == "punch:by=red")
    hidden = data.state(punch, ["facts.red.x", "facts.red.swing"])
    assert hidden == pytest.approx(np.array([[-0.5, 0], [-0.5, 0], [-0.5, 0.4], [-0.5, 0.3]]))
    game = data.manifest["game"]
    assert game["players"]["red"]["keys"]["g"] == ["special"]
    assert sorted(gauge["value"] for gauge in game["gauges"]) == [
        *("blue.health", "blue.meter", "clock", "red.health", "red.meter")
    ]
    with pytest.raises(StatecastError, match="--most-clips takes"):
        export(duel, "--most-clips", "5,5", output="other")


def test_torch_streams_each_clip_once_an_epoch(busy):
    from torch.utils.data import DataLoader

    from statecast_neural.clips import ClipStream

    names = [clip["clip"] for clip in export(busy, *MAPS, "--frames", 5).clips()]
    with pytest.raises(StatecastError, match="helth"):
        ClipStream("set", state=["7.health", "7.helth"])
    stream = ClipStream("set", state="7.health")
    next(iter(stream))  # What this leaves in the process must not hold up one that is forked.
    batches = list(DataLoader(stream, batch_size=4, num_workers=2, timeout=60))
    assert sorted(name for batch in batches for name in batch["clip"]) == names
    assert batches[0]["color"].shape == (4, 5, 18, 32, 3) and batches[0]["state"].shape == (4, 5, 1)
    assert 7 in batches[0]["identity"]
    ranks = [ClipStream("set", streams=(), rank=rank, world_size=3) for rank in range(3)]
    shares = [[sample["clip"] for sample in each] for each in ranks]
    assert list(map(len, shares)) == [3, 3, 3] and {n for each in shares for n in each} == set(
        names
    )
    ranks[0].set_epoch(1)
    assert [sample["clip"] for sample in ranks[0]] != shares[0]


def test_it_reads_and_writes_through_urls(busy, tmp_path):
    memory = fsspec.filesystem("memory")
    memory.put_file(str(busy), "/export/runs/busy.mcap")
    far = export("memory://export/runs", *MAPS, "--frames", 20, output="memory://export/set")
    export(busy, *MAPS, "--frames", 20)
    found = {p.removeprefix("/export/set/"): memory.cat_file(p) for p in memory.find("/export/set")}
    assert found == files_in(tmp_path / "set")
    assert 7 in far.video(far.clips()[0], "identity")


def test_an_empty_recording_among_others_is_left_out(busy, tmp_path, caplog):
    (tmp_path / "empty.mcap").touch()
    assert len(export(busy, "empty.mcap", *MAPS, "--frames", 20).clips()) == 2
    assert "empty.mcap is damaged before its first tick" in caplog.text
    with pytest.raises(StatecastError, match="before its first tick"):
        export("empty.mcap", *MAPS, output="other")


def test_the_frozen_data_set_still_reads():
    data = DataSet(Path(__file__).with_name("format-1"))  # Never write it again.
    (clip,) = data.clips("train")
    assert (data.video(clip, "color") == RGB).all() and (data.video(clip, "depth") == DEPTH).all()
    assert data.video(clip, "identity")[:, 9, 16].tolist() == [7, 7]
    assert data.arrays(clip)["input"].tolist() == [[0], [1]]
    assert data.state(clip, ["crate.health"])[1] == 100


def test_a_newer_data_set_says_to_upgrade(tmp_path):
    (tmp_path / layout.MANIFEST).write_text(json.dumps({"format": layout.VERSION + 1}))
    with pytest.raises(StatecastError, match="upgrade Statecast"):
        DataSet(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["none.mcap"], "cannot read"),
        (["--frames", "99"], "lower --frames"),
        (["--fps", "60"], "20 ticks a second"),
        (["--renderer", "engine"], "record with --capture"),
        (["--renderer", "crayon"], "no renderer"),
        (["--balance", "won=10%"], "they have hit"),
        (["--balance", "hit"], "like won=10%"),
        (["--balance", "hit=0.6", "--balance", "won=0.6"], "add up to 120%"),
        (["--split", "80,20"], "three shares"),
        (["--policy", "random"], "for a world"),
        (["--describe"], "need a server"),
        (["-o", "."], "holds other files"),
        (["-o", "busy.mcap"], "not a folder"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.delenv("STATECAST_CHAT_ENDPOINT", raising=False)
    with pytest.raises(StatecastError, match=cause):
        export("busy.mcap", "--frames", 5, *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["busy.mcap"]


def test_a_manifest_that_lacks_a_field_is_called_damaged(tmp_path):
    (tmp_path / layout.MANIFEST).write_text(json.dumps({"format": layout.VERSION}))
    with pytest.raises(StatecastError, match=r"damaged: .* fps"):
        DataSet(tmp_path)
