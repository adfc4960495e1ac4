import json
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.support.grounding.steps import Action, Rejected, Step, parse_step

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

ACTIONS = get_args(Action)
handles = st.lists(st.builds("{}{}".format, st.sampled_from("pa"), st.integers(1, 99)), max_size=3).map(tuple)
AWKWARD = [*'{}"\\\n 年😀', "```", "<think>", "</think>", '{"action": "refuse"}', "15 days"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=8).map(lambda parts: "".join(parts).strip())
steps = st.builds(Step, action=st.sampled_from(ACTIONS), text=texts, citations=handles, assets=handles)
prose = st.lists(st.sampled_from(["Here it is:", "好的。", "\n", "[p1]", "{name}", "}", 'a "step"']), max_size=4)
thoughts = st.sampled_from(["", '<think>Perhaps {"action": "refuse"}.\nNo.</think>\n'])
fences = st.sampled_from(["{}", "```json\n{}\n```", "```\n{}```", "`{}`", "\ufeff{}"])


@st.composite
def written(draw, step):
    fields = dict(draw(st.permutations(list(step.model_dump().items()))))
    return json.dumps(fields, ensure_ascii=draw(st.booleans()), indent=draw(st.sampled_from([None, 2])))


def assert_malformed(reply):
    with pytest.raises(Rejected) as rejection:
        parse_step(reply)
    assert rejection.value.code == "malformed_step"


@seeded
@given(steps, thoughts, prose, fences, prose, st.data())
def test_a_step_is_found_inside_fences_thoughts_and_prose(step, thought, before, fence, after, data):
    assert parse_step(thought + " ".join([*before, fence.format(data.draw(written(step))), *after])) == step


@seeded
@given(steps, st.data())
def test_a_step_that_was_cut_short_is_never_taken_for_another(step, data):
    whole = data.draw(written(step))
    assert_malformed(whole[: data.draw(st.integers(0, len(whole) - 1))])


not_text = st.integers() | st.booleans() | st.just([["p1"]]) | st.just({"action": "answer"})
wrong_fields = st.one_of(
    st.tuples(st.just("action"), not_text | st.none() | st.text(max_size=9).filter(lambda word: word not in ACTIONS)),
    st.tuples(st.just("text"), not_text),
    st.tuples(st.sampled_from(["citations", "assets"]), not_text | st.just("p1") | st.just([1])),
)


@seeded
@given(steps, wrong_fields)
def test_a_field_of_the_wrong_kind_is_rejected(step, wrong):
    assert_malformed(json.dumps(step.model_dump() | dict([wrong])))
