import pytest
from django.urls import reverse

from agent.console.learning.causes import is_fragment
from agent.console.models import GapQuestion
from agent.support.models import Turn
from tests.forms import Page

LEAVE = "How many days of annual leave do I get?"


def unanswered(employee, *questions):
    """As a chat model leaves them when it declines."""
    fields = {"tenant": employee.tenant, "employee": employee, "outcome": "no_answer", "mode": "model"}
    Turn.objects.bulk_create(Turn(question=each, region_path=employee.region.path, **fields) for each in questions)


def test_a_missing_policy_is_told_from_a_search_miss_and_from_another_regions_rule(
    scoped, mei, curator, publish, worker
):
    publish("# Annual leave\n\nEvery employee gets 10 days of annual leave a year.")
    publish("---\nregion: us\n---\n# Jury duty\n\nJury duty is paid in full for up to ten days.", source="jury.md")
    dog, jury = "Can I bring my dog to the office?", "Is jury duty paid?"
    mei.ask(dog), mei.ask(jury)
    unanswered(mei.employee, LEAVE)
    gaps = {gap.title: gap for gap in curator.gaps()}
    assert {title: gap.cause for title, gap in gaps.items()} == {
        dog: "no_policy",
        jury: "other_audience",
        LEAVE: "search_miss",
    }
    listing = Page(curator.client, reverse("admin:console_gap_changelist"))
    missing, missed = listing.follow("Missing policy").text, listing.follow("Search miss").text
    assert (dog in missing, LEAVE in missing, dog in missed, LEAVE in missed) == (True, False, False, True)
    assert "Annual leave, version 1" in curator.read(gaps[LEAVE]).text

    publish("---\nregion: us\n---\n# Dogs\n\nYou can bring your dog to the office on Fridays.", source="dogs.md")
    assert {gap.title: gap.cause for gap in curator.gaps()}[dog] == "other_audience"


def test_fragments_are_in_no_group_or_count(scoped, mei, curator):
    unanswered(mei.employee, "and then?", "那这个呢", "???", "Is there a shuttle bus?", "what about that one")
    (gap,) = curator.gaps()
    assert (gap.title, gap.asked, curator.gaps(state="closed")) == ("Is there a shuttle bus?", 1, [])
    # As an earlier release left them.
    GapQuestion.objects.update(state="open", cause="", gap=gap)
    assert [each.asked for each in curator.gaps()] == [1]


@pytest.mark.parametrize(
    "text",
    [
        *("quick question", "and the other one", "is that so?", "12345", "然后呢", "我想问一下"),
        *("wait", "hmm not sure", "can you tell me more", "I mean for next year", "sorry, I don't understand"),
        *("还有别的吗", "为什么不行", "详细说说", "不是这个意思"),
    ],
)
def test_these_are_fragments(text):
    assert is_fragment(text)


@pytest.mark.parametrize(
    "text",
    [
        "gym?",
        "dogs",
        "And the gym?",
        "停车",
        "明年有体检吗",
        "What are my rights?",
        "Who can see my questions?",
        "wellness?",
        "Tell me more about sabbaticals",
        "Can I have time off next week?",
        "I lost my badge",
        "Am I covered for the doctor?",
        "Is it ok to bring my dog to work?",
    ],
)
def test_a_short_question_that_names_its_subject_is_not_a_fragment(text):
    assert not is_fragment(text)
