import numpy as np
import pytest

from statecast import Boxes, Camera
from statecast.render.contract import Shot
from statecast.scene.environment import Environment
from statecast.scene.snapshot import Snapshot
from statecast_engine.skirmishes import Skirmish
from statecast_neural.judging.asking import count_by_asking
from statecast_neural.judging.combat import CHARACTERS, Questions, Score
from statecast_neural.judging.footage import Drawn, Motion
from statecast_neural.judging.likeness import Likeness
from statecast_neural.judging.presence import Presence, presences
from statecast_neural.judging.spotter import Spot
from statecast_neural.judging.tracking import Tracking
from statecast_neural.look.model import Look
from statecast_neural.look.renderer import LookRenderer
from tests.neural import toy


def test_a_share_is_what_the_frame_and_other_boxes_leave():
    places = {1: (0, -5), 2: (1.5, -2), 3: (10, -5), 4: (30, -5)}
    boxes = Boxes(
        ids=list(places),
        world_from_box=[np.c_[np.eye(3), (x, 0, z)] for x, z in places.values()],
        categories=["soldier", "wall", "soldier", "soldier"],
    )
    camera = Camera.orthographic(width=200, height=100, size_y=10, world_from_camera=np.eye(4))
    found = presences(Shot(Snapshot(boxes, Environment()), camera), CHARACTERS)
    assert [each.share for each in found] == pytest.approx([0.75, 0.5, 0])
    assert found[0].bounds == pytest.approx([90, 40, 110, 60])


def test_a_miss_scores_nothing_and_a_return_counts_for_a_second():
    here, half = np.float32([0, 0, 10, 10]), np.float32([0, 0, 10, 5])
    man, twin, tracking = Presence(1, True, here, 1), Presence(2, True, here, 1), Tracking()
    tracking.add(0, [man, twin], [Spot(True, here)])
    tracking.add(1, [], [])
    tracking.add(2, [man], [Spot(True, half)])
    tracking.add(3, [man], [Spot(True, here)])
    assert tracking.figures() == {
        "entity_iou": 2.5 / 4, "sightings": 4, "reentry_iou": 0.5, "reentry_sightings": 1,
    }  # fmt: skip


def test_a_known_error_has_its_known_psnr():
    likeness, grey = Likeness(), np.full((40, 40, 3), 100, np.uint8)
    likeness.add(grey + 51, grey)
    figures = likeness.figures()
    assert figures["psnr"] == pytest.approx(20 * np.log10(5))
    assert figures["ssim"] == pytest.approx(2 * 100 * 151 / (100**2 + 151**2), abs=1e-3)
    assert 0.3 < figures["flip"] < 1


def test_the_clips_have_deaths_moving_cameras_and_latecomers():
    late = 0
    for seed in range(4):
        shots = Skirmish(seed).shots()
        first, last = (presences(shot, CHARACTERS) for shot in (shots[0], shots[-1]))
        assert all(one.alive for one in first) and not all(one.alive for one in last)
        assert not np.allclose(*(shots[n].camera.world_from_camera for n in (0, -1)), atol=0.1)
        late += any(a.share == 0 and b.visible for a, b in zip(first, last, strict=True))
    assert late


def test_a_language_model_is_asked_with_the_frame_alone():
    def chat(messages, schema, temperature):
        ((rgb,),) = (message.pictures for message in messages)
        return f'```json\n{{"living": {rgb[0, 0, 0]}, "dead": 0}}\n```'

    score = Score(lambda rgb: count_by_asking(chat, rgb))
    score.add(Questions({0: 2, 1: 3}, {1}, [1]), np.full((2, 4, 4, 3), 2, np.uint8))
    assert list(score.figures().values()) == [50, 100, 0]
    replies, rgb = iter(["Hm.", '{"living": 1, "dead": 2}']), np.zeros((4, 4, 3), np.uint8)
    assert count_by_asking(lambda *_: next(replies), rgb) == (1, 2)
    assert count_by_asking(lambda *_: "Many", rgb) == (-1, 0)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_frames_of_nothing_but_sky_have_no_figures_and_no_warning():
    motion = Motion(LookRenderer(Look()).open_stream({}), lambda _: False)
    sky = toy.shot([("ball", toy.pose((0, 0, 50)))])
    for tick in range(2):
        shot = Shot(sky.scene, sky.camera, tick, tick)
        motion.add(Drawn(shot, False, np.zeros((96, 128, 3), np.uint8)))
    assert motion.figures()["warp_error"] is motion.figures()["edge_sharpness"] is None
