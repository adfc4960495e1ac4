import pytest
from slack_sdk import WebClient

from hrassistant.sandbox.standin import BOT_USER_ID, TEAM_ID
from tests.sandbox.helpers import actions, button, plain, refusal, rich, section


def texts(response):
    return [message["text"] for message in response["messages"]]


def test_auth_test_names_the_bot_and_its_scopes(stand_in, sdk):
    stand_in.remove_scope("files:write")
    response = sdk.auth_test()
    assert (response["team_id"], response["user_id"]) == (TEAM_ID, BOT_USER_ID)
    scopes = response.headers["x-oauth-scopes"].split(",")
    assert "chat:write" in scopes and "files:write" not in scopes


def test_missing_wrong_and_revoked_tokens_are_told_apart(stand_in, sdk):
    assert refusal(WebClient(base_url=stand_in.api_url).auth_test)["error"] == "not_authed"
    assert refusal(WebClient("xoxb-other", base_url=stand_in.api_url).auth_test)["error"] == "invalid_auth"
    stand_in.revoke_token()
    assert refusal(sdk.auth_test)["error"] == "token_revoked"


def test_a_missing_scope_is_named_and_nothing_is_posted(stand_in, sdk):
    stand_in.remove_scope("chat:write")
    response = refusal(sdk.chat_postMessage, channel="D1", text="hi")
    assert (response["error"], response["needed"]) == ("missing_scope", "chat:write")
    assert stand_in.dm("U1") == []


@pytest.mark.filterwarnings("ignore:The top-level `text` argument")
def test_a_post_needs_a_conversation_that_the_bot_is_in(stand_in, sdk):
    stand_in.add_channel("C1", bot_is_member=False)
    assert refusal(sdk.chat_postMessage, channel="D404", text="hi")["error"] == "channel_not_found"
    assert refusal(sdk.chat_postMessage, channel="C1", text="hi")["error"] == "not_in_channel"
    assert refusal(sdk.chat_postMessage, channel="D1", text="")["error"] == "no_text"
    assert sdk.chat_postMessage(channel="U1", text="hi")["channel"] == "D1"


@pytest.mark.parametrize(
    ("blocks_of", "limit"),
    [
        (lambda n: [section("假" * n)], 3000),
        (lambda n: [{"type": "divider"} for _ in range(n)], 50),
        (lambda n: [{"type": "header", "text": plain("x" * n)}], 150),
        (lambda n: [{"type": "context", "elements": [plain("x")] * n}], 10),
        (lambda n: [actions(button("x" * n))], 75),
        (lambda n: [actions(button(value="x" * n))], 2000),
        (lambda n: [actions(*[button() for _ in range(n)])], 25),
        (lambda n: [{"type": "markdown", "text": "x" * n}, {"type": "markdown", "text": "x" * 6000}], 6000),
    ],
)
def test_blocks_pass_at_their_limit_and_fail_one_above(sdk, blocks_of, limit):
    assert sdk.chat_postMessage(channel="D1", text="t", blocks=blocks_of(limit))["ok"]
    assert (
        refusal(sdk.chat_postMessage, channel="D1", text="t", blocks=blocks_of(limit + 1))["error"] == "invalid_blocks"
    )


@pytest.mark.parametrize(
    "block",
    [
        section(""),
        {"type": "section"},
        {"type": "carousel"},
        {**section("x"), "colour": "red"},
        rich({"type": "text", "text": ""}),
        rich({"type": "link", "text": "no address"}),
        actions(button(action_id="same"), button(action_id="same")),
        actions(button(style="blue")),
    ],
)
def test_a_malformed_block_is_refused_with_its_position(sdk, block):
    response = refusal(sdk.chat_postMessage, channel="D1", text="t", blocks=[block])
    assert response["error"] == "invalid_blocks"
    assert "json-pointer:/blocks/0" in response["response_metadata"]["messages"][0]


def test_long_text_is_split_on_posting_and_refused_on_update(stand_in, sdk):
    ts = sdk.chat_postMessage(channel="D1", text="x" * 4001)["ts"]
    assert [len(message.text) for message in stand_in.dm("U1")] == [4000, 1]
    assert refusal(sdk.chat_update, channel="D1", ts=ts, text="x" * 4001)["error"] == "msg_too_long"


def test_the_bot_can_update_only_its_own_messages(stand_in, sdk):
    theirs, ours = stand_in.say("U1", "mine").ts, sdk.chat_postMessage(channel="D1", text="old")["ts"]
    sdk.chat_update(channel="D1", ts=ours, text="new")
    assert refusal(sdk.chat_update, channel="D1", ts=theirs, text="new")["error"] == "cant_update_message"
    assert [message.text for message in stand_in.dm("U1")] == ["mine", "new"]


def test_mrkdwn_bold_fails_beside_chinese_and_rich_text_does_not(stand_in, sdk):
    sdk.chat_postMessage(channel="D1", text="年假*十天*。 *padded* ")
    bold = {"type": "text", "text": "十天", "style": {"bold": True}}
    sdk.chat_postMessage(channel="D1", text="t", blocks=[rich({"type": "text", "text": "年假"}, bold)])
    marked, styled = stand_in.dm("U1")
    assert (marked.text, marked.bold) == ("年假*十天*。 padded ", ["padded"])
    assert (styled.text, styled.bold) == ("年假十天", ["十天"])


