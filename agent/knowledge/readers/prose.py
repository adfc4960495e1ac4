"""Rules about running text that several formats share."""

import re
from collections.abc import Iterable

# Han, kana and full-width punctuation: scripts that put no space between words.
UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]")
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufdd0-\ufdef\ufeff\ufffe\uffff\ud800-\udfff]")
CHINESE_NUMBER = "[零〇一二三四五六七八九十百千两\\d]+"
ITEM_START = re.compile(
    rf"\s*(?:第{CHINESE_NUMBER}[条章节编](?:\s|$)|[(（](?:{CHINESE_NUMBER}|[a-z])[)）]|{CHINESE_NUMBER}、"
    r"|\d{1,3}[.)．](?!\d)|\d{1,2}(?:\.\d{1,2})+\s+[^\sa-z]|[a-z][.)]\s|[-*•●▪■◦·]\s|[•●▪■◦]|(?:Q|A|问|答)\s*[:：])"
)
ARTICLE = re.compile(rf"第{CHINESE_NUMBER}条")
# What follows the number is a name, not the rest of a sentence, nor the page number of a table of contents.
CHAPTER = re.compile(
    rf"第 ?{CHINESE_NUMBER} ?(部分|[编編篇章节節])(?!.*(?:[.…·]{{2}}|\S\s)\s*\d{{1,3}}$)"
    r"(?:\s+[^。；;]{1,40}|(?![为是的中所至和]|规定|包括)[^。；;，,]{0,20})"
    r"|(?i:(part|chapter) (?:\d{1,2}|[ivx]{1,5}|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve))"
    r"(?:(?:\s*[:.–—-]\s*|\s+)[A-Z][^.;]{0,60}[^.;,:\d])?"
)
RANKS = {"部分": 1, "编": 1, "編": 1, "篇": 1, "part": 1, "章": 2, "chapter": 2, "节": 3, "節": 3}


def clean(text: str) -> str:
    """Drop characters that nobody sees and that PostgreSQL may refuse."""
    return INVISIBLE.sub("", re.sub("\r\n|[\r\x0b\x0c\x85\u2028\u2029]", "\n", text)).replace("\xa0", " ")


def one_line(text: str) -> str:
    return " ".join(unwrap(clean(text).split("\n")).split())


def without_markup(text: str) -> str:
    """For a title, which is shown where Markdown is not."""
    return re.sub(r"(\*{1,3}|`)(\S.*?)\1", r"\2", re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text))


def unwrap(lines: Iterable[str]) -> str:
    """Join hard-wrapped lines. A line that opens a clause or a list item stays on a line of its own."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts:
            parts.append("\n" if ITEM_START.match(line) else joint(parts[-1], line))
        parts.append(line)
    return "".join(parts)


def joint(before: str, after: str) -> str:
    if re.search(r"[A-Za-z]-$", before[-2:]) and after[:1].islower():
        return ""
    return "" if UNSPACED.match(before[-1:]) or UNSPACED.match(after[:1]) else " "


def could_be_heading(text: str) -> bool:
    """Short, and not a sentence."""
    is_short = 0 < len(text) + len(UNSPACED.findall(text)) <= 80
    return is_short and not re.search(r"[\n。；!！]|[.,;，:：]$", text)


def chapter_level(line: str) -> int | None:
    """The heading level of a line such as 第三章 休假 or "Part 6: Travel", which files often leave unstyled."""
    found = CHAPTER.fullmatch(line.strip())
    return RANKS[(found[1] or found[2]).lower()] if found else None
