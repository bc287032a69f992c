"""`statecast replay`, on runs whose every frame is known."""

import json

import fsspec
import numpy as np
import pytest
from PIL import Image, ImageSequence

from statecast import StatecastError
from statecast.recording import Recording, read_shots
from statecast.render import painter
from statecast.render.maps import MapsStream
from statecast.replay import job
from statecast.replay.staging import Staging, stage
from statecast.replay.timeline import Span, cues, survey
from tests.cli.running import files_in, run
from tests.cli.test_replay import frames_of
from tests.recording.runs import busy_update, record, record_ticks, spoil_chunk, update_at
from tests.service.rig import Counter

MAPS = ("--renderer", "maps:map=identity")


@pytest.fixture(autouse=True)
def short_pieces(monkeypatch, tmp_path):
    monkeypatch.setattr(job, "PIECE_FRAMES", 8)
    monkeypatch.setattr(painter, "_loaded", {})
    monkeypatch.chdir(tmp_path)
    record(tmp_path / "busy.mcap", map(busy_update, range(30)))
    record_ticks(tmp_path / "slide.mcap", 30)


def replay(*arguments):
    return run("replay", "--workers", 1, *arguments)


@pytest.fixture
def stills(tmp_path):
    def draw(*arguments):
        folder = tmp_path / f"frames-{len(list(tmp_path.iterdir()))}"
        replay(*arguments, "-o", f"{folder}/")
        return np.array([np.asarray(Image.open(path)) for path in sorted(folder.iterdir())])

    return draw


def centres(frames):
    """Of what is not background, in pixels from the middle."""
    seen = frames.any(axis=3).sum(axis=1)
    return seen @ (np.arange(frames.shape[2]) + 0.5) / seen.sum(axis=1) - frames.shape[2] / 2


@pytest.mark.parametrize("name", ["identity", "semantic", "direction", "depth"])
def test_frames_drawn_in_pieces_equal_those_drawn_in_one_run(stills, name):
    whole = [MapsStream(name).push(shot)[0].rgb for shot in read_shots("busy.mcap")]
    assert np.array_equal(stills("busy.mcap", "--renderer", f"maps:map={name}"), whole)


def test_the_look_does_not_depend_on_where_pieces_begin(stills):
    whole = stills("busy.mcap", "--start", 0.7, "--end", 1.0)
    assert np.array_equal(whole[-2:], stills("busy.mcap", "--start", 0.9, "--end", 1.0))
    assert len(whole) == 6 and not np.array_equal(whole[0], whole[-1])


def test_another_rate_interpolates_poses_and_passes_each_event_on_once():
    recording = Recording("busy.mcap")
    planned = list(cues(recording, Span(fps=50)))
    assert len(planned) == 75
    pieces = [(None, planned[:21]), (planned[20], planned[21:])]
    shots = [row[0][0] for piece in pieces for row in stage(recording, Staging(), *piece)]
    places = np.array([shot.scene.boxes.world_from_box[0, 0, 3] for shot in shots])
    assert places == pytest.approx(np.minimum(np.arange(75) / 25, 2.9), abs=1e-5)
    assert [shot.previous_world_from_box[0, 0, 3] for shot in shots[1:]] == list(places[:-1])
    assert [number for number, shot in enumerate(shots) if shot.events] == [3, 23, 43, 63]


def test_nothing_is_interpolated_across_a_cut(tmp_path):
    updates = [update_at(tick) for tick in range(3)]
    updates[2].views[0].cut = True
    planned = list(cues(Recording(record(tmp_path / "a.mcap", updates)), Span(fps=40)))
    assert [cue.share for cue in planned] == pytest.approx([0, 0.5, 0, 0, 0, 0])
    assert [cue.cut for cue in planned] == [False] * 4 + [True, False]


def test_the_usual_rate_ignores_pauses_and_restarts(tmp_path):
    path = record(tmp_path / "a.mcap", map(update_at, [0, 5, 10, 180, 185, 0, 5]))
    assert survey(Recording(path), Span()).fps == 4


