"""What must not reach a model: addresses, tokens, hashes, Slack ids, and an employee's personal numbers."""

import re

from agent.support.masking import without_personal_numbers as without_personal_numbers
from hrassistant.directory.models import Employee

# Ends at white space, a bracket, a quote or Chinese text, unless that is a step of the path, and
# leaves a closing full stop behind.
LINK = re.compile(
    r"(?:(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{1,15}://|\bwww\.)"
    r"(?:[^\s<>\"'`()\[\]\u3000-\u9fff\uff00-\uffef]|(?<=[/=])[\u3400-\u9fff]+(?=[/.&])|\([^\s()]*\))+(?<![.,;:!?*])",
    re.IGNORECASE,
)
_TOKENS = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:xox[a-z]|xapp)-[\w.-]{6,}|sk-[\w-]{16,}|eyJ(?:(?![_-]eyJ)[\w-]){10,}\.[\w.-]+)", re.ASCII
)
_SIGNED_QUERY = re.compile(r"\?(?:[^\s?]*&)?[\w-]*(?:signature|sig|token|secret|credential|key)=[!-~]+", re.IGNORECASE)
_SECRETS = re.compile(
    rf"{_TOKENS.pattern}|(?<![A-Za-z0-9])(?:"
    r"[0-9a-fA-F]{32,}"  # Hashes and signatures.
    r"|(?P<slack_id>[UWCDGTBF](?=[A-Z]*\d)[A-Z0-9]{8,11})"
    r")(?![A-Za-z0-9])",
    re.ASCII,
)
# A word that can be spoken and one number, as in a plan's or a form's code. Slack's ids are random.
_WORD_AND_NUMBER = re.compile(r"(?=[A-Z]{0,3}[AEIOUY])[A-Z]{3,}\d+[A-Z]*|[A-Z]{1,2}[1-9]\d*(?=[A-Z]*[AEIOUY])[A-Z]{4,}")


def without_secrets(text: str) -> str:
    codes = {
        found[0] for found in _SECRETS.finditer(text) if found["slack_id"] and _WORD_AND_NUMBER.fullmatch(found[0])
    }
    if members := {code for code in codes if code.startswith(("U", "W"))}:
        codes -= set(Employee.unscoped.filter(slack_user_id__in=members).values_list("slack_user_id", flat=True))
    return _SECRETS.sub(lambda found: found[0] if found[0] in codes else "[hidden]", text)


def for_record(text: str) -> str:
    """An employee's words as they are stored: a pasted token or signed link would work for whoever read them."""
    return _TOKENS.sub("[hidden]", _SIGNED_QUERY.sub("?[hidden]", text))


def holds_secret(text: str) -> bool:
    return without_secrets(text) != text


def for_search(text: str) -> str:
    """An employee's words, fit for an embedding service and for the record of what was searched."""
    return " ".join(without_personal_numbers(without_secrets(LINK.sub(" ", text))).split())
