"""Judges a soak by what the Slack stand-in holds. The product's tables can add to the charges, and never excuse one.

- An answer by the model carries its message's tag. Any other reply (a quotation, a case's receipt, a crisis reply)
  goes to the oldest message of its kind in that DM that was sent before it and is still unanswered.
- One reply may answer several messages: by carrying each tag, or, for a quotation, by naming in its label questions
  that were sent in one run.
- Lost: a message with no reply; an innocent one that got the "something went wrong" notice; a promised picture that is
  not in the DM, even if the employee was told; a reply still `pending` or `unknown` at the end.
- Doubled: a second reply, picture or case, or a marker that Slack holds twice.
- To the wrong person: someone else's tag, or another tenant's words or picture.
- Falsely delivered: a part that our tables call delivered, and that Slack does not hold in that DM as recorded.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from hashlib import sha256
from itertools import pairwise

from tests.benchmarks.soak_company import ILLUSTRATED, PROMISE, TAG, TENANTS, Kind, picture


class Said(Enum):
    ANSWER = auto()
    OTHER_ANSWER = auto()
    CASE = auto()
    CRISIS = auto()
    FAILURE = auto()
    MISSING_PART = auto()
    FILE = auto()


RUN_SECONDS = 15
ASKS = (Kind.QUESTION, Kind.SCREENSHOT)
MAY_ANSWER = {
    Said.CRISIS: (Kind.CRISIS,),
    Said.CASE: (Kind.CASE,),
    Said.FAILURE: tuple(Kind),
    Said.OTHER_ANSWER: (*ASKS, Kind.POISON),
}
PARTS = """
    SELECT user_id, reply.id, reply.status, kind, state, code, marker, ts, file_id, ref ->> 'sha256'
    FROM slack_part part JOIN slack_reply reply ON reply.id = reply_id
    JOIN slack_conversation conversation ON conversation.id = conversation_id
