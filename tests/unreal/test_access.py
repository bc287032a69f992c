from tests.godot.rig import serving
from tests.service.relay import Relay, assert_only_proved

TOKEN = "correct-horse-芝麻"


def test_the_token_is_on_no_wire_and_in_no_complaint(game, painter):
    with serving(painter, token=TOKEN) as service, Relay(service.endpoint, keeps=True) as relay:
        game("connect", relay.endpoint, TOKEN + "!")
        game.tick_until(lambda _: game.failures)
        game.show(relay.endpoint, TOKEN)
    assert_only_proved(TOKEN, relay)
    assert "correct-horse" not in str(game.failures)
