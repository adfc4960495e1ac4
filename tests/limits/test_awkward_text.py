"""Text just inside a limit, on which work that grows with the square of the length passes the budget."""

import pytest

from agent.knowledge.readers import Text, from_markdown
from agent.messages.content import Content, Markdown
from agent.slack.markup import parse_slack_text
from agent.slack.rendering import render
from agent.slack.rendering.messages import visible_text
from tests.limits import awkward

SECONDS = 2
FRAGMENTS = {
    awkward.message: ["A", "eyJ-", "\u0315\u0316", "<", "i am 我想"],
    awkward.earlier_question: ["年假"],
    awkward.rendered_answer: ["**a "],
    awkward.checked_answer: ["](", "[\n"],
    awkward.corrected_text: [".", "\\[", ("|a\n|-", "\t")],
    awkward.markdown_file: [" ", "a<!--", "a<table ", "a<a > ", "a<s>", "{# ", "\\[a\\]"],
    awkward.html_file: [("a", " ")],
}


@pytest.mark.parametrize(
    ("work", "fragment"),
    [(work, each) for work in FRAGMENTS for each in FRAGMENTS[work]],
    ids=lambda each: getattr(each, "__name__", ascii(each)),
)
def test_a_fragment_that_is_never_closed_costs_little(process, work, fragment):
    assert awkward.fault_of(process, SECONDS, work, fragment) is None


@pytest.mark.parametrize(
    "markdown", ["*" * 1_200 + "ten days" + "*" * 1_200, "> " * 30 + "ten days", "- " * 15 + "ten days"], ids=len
)
def test_an_answer_nested_beyond_reason_still_shows_its_words(markdown):
    assert "ten days" in "".join(visible_text(message.blocks) for message in render(Content([Markdown(markdown)])))


def test_only_a_pile_of_accents_is_lowered():
    ordinary = "Tiếng Việt, བོད་སྐད། " + "❤️👍🏽。" * 40
    assert parse_slack_text(ordinary) == ordinary
    assert parse_slack_text("a" + "\u0315" * 99 + "!") == "a" + "\u0315" * 30 + "!"


def test_a_corrected_table_too_large_to_pad_stays_as_text():
    rows = ["|" + "a|" * 2_000, *["|b|"] * 2_000]
    assert from_markdown("\n".join([rows[0], "|-|", *rows[1:]])) == [Text("\n".join(rows))]