def test_a_gif_has_the_pictures_and_lasts_as_long_as_the_recording(stills):
    replay("slide.mcap", *MAPS, "-o", "a.GIF", "--fps", 30)
    with Image.open("a.GIF") as gif:
        found = [
            (f.info["duration"], np.array(f.convert("RGB"))) for f in ImageSequence.Iterator(gif)
        ]
    assert sum(milliseconds for milliseconds, _ in found) == 1500
    assert np.array_equal([rgb for _, rgb in found], stills("slide.mcap", *MAPS, "--fps", 30))


def test_a_video_joined_from_pieces_has_each_frame_at_its_time(stills):
    replay("slide.mcap", *MAPS, "-o", "a.mp4", "--size", "64x48")
    times, pictures = zip(*frames_of("a.mp4"), strict=True)
    assert times == pytest.approx(np.arange(30) / 20, abs=1e-4)
    expected = stills("slide.mcap", *MAPS, "--size", "64x48")
    assert np.abs(np.array(pictures).astype(int) - expected).mean(axis=(1, 2, 3)).max() < 4


def test_another_size_keeps_pixels_square_and_supersampling_softens_edges(stills):
    (plain,) = stills("slide.mcap", *MAPS, "--size", "40x80", "--end", 0.01)
    (soft,) = stills("slide.mcap", *MAPS, "--size", "40x80", "--end", 0.01, "--supersample", 4)
    assert plain.any(axis=(1, 2)).sum() == plain.any(axis=(0, 2)).sum() == 28
    assert len(np.unique(plain[40], axis=0)) == 2 and len(np.unique(soft[40], axis=0)) == 3


def test_a_following_camera_holds_its_entity_in_the_middle(stills):
    assert centres(stills("slide.mcap", *MAPS))[-1] > 6
    assert np.abs(centres(stills("slide.mcap", *MAPS, "--camera", "follow:CRATE"))).max() < 0.1


def test_an_orbit_starts_at_the_recorded_camera_and_comes_round_behind(stills):
    frames = stills("slide.mcap", *MAPS, "--camera", "orbit,seconds=2")
    assert np.array_equal(frames[0], stills("slide.mcap", *MAPS, "--end", 0.01)[0])
    assert centres(frames[20:21]) < -4  # The box has gone right, and is seen from behind.


@pytest.mark.parametrize("name", ["path.json", "path.YAML"])
def test_a_path_from_a_file_as_windows_saves_it_is_flown(stills, tmp_path, name):
    path = [
        {"time": t, "at": [2 * t, 0, 6], "look_at": [2 * t, 0, 0], "fov": 60} for t in (0, 1, 2)
    ]
    text = json.dumps(path, indent="\t" if "json" in name else 2).replace("\n", "\r\n")
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    frames = stills("slide.mcap", *MAPS, "--camera", name)
    assert (frames == stills("slide.mcap", *MAPS, "--end", 0.01)).all()


def test_views_and_renderers_stand_side_by_side(stills, tmp_path):
    updates = [update_at(tick) for tick in range(3)]
    for update in updates[1:]:
        update.views.add(id=2, camera=update.views[0].camera).camera.world_from_camera[11] = 12
    record(tmp_path / "two.mcap", updates)
    depth = ("--renderer", "maps:map=depth")
    sheets = stills("two.mcap", *MAPS, *depth, "--view", 1, "--view", 2)
    assert np.array_equal(sheets[:, :18, :32], stills("two.mcap", *MAPS))
    assert np.array_equal(sheets[1:, 18:, 32:], stills("two.mcap", *depth, "--view", 2))
    assert sheets.shape == (3, 36, 64, 3) and not sheets[0, 18:].any()


def test_an_entity_is_hidden_or_takes_another_category(stills):
    semantic = ("busy.mcap", "--renderer", "maps:map=semantic", "--start", 0.2, "--end", 0.21)

    def colors(*edits):
        return {tuple(rgb) for rgb in stills(*semantic, *edits).reshape(-1, 3).tolist() if any(rgb)}

    assert len(colors()) == 2
    assert colors("--hide", "7") == colors("--category", "crate=thing 96") < colors()
    assert colors("--hide", "Thing 96") == colors() - colors("--hide", "crate")


