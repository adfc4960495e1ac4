"""Whether a message asks for one of the employee's own facts or wants something done, by its likeness to examples.

It is triage's regression with other labels. A request type that staff add becomes one more label, learnt from its
names and phrasings. Without the local model the same examples are matched by their wording alone.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent.inference.embeddings import Vectors
from agent.inference.errors import InferenceError
from agent.messages.dates import Unit, periods_in
from agent.support.triage.builtin import builtin_examples
from agent.support.triage.classifier import Arrays, Regression
from agent.support.triage.vectors import builtin_vectors, embed_locally, shared
from agent.support.triage.verdict import Kind
from agent.support.triage.wording import any_of, normalise, tidy


class Want(StrEnum):
    NONE = "none"
    BALANCE = "balance"
    MANAGER = "manager"
    CONTACT = "contact"
    SERVICE = "service"
    TITLE = "title"
    DEPARTMENT = "department"
    NUMBER = "number"
    PROFILE = "profile"
    REQUESTS = "requests"
    HOLIDAYS = "holidays"
    # One of these facts, but somebody else's.
    COLLEAGUE = "colleague"
    # What the policy gives, which may turn on length of service.
    ENTITLEMENT = "entitlement"
    FORM = "form"
    # Only how to ask for what a form is for.
    HOW = "how"


@dataclass(frozen=True)
class Described:
    """A request type, as far as recognising it goes."""

    kind: str
    names: tuple[str, str]
    phrasings: tuple[str, ...] = ()

    @property
    def texts(self) -> list[str]:
        return [*self.names, *self.phrasings]


@dataclass(frozen=True)
class Wish:
    want: Want = Want.NONE
    # A sure one is met in place of a policy's answer, and any other beside it.
    is_sure: bool = False
    # For FORM and HOW, the place of its type among those given.
    form: int | None = None


# A label's score less half its best rival's. About 1% and 3% of the other examples reach these in cross-validation.
SURE, POSSIBLE = 0.3, 0.15
# An added type has a few examples against thousands, so it needs less, given that something is plainly wanted.
ADDED_TYPE = 0.22
# A choice is filled in by meaning only if it leads the next by this cosine.
CLEAR_LEAD = 0.025
LONGEST = 400
SHIPPED = ("leave", "certificate", "details")

_EXAMPLES = Path(__file__).with_suffix(".txt")
_FACTS = [want for want in Want if want not in (Want.NONE, Want.COLLEAGUE, Want.FORM, Want.HOW)]
_QUIET = (Want.NONE, Want.ENTITLEMENT, "other")
_PERSONAL = set(_FACTS) - {Want.HOLIDAYS, Want.CONTACT, Want.ENTITLEMENT}
_LABELS = [Want.NONE, *_FACTS, "other", *SHIPPED, *(f"how_{kind}" for kind in SHIPPED)]
# Each name of an added type is put into these, so that asking for the thing is told from asking about it.
_WANTING = (
    ("I need a {}", "please submit a {} for me", "I'd like to apply for {}"),
    ("我要申请{}", "帮我办一下{}", "我想要{}"),
)
_ASKING_HOW = (("how do I get a {}?", "where do I apply for {}"), ("{}怎么申请？", "{}的流程是什么"))
_ASKING_ABOUT = (("what is the policy on {}?", "who is eligible for {}"), ("{}有什么规定？", "{}的标准是多少"))
# Every day is read as this one, so that the examples need not name them all.
_A_DAY = ("on friday", "周五")
_OTHER = r"(?:colleague|coworker|teammate|manager|boss|report|team|wife|husband)"
_SOMEONE_ELSES = any_of(
    rf"\b(?:my |our |the )?(?:direct )?{_OTHER}(?:'s|s')(?! name| approval)|\b(?:his|her|their)\b",
    rf"\b(?:does|did|has|is|for) (?:he|she|my (?:direct )?{_OTHER}(?= (?:ha|got|join|start|work|been|report)))\b",
    r"\b(?:does|did|has|is|for) my colleague\b",
    r"我?的?(?:同事|下属)|(?<!其)[他她]|我?的?(?:领导|经理|老板|主管)(?:的(?!名字|姓名)|还[有剩]|入职|是哪天)",
)
_ASKS_HOW = any_of(
    r"\b(?:how (?:do|does|can|to|should)|where|process|procedure|steps)\b", "怎么|怎样|如何|流程|手续|在哪|哪里"
)
_ONES_OWN = any_of(r"\b(?:i|my)\b", "(?<![帮给诉])我")
_CUES = [
    any_of(r"\b(?:i|my|me)\b", "我"),
    any_of(
        r"\b(?:please|i (?:need|want|would like)|(?:can|could) you|for me)\b|^(?:need|want)\b",
        "[帮给替]我|帮忙|麻烦|我[要想]|需要一|一下",
    ),
    _ASKS_HOW,
    any_of(
        r"\b(?:policy|rules?|eligible|entitled|allowed|(?:can|do|will|must|should) (?:i|we)|does|if|what happens)\b",
        "规定|制度|政策|标准|条件|要求|能不能|可以|是否|算|如果|的话",
    ),
    any_of(
        r"\?|^(?:how|what|when|where|who|which|why|is|are|am|do|does|did|can|has|have|will)\b",
        "[吗呢么啥哪谁几]|多[少久长]",
    ),
    any_of(r"\bwho\b", "谁|哪位"),
    any_of(r"\b(?:left|remaining|balances?|still)\b", "剩|余额|还有"),
    any_of(*_A_DAY),
    any_of(r"\b(?:status|approved|pending|yet|ready|cancel|withdraw)\b", "了[吗没]|进度|取消|撤[销回]"),
]


class _Wishes(Regression):
    def cues(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array([[bool(cue.search(words)) for cue in _CUES] for words in map(normalise, texts)], np.float32)


def read_wishes(texts: Sequence[str], types: Sequence[Described]) -> list[Wish]:
    """One for each text. Never fails for want of a model."""
    texts = [_undated(text) for text in texts]
    try:
        return _read(texts, tuple(types), by_meaning=True)
    except InferenceError:
        return _read(texts, tuple(types), by_meaning=False)


def nearest_choice(text: str, choices: Sequence[Sequence[str]]) -> int | None:
    """The place of the choice whose labels the text is clearly closest to in meaning."""
    try:
        vector = embed_locally([text[:LONGEST]])[0]
        likeness = [float((_vectors(tuple(labels), True) @ vector).mean()) for labels in choices]
    except InferenceError:
        return None
    best, second, *_ = [*sorted(likeness, reverse=True), 1.0, 1.0]
    return likeness.index(best) if best - second >= CLEAR_LEAD else None


def warm_up_wishes() -> None:
    _fitted((), True)


def labelled(path: Path) -> dict[str, str]:
    """Each message of a file, with the `[label]` that it stands under."""
    found, label = {}, ""
    for line in map(str.strip, path.read_text(encoding="utf-8-sig").splitlines()):
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            label = heading[1]
        elif line and not line.startswith("#"):
            found[line] = label
    return found


def _read(texts: Sequence[str], types: tuple[Described, ...], *, by_meaning: bool) -> list[Wish]:
    vectors = embed_locally(texts) if by_meaning else np.ones((len(texts), 1), dtype=np.float32)
    labels = _labels_of(types, by_meaning)
    own = _own_examples(types, labels)
    fitted, names = _fitted(own, by_meaning), _with_own(own)
    wishes = []
    for text, vector in zip(texts, vectors, strict=True):
        label, score = _best(dict(zip(names, map(float, fitted.row(text, vector)), strict=True)))
        subject = label.removeprefix("how_")
        if score < POSSIBLE:
            wishes.append(Wish())
        elif label in (*_PERSONAL, *SHIPPED) and _is_about_another(text):
            wishes.append(Wish(Want.COLLEAGUE, score >= SURE) if label in _PERSONAL else Wish())
        elif label in _FACTS:
            wishes.append(Wish(Want(label), score >= SURE))
        elif fitting := [at for at, each in enumerate(labels) if each == subject]:
            form = (
                max(fitting, key=lambda at: _nearness(text, vector, types[at], by_meaning))
                if fitting[1:]
                else fitting[0]
            )
            # Whoever asks how is told the policy as well.
            is_sure = score >= SURE and not _ASKS_HOW.search(normalise(text))
            wishes.append(Wish(Want.FORM if label == subject else Want.HOW, is_sure, form))
        else:
            wishes.append(Wish())
    return wishes


def _best(scores: dict[str, float]) -> tuple[str, float]:
    added = [label for label in scores if label.startswith("type")]
    if added and scores[label := max(added, key=scores.__getitem__)] >= ADDED_TYPE:
        scores = scores | {label: scores[label] + max(scores["other"], 0), "other": 0}
    label = max((label for label in scores if label != Want.NONE), key=scores.__getitem__)
    rivals = [
        score for other, score in scores.items() if other != label and (other in _QUIET or other.startswith("how"))
    ]
    return label, scores[label] - max(rivals) / 2


def _is_about_another(text: str) -> bool:
    """ "Has my colleague approved my leave?" is about the asker."""
    rest, count = _SOMEONE_ELSES.subn(" ", normalise(text))
    return bool(count) and not _ONES_OWN.search(re.sub(r"^(?:can i|may i|i (?:need|want)|我[要想])", "", rest))


def _undated(text: str) -> str:
    text = tidy(text)[:LONGEST]
    for period in reversed(periods_in(text, date(2000, 1, 1))):
        start, end = period.span
        if period.unit in (Unit.DAY, Unit.WEEK):
            day = _A_DAY[not text[start:end].isascii()]
            text = re.sub(r"\bon $", "", text[:start]) + day + text[end:]
    return text


def _nearness(text: str, vector: Vectors, described: Described, by_meaning: bool) -> float:
    is_named = any(normalise(name) in normalise(text) for name in described.names)
    return float((_vectors(tuple(described.texts), by_meaning) @ vector).max()) + 0.1 * is_named


@lru_cache(maxsize=32)
def _labels_of(types: tuple[Described, ...], by_meaning: bool) -> list[str]:
    """A link to the leave system, say, inherits the examples for leave if no form for leave is on offer."""
    unserved = set(SHIPPED) - {each.kind for each in types}
    labels = []
    for at, each in enumerate(types):
        label = each.kind
        if label not in SHIPPED and unserved:
            vectors = _vectors(tuple(each.texts), by_meaning)
            scores = np.mean([_fitted((), by_meaning).row(*pair) for pair in zip(each.texts, vectors, strict=True)], 0)
            label = next((kind for kind in unserved if scores[_LABELS.index(kind)] >= POSSIBLE), label)
        labels.append(label if label in SHIPPED else f"type{at}")
    return labels


def _own_examples(types: Sequence[Described], labels: Sequence[str]) -> tuple[tuple[str, str], ...]:
    own = {}
    for each, label in zip(types, labels, strict=True):
        frames = {label: _WANTING, f"how_{label}": _ASKING_HOW, Want.NONE: _ASKING_ABOUT}
        for language, name in enumerate(each.names):
            if _builtin().get(name) != label:
                own |= {frame.format(name.lower()): to for to, both in frames.items() for frame in both[language]}
        own |= {text: label for text in map(_undated, each.texts) if _builtin().get(text) != label}
    return tuple(own.items())


def _with_own(own: Sequence[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys([*_LABELS, *(label for _, label in own)]))


@cache
def _written() -> dict[str, str]:
    return labelled(_EXAMPLES)


@cache
def _builtin() -> dict[str, str]:
    return {_undated(text): label for text, label in _written().items()}


@lru_cache(maxsize=8)
def _fitted(own: tuple[tuple[str, str], ...], by_meaning: bool) -> _Wishes:
    ordinary = {
        each.text: at
        for at, each in enumerate(builtin_examples().values())
        if each.kind in (Kind.NONE, Kind.PAY_PROBLEM, Kind.WANTS_PERSON)
    }
    ordinary = {text: at for text, at in ordinary.items() if text not in _written()}
    examples = dict.fromkeys(ordinary, str(Want.NONE)) | _builtin() | dict(own)
    names = _with_own(own)

    def fit() -> Arrays:
        vectors = _vectors(tuple(examples), False)
        if by_meaning:
            builtin = shared("wishes", list(_builtin()), lambda: {"vectors": embed_locally(list(_builtin()))})
            known = dict(zip(ordinary, builtin_vectors()[list(ordinary.values())], strict=True))
            known |= zip(_builtin(), builtin["vectors"], strict=True)
            known |= zip(dict(own), embed_locally(list(dict(own))) if own else [], strict=True)
            vectors = np.array([known[text] for text in examples])
        fitted, centre = _Wishes(), vectors.mean(axis=0) * by_meaning
        fitted.fit(list(examples), [names.index(label) for label in examples.values()], len(names), vectors, centre)
        return fitted.arrays

    sources = [
        Path(__file__).with_name(name).read_text("utf-8") for name in ("classifier.py", "wishes.py", "wording.py")
    ]
    return _Wishes.from_arrays(shared("fit", [*sources, str(by_meaning), *map(" ".join, examples.items())], fit))


@lru_cache(maxsize=256)
def _vectors(texts: tuple[str, ...], by_meaning: bool) -> Vectors:
    """With no model all texts have one vector, which leaves their cues and wording to tell them apart."""
    return embed_locally(texts) if by_meaning else np.ones((len(texts), 1), dtype=np.float32)
