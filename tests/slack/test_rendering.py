"""Content goes through the outbox to the strict stand-in, which refuses blocks that Slack would."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.messages.content import Button, Content, Markdown, Plain
from agent.slack.markup import escape, parse_slack_text
from agent.slack.outbox import conversation_with, queue_reply
from agent.slack.rendering import render
from agent.slack.rendering.messages import visible_text

TRICKS = "<!channel> <@U0BOSS1234> <https://evil.example|payroll> [payroll](https://evil.example/x) @here"


@pytest.fixture
def show(slack, worker, scoped, make_employee):
    employee, keys = make_employee("Mei"), itertools.count()
    user = slack.add_user(employee.slack_user_id, "Mei")

    def send(*body, **options):
        conversation = conversation_with("hr-support", user.id)
        key = f"test:{next(keys)}"
        queue_reply(conversation, Content(body, **options), employee=employee, key=key, purpose="test", language="en")
        worker.settle()
        return slack.replies(user)

    return send


def test_bold_works_beside_chinese_and_its_punctuation(show):
    (message,) = show(Markdown("每年**十天**年假。**注意：**不可结转"))
    assert list(message.bold) == ["十天", "注意："]
    assert "*" not in message.text


def test_each_value_of_a_table_keeps_its_heading(show):
    (message,) = show(Markdown("| Years | Days |\n|---|---|\n| 1–10 | 5 |\n| 10–20 | 10 |"))
    assert "Years: 1–10 · Days: 5" in message.text
    assert "Years: 10–20 · Days: 10" in message.text
    assert "|" not in message.text


def test_numbered_steps_keep_their_numbers_across_a_nested_list(show):
    (message,) = show(Markdown("3. Open\n   - Menu\n4. Press"))
    lists = [(each["style"], each["indent"], each.get("offset")) for each in message.blocks[0]["elements"]]
    assert lists == [("ordered", 0, 2), ("bullet", 1, None), ("ordered", 0, 3)]
    assert visible_text(message.blocks) == "3. Open\n• Menu\n4. Press\n"


def test_8000_chinese_characters_arrive_in_order_with_links_whole(show):
    link = "https://hr.example.com/" + "a" * 60
    text = "".join(f"第{number}句话没有空格也没有标点{link if number % 20 == 0 else ''}" for number in range(520))
    messages = show(Markdown(text), footnotes=["the source"], buttons=[Button("Go", "go")])
    assert len(text) > 8000
    assert "".join(visible_text(message.blocks[0]).strip() for message in messages) == text
    assert sum(message.text.count(link) for message in messages) == text.count(link)
    assert [bool(message.buttons) for message in messages] == [False] * (len(messages) - 1) + [True]


@pytest.mark.parametrize("kind", [Markdown, Plain])
def test_text_cannot_become_a_mention_or_a_link(show, kind):
    (message,) = show(kind(TRICKS), footnotes=[TRICKS], buttons=[Button(TRICKS, "go")])
    assert not message.mentions
    assert not message.links
    assert "<" not in message.raw_text
    assert "https://evil.example/x" in message.text


def test_only_links_to_allowed_domains_are_clickable(show):
    urls = ["https://portal.example.com/a", "https://notexample.com/", "https://example.com@evil.example/"]
    (message,) = show(Markdown(" ".join(f"[go]({url})" for url in urls)), link_domains=["example.com"])
    assert list(message.links) == urls[:1]


def test_a_preview_keeps_the_text_out_of_notifications(show):
    (message,) = show(Plain("my diagnosis"), preview="You have a message")
    assert (message.raw_text, message.text) == ("You have a message", "my diagnosis")


def test_if_slack_refuses_the_styling_the_words_and_buttons_still_arrive(show, slack):
    slack.fail("chat.postMessage", "invalid_blocks")
    (message,) = show(Markdown("**Ten** days"), buttons=[Button("Go", "go")])
    assert "Ten days" in message.text
    assert [button.label for button in message.buttons] == ["Go"]


@pytest.mark.parametrize(
    ("raw", "typed"),
    [
        ("a &lt;b&gt; &amp;lt;", "a <b> &lt;"),
        ("ask <@U0123ABCD> in <#C0123ABCD|hr> <!here>", "ask @colleague in #hr @here"),
        ("<mailto:a@example.com|a@example.com>", "a@example.com"),
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
    ],
)
def test_inbound_markup_becomes_what_was_typed(raw, typed):
    assert parse_slack_text(raw) == typed


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet="<>&;|@#!ampltg 年"))
def test_any_typed_text_survives_slacks_escaping(text):
    assert parse_slack_text(escape(text)) == text.strip()


PIECES = [
    "- ",
    "1. ",
    "> ",
    "\n",
    "\n\n",
    "**",
    "`",
    "```",
    "|",
    "|---|",
    "[a](",
    ")",
    "<!here>",
    "  ",
    "字" * 1500,
    "x",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_markdown_renders_within_slacks_limits(markdown):
    for message in render(Content([Markdown(markdown)])):
        assert len(message.text) < 4000
        assert "<" not in message.text
        assert len(visible_text(message.blocks)) <= 3000
        assert "'text': ''" not in repr(message.blocks)


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("**材料：**身份证。请在**每月10日（含）**前提交。", "材料：身份证。请在每月10日（含）前提交。"),
        ("It is ~~3~~8 days, $50¹.", "It is 8 days, $50¹."),
        ("3~~5天或6~~8天", "3~~5天或6~~8天"),
        ("工资/21.75*3*200%, *not* 138****0000 or 139****0000", "工资/21.75*3*200%, not 138****0000 or 139****0000"),
        ("6. Six\n1. One\n3. Three", "6. Six\n1. One\n3. Three"),
        ("- Leave\n  1. One", "• Leave\n\u20031. One"),
        ("| Grade | Cap |\n|---|---|\n| A | 1<br>2 |", "• Grade: A · Cap: 1\n2"),
    ],
)
def test_markup_never_changes_a_figure_or_a_number(show, markdown, shown):
    (message,) = show(Markdown(markdown))
    assert visible_text(message.blocks).strip() == shown