def test_a_renderer_with_history_gets_one_unbroken_stream(stills, monkeypatch):
    monkeypatch.setattr(painter, "load_renderer", lambda *_: Counter(late=3))
    assert stills("slide.mcap", "--renderer", "late")[:, 0, 0, 1].tolist() == list(range(1, 31))


@pytest.mark.parametrize("output", ["a.mp4", "a.gif", "a_%03d.png"])
def test_an_interrupted_replay_goes_on_to_the_same_bytes(tmp_path, monkeypatch, output):
    for folder in ("whole", "broken"):
        (tmp_path / folder).mkdir()
    replay("busy.mcap", *MAPS, "--fps", 20, "-o", f"whole/{output}")
    drawn, push, last = [], MapsStream.push, 20

    def failing(stream, shot):
        if shot.tick > last:
            raise StatecastError("the power is off")
        drawn.append(shot.tick)
        return push(stream, shot)

    monkeypatch.setattr(MapsStream, "push", failing)
    for arguments in (("--hide", 7), ()):  # Pieces of other settings are not used.
        with pytest.raises(StatecastError, match="power"):
            replay("busy.mcap", *MAPS, "--fps", 20, *arguments, "-o", f"broken/{output}")
    assert not (tmp_path / "broken" / output).exists()
    drawn.clear()
    last = 99
    result = replay("busy.mcap", *MAPS, "--fps", 20, "-o", f"broken/{output}")
    assert drawn == list(range(16, 30)) and "16 frames were kept" in result.stderr
    assert files_in(tmp_path / "broken") == files_in(tmp_path / "whole")


def test_it_reads_and_writes_through_urls(tmp_path):
    memory = fsspec.filesystem("memory")
    memory.put_file("busy.mcap", "/replay/in.mcap")
    replay("memory://replay/in.mcap", *MAPS, "-o", "memory://replay/out.mp4")
    replay("busy.mcap", *MAPS, "-o", "out.mp4")
    assert memory.cat_file("/replay/out.mp4") == (tmp_path / "out.mp4").read_bytes()
    assert len(memory.find("/replay")) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "a.avi"], "should end in .mp4"),
        (["-o", "a.gif", "--fps", "60"], "at most 50"),
        (["--fps", "nan"], "0.01 to 1,000"),
        (["--start", "9"], "in that time"),
        (["--start", "1", "--end", "0.5"], "no time from"),
        (["--size", "4096x4096", "--supersample", "4"], "past the limit"),
        (["--hide", "ghost"], "categories are 'crate'"),
        (["--category", "crate"], "WHO=CATEGORY"),
        (["--camera", "follow"], "whom to follow"),
        (["--camera", "orbit,radius=3"], "takes distance"),
        (["--camera", "dolly"], "not 'dolly'"),
        (["--camera", "busy.mcap"], "no camera path"),
        (["--camera", "late.yaml"], "waypoint 1: look_at"),
        (["--view", "1", "--view", "4"], "view 4"),
        (["--option", "mpa=depth"], "no option 'mpa'"),
        (["--ray", "nowhere"], "--ray"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, arguments, cause):
    (tmp_path / "late.yaml").write_text("- {time: 0, at: [0, 0, 0]}")
    with pytest.raises(StatecastError, match=cause):
        run("replay", "slide.mcap", *MAPS, "-o", "a.mp4", *arguments)
    assert len(list(tmp_path.iterdir())) == 3


def test_a_start_that_damage_hides_is_told_with_a_later_one_that_works(tmp_path, stills):
    spoil_chunk(record_ticks(tmp_path / "long.mcap", 100), 2)
    with pytest.raises(StatecastError, match=r"damage .* --start ") as refusal:
        stills("long.mcap", *MAPS, "--start", 2)
    later = str(refusal.value).partition("--start ")[2].split()[0]
    assert len(stills("long.mcap", *MAPS, "--start", later)) > 30


def test_damage_that_hides_all_the_rest_is_not_taken_for_the_end(tmp_path, stills):
    spoil_chunk(record_ticks(tmp_path / "long.mcap", 100), 1)  # Later keyframes need its kinds.
    with pytest.raises(StatecastError, match=r"past its damage, at 0\.75 s"):
        stills("long.mcap", *MAPS, "--start", 2)