def test_only_unescaped_markup_mentions_or_links(stand_in, sdk):
    sdk.chat_postMessage(channel="D1", text="<!channel> <https://example.com/a|pay> https://example.com/b")
    sdk.chat_postMessage(channel="D1", text="&lt;!channel&gt; &amp;lt;")
    live, inert = stand_in.dm("U1")
    assert (live.mentions, live.links) == (["channel"], ["https://example.com/a", "https://example.com/b"])
    assert (inert.mentions, inert.text) == ([], "<!channel> &lt;")


def test_metadata_is_read_back_only_on_request_and_dropped_for_a_dotted_type(sdk):
    sdk.chat_postMessage(channel="D1", text="a", metadata={"event_type": "part", "event_payload": {"id": "7"}})
    dotted = sdk.chat_postMessage(channel="D1", text="b", metadata={"event_type": "a.b", "event_payload": {}})
    assert dotted["warning"] == "invalid_metadata_schema"
    assert sdk.conversations_history(channel="D1")["messages"][1]["metadata"] == {"event_type": "part"}
    dropped, kept = sdk.conversations_history(channel="D1", include_all_metadata=True)["messages"]
    assert "metadata" not in dropped and kept["metadata"]["event_payload"] == {"id": "7"}


def test_history_pages_newest_first_and_leaves_replies_to_their_thread(stand_in, sdk):
    first, *_ = [stand_in.say("U1", text).ts for text in "abcd"]
    sdk.chat_postMessage(channel="D1", text="reply", thread_ts=first)
    assert [texts(page) for page in sdk.conversations_history(channel="D1", limit=3)] == [["d", "c", "b"], ["a"]]
    assert texts(sdk.conversations_history(channel="D1", oldest=first)) == ["d", "c", "b"]
    assert texts(sdk.conversations_history(channel="D1", latest=first, inclusive=True)) == ["a"]
    assert texts(sdk.conversations_replies(channel="D1", ts=first)) == ["a", "reply"]
    assert refusal(sdk.conversations_replies, channel="D1", ts="1.000000")["error"] == "thread_not_found"
    assert refusal(sdk.conversations_history, channel="D1", cursor="junk")["error"] == "invalid_cursor"


def test_a_permalink_exists_only_for_a_real_message(stand_in, sdk):
    ts = stand_in.say("U1", "hi").ts
    assert sdk.chat_getPermalink(channel="D1", message_ts=ts)["permalink"].endswith(f"/D1/p{ts.replace('.', '')}")
    assert refusal(sdk.chat_getPermalink, channel="D1", message_ts="1.000000")["error"] == "message_not_found"


def test_a_reaction_is_added_once_and_removed_once(stand_in, sdk):
    eyes = {"channel": "D1", "timestamp": stand_in.say("U1", "hi").ts, "name": "eyes"}
    sdk.reactions_add(**eyes)
    assert stand_in.dm("U1")[0].reactions == ["eyes"]
    assert refusal(sdk.reactions_add, **eyes)["error"] == "already_reacted"
    sdk.reactions_remove(**eyes)
    assert refusal(sdk.reactions_remove, **eyes)["error"] == "no_reaction"


def test_each_kind_of_user_looks_as_it_does_in_slack(stand_in, sdk):
    kinds = ("member", "guest", "deactivated", "outsider", "bot")
    member, guest, gone, outsider, bot = (
        sdk.users_info(user=stand_in.add_user(f"U{kind.upper()}", kind=kind).id)["user"] for kind in kinds
    )
    assert not (member["is_restricted"] or member["is_bot"] or "deleted" in member)
    assert guest["is_restricted"] and gone["deleted"] and bot["is_bot"]
    assert outsider["team_id"] != TEAM_ID and "is_stranger" not in outsider
    listed = {user["id"] for page in sdk.users_list(limit=2) for user in page["members"]}
    assert listed == {BOT_USER_ID, "U1", member["id"], guest["id"], gone["id"], bot["id"]}
    assert sdk.conversations_open(users="U1")["channel"]["id"] == "D1"
    assert refusal(sdk.conversations_open, users=gone["id"])["error"] == "user_disabled"


def test_email_needs_its_own_scope(stand_in, sdk):
    assert sdk.users_lookupByEmail(email="MEI@example.com")["user"]["id"] == "U1"
    assert refusal(sdk.users_lookupByEmail, email="nobody@example.com")["error"] == "users_not_found"
    stand_in.remove_scope("users:read.email")
    assert "email" not in sdk.users_info(user="U1")["user"]["profile"]


def test_the_post_limit_is_per_channel_and_per_second(stand_in, sdk, time_machine):
    time_machine.move_to(1_800_000_000, tick=False)
    stand_in.limit_posts()
    sdk.chat_postMessage(channel="D1", text="a")
    sdk.chat_postMessage(channel=stand_in.add_user("U2").dm, text="a")
    response = refusal(sdk.chat_postMessage, channel="D1", text="b")
    assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
    time_machine.shift(1)
    assert sdk.chat_postMessage(channel="D1", text="b")["ts"] == "1800000001.000000"


def test_each_method_has_its_own_tier_once_they_are_switched_on(stand_in, sdk, time_machine):
    time_machine.move_to(1_800_000_000, tick=False)
    assert all(sdk.users_list()["ok"] for _ in range(25))
    stand_in.limit_methods()
    assert all(sdk.users_list()["ok"] for _ in range(20))
    time_machine.shift(15)
    response = refusal(sdk.users_list)
    assert (response.status_code, response.headers["Retry-After"]) == (429, "45")
    assert sdk.users_info(user="U1")["ok"]
    time_machine.shift(45)
    assert sdk.users_list()["ok"]
