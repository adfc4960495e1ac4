import re

from hrassistant.directory.language import folded


def contains(text: str, expected: str) -> bool:
    """Whatever the case, spacing and bold marks. "5 days" is not in "15 days"."""
    text, expected = (re.sub(r"[\s*]", "", folded(each).casefold()) for each in (text, expected))
    before = r"(?<!\d)(?<!\d[.,])" if expected[:1].isdigit() else ""
    after = r"(?![.,]?\d)" if expected[-1:].isdigit() else ""
    return re.search(before + re.escape(expected) + after, text) is not None
