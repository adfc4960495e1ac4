import json

import pytest

from hrassistant.sandbox.standin import AppReply
from tests.sandbox.helpers import actions, button, plain, question_modal, refusal

OPTION = {"text": plain("One"), "value": "1"}


def asking(**element):
    field = {"type": "input", "block_id": "why", "label": plain("Why?"), "element": {"action_id": "a", **element}}
    return question_modal() | {"blocks": [field]}


def answer(**body):
    return AppReply(200, json.dumps(body).encode())


@pytest.fixture
def trigger(stand_in):
    stand_in.trigger_seconds = 60
    return stand_in.command("U1").payload["trigger_id"]


@pytest.mark.parametrize(
    "view",
    [
        question_modal() | {"title": plain("t" * 25)},
        question_modal() | {"private_metadata": "m" * 3001},
        question_modal() | {"blocks": [{"type": "divider"}] * 101},
        {key: value for key, value in question_modal().items() if key != "submit"},
        asking(type="datepicker", initial_date="2031-02-30"),
        asking(type="number_input"),
        asking(type="number_input", is_decimal_allowed=False, initial_value="1.5"),
        asking(type="plain_text_input", max_length=2, initial_value="abc"),
        asking(type="static_select", options=[OPTION], initial_option=OPTION | {"text": plain("Uno")}),
        asking(type="checkboxes", options=[OPTION], initial_options=[OPTION | {"value": "2"}]),
    ],
)
def test_a_faulty_modal_is_refused(sdk, trigger, view):
    assert refusal(sdk.views_open, trigger_id=trigger, view=view)["error"] == "invalid_arguments"


@pytest.mark.parametrize(
    "reply",
    [
        TimeoutError(),
        AppReply(200, b"ok"),
        answer(response_action="errors", errors={"words": "An action id is not a block id"}),
        answer(response_action="update", view={"type": "modal"}),
    ],
)
def test_a_missing_or_faulty_acknowledgement_leaves_the_modal_open(stand_in, sdk, app, trigger, reply):
    sdk.views_open(trigger_id=trigger, view=question_modal())
    app.script = [reply]
    stand_in.submit("U1", {"Why?": "because"})
    modal = stand_in.seen_modal("U1")
    assert ("trouble connecting" in modal.trouble, modal.errors, modal.values) == (True, {}, {"Why?": "because"})


def test_an_input_whose_id_comes_again_keeps_what_was_typed(stand_in, sdk, app, trigger):
    sdk.views_open(trigger_id=trigger, view=asking(type="plain_text_input"))
    app.script = [answer(response_action="update", view=asking(type="plain_text_input", initial_value="new"))]
    stand_in.submit("U1", {"Why?": "typed"})
    assert stand_in.seen_modal("U1").values == {"Why?": "typed"}


@pytest.mark.parametrize("values", [{}, {"Why?": "soon"}, {"Why?": "2031-03-07", "When?": "now"}])
def test_what_the_client_would_not_send_is_not_sent(stand_in, sdk, app, trigger, values):
    sdk.views_open(trigger_id=trigger, view=asking(type="datepicker"))
    with pytest.raises((LookupError, ValueError), match=r"Why\?"):
        stand_in.submit("U1", values)
    assert [each.path for each in app.received] == ["/slack/commands"]


def test_publishing_a_home_has_slacks_errors(stand_in, sdk):
    home = {"type": "home", "blocks": []}
    large = home | {"blocks": [{"type": "section", "text": plain("x" * 3000)}] * 90}
    old = sdk.views_publish(user_id="U1", view=home)["view"]["hash"]
    sdk.views_publish(user_id="U1", view=home, hash=old)
    assert refusal(sdk.views_publish, user_id="U1", view=home, hash=old)["error"] == "hash_conflict"
    assert refusal(sdk.views_publish, user_id="U1", view=large)["error"] == "view_too_large"
    assert refusal(sdk.views_publish, user_id="U1", view=question_modal())["error"] == "invalid_arguments"
    stand_in.switch_home_tab(False)
    assert refusal(sdk.views_publish, user_id="U1", view=home)["error"] == "not_enabled"


def test_a_home_is_published_a_hundred_times_a_minute(stand_in, sdk, time_machine):
    time_machine.move_to(1_800_000_000, tick=False)
    stand_in.limit_methods()
    for _ in range(100):
        sdk.views_publish(user_id="U1", view={"type": "home", "blocks": []})
    assert refusal(sdk.views_publish, user_id="U1", view={"type": "home", "blocks": []})["error"] == "ratelimited"


def test_a_click_at_home_names_no_channel_or_message(stand_in, sdk):
    sdk.views_publish(user_id="U1", view={"type": "home", "blocks": [actions(button())]})
    payload = stand_in.click("U1", stand_in.home("U1").buttons[0]).payload
    assert (payload["container"]["type"], payload["view"]["type"]) == ("view", "home")
    assert not payload.keys() & {"channel", "message", "response_url"}