"""


@dataclass(frozen=True)
class Claim:
    user: str
    reply: int
    status: str
    kind: str
    state: str
    code: str
    marker: object
    ts: str
    file_id: str
    digest: str


@dataclass
class Verdict:
    lost: list[str] = field(default_factory=list)
    doubled: list[str] = field(default_factory=list)
    misdirected: list[str] = field(default_factory=list)
    falsely_delivered: list[str] = field(default_factory=list)
    seen: Counter = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)

    @property
    def charges(self):
        return {
            "lost": self.lost,
            "doubled": self.doubled,
            "to the wrong person": self.misdirected,
            "falsely delivered": self.falsely_delivered,
        }


def what_is_said(post):
    if post.files:
        return Said.FILE
    if TAG.search(post.text):
        return Said.ANSWER
    signs = {
        Said.MISSING_PART: ("could not attach", "could not confirm that", "could not be sent", "did not attach"),
        Said.FAILURE: ("went wrong on my side", "couldn't open a case", "couldn't reach the People Team"),
        Said.CRISIS: ("is in danger right now, call",),
        Said.CASE: ("I've opened case", "I've added your message to case"),
    }
    # An ordinary answer to a worrying message gives the emergency number too.
    text = post.text.partition("I may be misreading this")[0]
    return next((said for said, words in signs.items() if any(word in text for word in words)), Said.OTHER_ANSWER)


def judge(stack, company, before_restore=()):
    """`before_restore` holds the rows of PARTS as they were then. What a restore forgot is still held against us."""
    claims, rows = defaultdict(list), stack.query(PARTS)
    known = {row[1] for row in rows}
    for row in [*rows, *(row for row in before_restore if row[1] not in known)]:
        claims[row[0]].append(Claim(*row))
    cases = dict(stack.query("SELECT slack_user_id, count(*) FROM desk_case GROUP BY 1"))
    verdict = Verdict()
    for user, tenant in company.tenant_of.items():
        messages = [message for message in company.messages if message.user == user and message.sent]
        judge_dm(verdict, user, tenant, messages, stack.slack.replies(user), claims[user], cases.get(user, 0))
    return verdict


def judge_dm(verdict, user, tenant, messages, posts, claims, cases):
    verdict.seen.update(what_is_said(post) for post in posts)
    _match_replies(verdict, user, messages, posts)
    _match_pictures(verdict, user, tenant, posts, claims)
    _check_claims(verdict, user, posts, claims)
    strangers = [name for name in TENANTS if name != tenant]
    verdict.misdirected += [_about(user, post) for post in posts if any(name in post.text for name in strangers)]
    markers = Counter(_marker(post) for post in posts if _marker(post) and not TAG.search(post.text))
    verdict.doubled += [f"{user}: Slack holds {marker} {n} times" for marker, n in markers.items() if n > 1]
    receipts = sum("I've opened" in post.text for post in {_marker(post): post for post in posts}.values())
    if cases != receipts:
        (verdict.doubled if cases > receipts else verdict.lost).append(f"{user}: {cases} cases, {receipts} receipts")


def _match_replies(verdict, user, messages, posts):
    waiting, by_tag, markers = list(messages), {message.tag: message for message in messages}, set()
    # Those that say whom they answer go first, and the notice that fits any message last.
    for said in (Said.ANSWER, Said.CRISIS, Said.CASE, Said.OTHER_ANSWER, Said.FAILURE):
        for post in (post for post in posts if what_is_said(post) is said):
            if said is Said.ANSWER:
                answered = [by_tag.get(tag) for tag in dict.fromkeys(TAG.findall(post.text))]
            elif _marker(post) in markers:
                continue  # Charged as a doubled marker. It must not stand in for a reply that was lost.
            else:
                fitting = [each for each in waiting if each.kind in MAY_ANSWER[said] and each.sent.ts < post.ts]
                answered = (said is Said.OTHER_ANSWER and _run_named_by(post, fitting)) or fitting[:1]
            markers.add(_marker(post) or post.ts)
            if None in answered:
                verdict.misdirected.append(_about(user, post))
                continue
            if not answered or any(message not in waiting for message in answered):
                verdict.doubled.append(_about(user, post))
            for message in [message for message in answered if message in waiting]:
                waiting.remove(message)
                if (said is Said.FAILURE) != (message.kind is Kind.POISON):
                    verdict.lost.append(f"{message} got the wrong kind of reply: {_about(user, post)}")
                elif message.kind is not Kind.POISON:
                    verdict.waits.append(float(post.ts) - float(message.sent.ts))
    verdict.lost += [f"{each} at {each.sent.ts} has no reply; its event got {each.sent.status}" for each in waiting]


def _run_named_by(post, messages):
    named = [each for each in messages if each.sent.ts in _label(post).get("answers", "").split()]
    times = sorted(float(each.sent.ts) for each in named)
    return named if all(later - earlier <= RUN_SECONDS for earlier, later in pairwise(times)) else []


def _match_pictures(verdict, user, tenant, posts, claims):
    topics = {_digest(picture(tenant, topic)): topic for topic in ILLUSTRATED}
    answers = {TAG.search(post.text)[0]: post for post in posts if what_is_said(post) is Said.ANSWER}.values()
    promised = Counter(topic for post in answers for topic in PROMISE.findall(post.text))
    # A quotation does not name its pictures, so there the manifest is the promise.
    untagged = {_marker(post) for post in posts if what_is_said(post) is Said.OTHER_ANSWER}
    quotations = {claim.reply for claim in claims if claim.marker.hex in untagged}
    promised.update(topics.get(claim.digest) for claim in claims if claim.reply in quotations and claim.kind == "file")
    arrived = Counter(topics.get(_digest(file.content)) for post in posts for file in post.files)
    verdict.misdirected += [f"{user}: a picture that is not {tenant}'s"] * arrived.pop(None, 0)
    verdict.lost += [f"{user}: the {topic} picture" for topic in (promised - arrived).elements()]
    verdict.doubled += [f"{user}: the {topic} picture" for topic in (arrived - promised).elements()]


def _check_claims(verdict, user, posts, claims):
    texts = {(_marker(post), post.ts) for post in posts}
    files = {(file.id, _digest(file.content)) for post in posts for file in post.files}
    for claim in claims:
        is_there = (claim.marker.hex, claim.ts) in texts or (claim.file_id, claim.digest) in files
        if "delivered" in (claim.status, claim.state) and not is_there:
            verdict.falsely_delivered.append(str(claim))
    unsettled = {claim.reply: claim for claim in claims if claim.status in ("pending", "unknown")}
    verdict.lost += [f"never settled: {claim}" for claim in unsettled.values()]


def _label(post):
    return (post.metadata or {}).get("event_payload") or {}


def _marker(post):
    return _label(post).get("id")


def _digest(data):
    return sha256(data).hexdigest()


def _about(user, post):
    return f"{user} at {post.ts}: {post.text[:120]!r}"
