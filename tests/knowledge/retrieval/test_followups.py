import pytest

from agent.knowledge.retrieval.followups import standalone

LEAVE = "How much annual leave do I get?"
PATERNITY = "上海陪产假有几天？"


@pytest.mark.parametrize(
    ("before", "question"),
    [
        (LEAVE, "and in my first year?"),
        (LEAVE, "what about contractors?"),
        (LEAVE, "does it expire?"),
        (LEAVE, "How do I request it?"),
        (LEAVE, "who approves?"),
        (LEAVE, "Can I sell it back?"),
        (LEAVE, "what if I have worked 12 years?"),
        (PATERNITY, "那北京呢"),
        (PATERNITY, "怎么申请？"),
        (PATERNITY, "需要什么材料"),
        ("年假有几天", "那第一年呢？"),
        ("年假有几天", "没休完怎么办"),
    ],
)
def test_a_bare_follow_up_keeps_the_subject(before, question):
    assert standalone(question, [before]) == f"{before} {question}"


@pytest.mark.parametrize(
    "question",
    [
        "How do I claim a taxi fare?",
        "And how do I claim hotel expenses?",
        "what about sick leave?",
        "does comp time expire if I don't use it?",
        "Is it possible to work from home?",
        "parking?",
        "sorry, when is payday?",
        "no I meant, how long is probation?",
        "不是本地户口能交公积金吗",
        "公积金怎么提取",
        "那婚假呢",
        "另外，在职证明怎么开？",
    ],
)
def test_a_question_with_its_own_subject_leaves_the_old_one_behind(question):
    assert standalone(question, [LEAVE, PATERNITY]) == question


def test_a_chain_of_follow_ups_holds_the_latest_subject_only():
    earlier = ["How do I claim a taxi fare?", LEAVE, "and in my first year?", "thanks", "who approves?", "and when?"]
    assert standalone("does it expire?", earlier) == f"{LEAVE} does it expire?"


def test_it_means_the_subject_that_was_named_last():
    earlier = ["How many days of annual leave do I get?", "how long is a sabbatical"]
    assert standalone("is it paid", earlier) == "how long is a sabbatical is it paid"
