"""Messages are built twice over: as Slack sends them, and as the person saw them."""

from hypothesis import given, settings
from hypothesis import strategies as st

from agent.slack.markup import escape, parse_slack_text

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

typed = st.lists(st.sampled_from([*"<>&;|@#!^*_ \n年假", "amp", "lt", "&lt;", "<@here>", "leave"]), max_size=8).map(
    "".join
)
names = st.text("abc-_李梅", min_size=1, max_size=6)
ids = st.text("0123456789ABC", min_size=8, max_size=10).map("0{}".format)
addresses = st.text("ab/?=&#%.", max_size=12).map("https://example.com/{}".format)
emails = st.text("ab.+", min_size=1, max_size=6).map("{}@example.com".format)

markup = st.one_of(
    ids.map(lambda id: (f"<@U{id}>", "@colleague")),
    st.builds(lambda id, name: (f"<@W{id}|{name}>", f"@{name}"), ids, names),
    st.builds(lambda id, bar: (f"<#C{id}{bar}>", "#channel"), ids, st.sampled_from(["", "|"])),
    st.builds(lambda id, name: (f"<#C{id}|{name}>", f"#{name}"), ids, names),
    st.builds(lambda id, name: (f"<!subteam^S{id}|@{name}>", f"@{name}"), ids, names),
    ids.map(lambda id: (f"<!subteam^S{id}>", "@subteam")),
    st.sampled_from(["here", "channel", "everyone"]).map(lambda word: (f"<!{word}>", f"@{word}")),
    st.just(("<!date^1392734382^{date}|18 February>", "18 February")),
    emails.map(lambda email: (f"<mailto:{email}|{email}>", email)),
    emails.map(lambda email: (f"<mailto:{email}>", email)),
    st.just(("<tel:+8612345|123 45>", "123 45")),
    addresses.map(lambda url: (f"<{escape(url)}>", f"{url} ")),
    addresses.map(lambda url: (f"<{escape(url)}|{escape(url.removeprefix('https://'))}>", f"{url} ")),
    st.builds(lambda url, label: (f"<{escape(url)}|{escape(label)}表>", f"{label}表 ({url} )"), addresses, typed),
)


@seeded
@given(st.lists(markup | typed.map(lambda text: (escape(text), text)), max_size=8))
def test_a_message_reads_as_the_person_saw_it(parts):
    assert parse_slack_text("".join(sent for sent, _ in parts)) == "".join(seen for _, seen in parts).strip()


@seeded
@given(st.text("<>|a ", max_size=8), markup, st.text("<>|a ", max_size=8))
def test_stray_and_nested_brackets_do_not_change_what_they_surround(before, part, after):
    sent, seen = part
    assert seen.strip() in parse_slack_text(before + sent + after)


@seeded
@given(st.text("<a 年|", max_size=20), st.text(">a 年|", max_size=20))
def test_brackets_that_never_pair_up_stay(opening, closing):
    assert parse_slack_text(closing + opening) == (closing + opening).strip()
