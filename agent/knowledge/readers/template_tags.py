"""Static-site template tags (Liquid, Jinja, Nunjucks, Hugo), reduced to the words and pictures that they carry."""

import re
from collections.abc import Mapping

from agent.knowledge.readers.blocks import WarningCode
from agent.knowledge.readers.builder import DocumentBuilder
from agent.knowledge.readers.links import markdown_link
from hrassistant.runtime.marking import gettext_noop

UNPRINTED = re.compile(r"\{%-?\s*(comment|capture|macro)\b|\{#\s")
TAG = re.compile(
    r"\{\{[<%](?P<shortcode>.{0,2000}?)[>%]\}\}|\{%(?P<tag>.{0,2000}?)%\}|\{\{(?P<value>.{0,500}?)\}\}", re.S
)
ATTRIBUTE_LIST = re.compile(r"(?<![ \t])[ \t]*\{(?::[^{}\n]*|\s*[#.][A-Za-z][\w-]*(?:\s[^{}\n]*)?)\}")
ARGUMENT = re.compile(r"""(?:([\w-]+)\s*[=:]\s*)?(?:"([^"]*)"|'([^']*)'|“([^”]*)”|([^\s,]+))""")
PICTURE_FILE = re.compile(r"(?i)\.(png|jpe?g|gif|webp|bmp|tiff?|heic|svg)(\?\S*)?$")
ADDRESS_EXPECTED = re.compile(r"""(\]\(\s*|\]:\s*|(?:href|src)=["']?)$""")
LOGIC = {"if", "elsif", "elif", "unless", "case", "when", "for"}
SILENT = {"else", "assign", "set", "raw", "highlight", "extends", "block", "import", "from", "load", "layout"}
INCLUDES = {"include", "include_relative", "render"}
WORDED = {"alt", "caption", "title", "text", "content", "heading", "label"}
GAP = "[…]"


def without_tags(text: str, variables: Mapping[str, str], document: DocumentBuilder) -> str:
    def replace(found: re.Match[str]) -> str:
        is_address = bool(ADDRESS_EXPECTED.search(found.string[max(0, found.start() - 12) : found.start()]))
        if found["value"] is not None:
            return _value(found["value"].strip("- \n"), is_address, variables, document)
        return _tag((found["tag"] or found["shortcode"] or "").strip("- \n"), is_address, document)

    # A tag that was never closed is dropped to the end of its line.
    text = re.sub(r"\{%.*", "", TAG.sub(replace, _printed(text)))
    return ATTRIBUTE_LIST.sub("", text)


def _printed(text: str) -> str:
    """Without comments, captures and macros. An end that is missing is looked for only once."""
    parts, done, unclosed = [], 0, set()
    for opening in UNPRINTED.finditer(text):
        ending = rf"\{{%-?\s*end{opening[1]}\s*-?%\}}" if opening[1] else r"#\}"
        if opening.start() < done or ending in unclosed:
            continue
        if end := re.compile(ending).search(text, opening.end()):
            parts.append(text[done : opening.start()])
            done = end.end()
        else:
            unclosed.add(ending)
    return "".join([*parts, text[done:]])


def _value(expression: str, is_address: bool, variables: Mapping[str, str], document: DocumentBuilder) -> str:
    name = expression.split("|")[0].strip()
    if name[:1] in {'"', "'"}:
        return name.strip("\"'")
    if value := variables.get(name.removeprefix("page.")):
        return value
    if is_address:
        return "/"
    document.warn(
        WarningCode.LEFT_OUT,
        gettext_noop("The template value “%(name)s” is not in this file, and shows as %(gap)s.")
        % {"name": name, "gap": GAP},
    )
    return GAP


def _tag(source: str, is_address: bool, document: DocumentBuilder) -> str:
    name, rest = (*source.split(None, 1), "", "")[:2]
    arguments = [(key, "".join(quoted) or bare, not bare) for key, *quoted, bare in ARGUMENT.findall(rest)]
    values = [value for _, value, _ in arguments]
    if is_address:
        return values[0].replace(" ", "%20") if values else "/"
    if name in LOGIC:
        message = gettext_noop(
            "The page has template conditions or loops. The text of every branch was kept: check it."
        )
        document.warn(WarningCode.LEFT_OUT, message)
    if name in LOGIC or name in SILENT or name.startswith(("end", "/")):
        return ""
    words = [value for key, value, quoted in arguments if quoted and (key in WORDED or (not key and _is_prose(value)))]
    if picture := next(filter(PICTURE_FILE.search, values), None):
        return "!" + markdown_link(" ".join(words[-1].split()) if words else "", picture)
    if name in INCLUDES:
        message = gettext_noop("The included template %(name)s was left out.")
        document.warn(WarningCode.LEFT_OUT, message % {"name": "".join(values[:1])})
    if "channel" in name and values:
        return "#" + values[0].lstrip("#")
    return " ".join(words or [value for value in values if value.startswith(("http://", "https://"))])


def _is_prose(argument: str) -> bool:
    is_path = re.fullmatch(r"\S*/\S*|.*\.[A-Za-z]{2,4}(\?\S*)?", argument)
    return not is_path
