from pathlib import Path

import pytest

from tests.promises.interface import accepts_every_call, breaks


def test_everything_public_in_the_release_is_still_there():
    released = (Path(__file__).parent / "released.txt").read_text()
    assert released.count("\n") > 2000
    assert not (found := breaks(released)), "\n".join(found)


@pytest.mark.parametrize(
    "released",
    [
        "[agent.slack.nowhere]\nreceive(application)",
        "[agent.slack.markup]\nunescape(text)",
        "[agent.slack.markup]\nescape(text, strictly=)",
        "[agent.slack.models]\nItemState.LOST",
        "[agent.slack.applications]\nCredentials(signing_secret, token)",
        "[agent.slack.incoming]\nIncoming.forget(self)",
        "[commands]\nbrew(*)",
        "[commands]\ndoctor(*, --loudly=)",
        "[settings]\nSLACK_COLOUR",
        "[environment]\nHRASSISTANT_COLOUR",
        "[routes]\n/slack/options",
    ],
)
def test_a_loss_of_each_kind_is_noticed(released):
    assert len(breaks(released)) == 1


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("a, b=", "a, b=, c=, *, d=", True),
        ("a, *, b", "a=, b=", True),
        ("a, b", "b, a", False),
        ("a", "renamed", False),
        ("a", "a, b", False),
        ("a", "a, *, b", False),
        ("a=", "a", False),
        ("a, b", "a, *, b", False),
        ("a, b", "a, b, /", False),
        ("a, **options", "a", False),
    ],
)
def test_only_optional_parameters_may_be_added(old, new, is_kept):
    assert accepts_every_call(old, new) is is_kept
