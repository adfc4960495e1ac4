"""Confluence's storage format as plain HTML, holding what a reader of the page sees."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag

from agent.knowledge.ingestion.wiki_exports import SIGNS

CDATA = re.compile(r"(?s)<!\[CDATA\[(.*?)\]\]>")
UNSEEN = ["ac:placeholder", "ac:task-id", "ac:task-uuid", "ac:adf-attribute"]
# They show no words of the page's own.
NAVIGATION = {"toc", "children", "pagetree", "pagetreesearch", "anchor", "livesearch", "recently-updated"}
BLOCKS = {"ac:layout", "ac:layout-section", "ac:layout-cell", "ac:rich-text-body", "ac:adf-content", "ac:adf-fallback"}


@dataclass
class Converter:
    # Given an attachment's name, and the title and space of its page (empty for this one), gives its path.
    attachment: Callable[[str, str, str], str]
    # Given an account's id, gives a name.
    person: Callable[[str], str]
    # Macros whose content is made when the page is viewed, and is therefore missing.
    left_out: list[str] = field(default_factory=list)

    def convert(self, storage: str) -> str:
        """Empty for a page with neither words nor files."""
        self._page = BeautifulSoup(CDATA.sub(lambda found: html.escape(found[1]), storage), "html.parser")
        for tag in [*self._page.find_all(UNSEEN), *filter(_is_hidden, self._page.find_all("ac:structured-macro"))]:
            tag.extract()
        for tag in reversed(self._page.find_all(re.compile("^ac:|^time$"))):  # The innermost first.
            self._rewrite(tag)
        return str(self._page) if self._page.get_text(strip=True) else ""

    def _rewrite(self, tag: Tag) -> None:
        match tag.name:
            case "ac:structured-macro" | "ac:macro":
                self._macro(tag)
            case "ac:image":
                self._picture(tag)
            case "ac:link":
                self._link(tag)
            case "ac:emoticon":
                shown, name = str(tag.get("ac:emoji-fallback", "")), str(tag.get("ac:name", ""))
                tag.replace_with(SIGNS.get(name) or shown or f"({name})")
            case "time":
                tag.replace_with(tag.get_text() or str(tag.get("datetime", "")))
            case "ac:task-status":
                tag.replace_with("☑ " if tag.get_text().strip() == "complete" else "☐ ")
            case "ac:task-list":
                tag.name = "ul"
            case "ac:task":
                tag.name = "li"
            case "ac:adf-extension":  # It holds its content twice.
                if (node := tag.find("ac:adf-node", recursive=False)) and len(tag.find_all(recursive=False)) > 1:
                    node.extract()
                tag.name = "div"
            case "ac:plain-text-body":
                tag.name = "pre"
            case "ac:inline-comment-marker" | "ac:task-body":
                tag.unwrap()
            case name if name in BLOCKS:
                tag.name, tag.attrs = "div", {}

    def _macro(self, tag: Tag) -> None:
        name, title = str(tag.get("ac:name", "")), _parameter(tag, "title")
        file = tag.select_one(r":scope > ac\:parameter > ri\:attachment")
        for parameter in tag.find_all("ac:parameter", recursive=False):
            parameter.extract()
        if file:
            tag.replace_with(self._tag("a", str(file.get("ri:filename", "")), href=self._address(file)))
        elif name == "status":
            tag.replace_with(title)
        elif tag.find(True):
            tag.name, tag.attrs = "div", {}
            if title:
                tag.insert(0, self._tag("p", title))
        else:
            if name not in NAVIGATION:
                self.left_out.append(name)
            tag.extract()

    def _picture(self, tag: Tag) -> None:
        file, elsewhere, caption = tag.find("ri:attachment"), tag.find("ri:url"), tag.find("ac:caption")
        address = self._address(file) if file else str(elsewhere.get("ri:value", "")) if elsewhere else ""
        words = caption.get_text(" ", strip=True) if caption else str(tag.get("ac:alt") or tag.get("ac:title") or "")
        tag.replace_with(self._tag("img", "", src=address, alt=words))

    def _link(self, tag: Tag) -> None:
        file, user = tag.find("ri:attachment", recursive=False), tag.find("ri:user")
        target = tag.find(["ri:page", "ri:blog-post", "ri:space"])
        words = " ".join(tag.get_text().split())
        if tag.img:
            tag.unwrap()
        elif file:
            tag.replace_with(self._tag("a", words or str(file.get("ri:filename", "")), href=self._address(file)))
        elif user:
            tag.replace_with(words or self.person(str(user.get("ri:account-id", ""))))
        else:
            title = target and (target.get("ri:content-title") or target.get("ri:space-key"))
            tag.replace_with(words or str(title or tag.get("ac:anchor", "")))

    def _address(self, file: Tag) -> str:
        owner = file.find(["ri:page", "ri:blog-post"])
        title = f"{owner.get('ri:content-title', '')}" if owner else ""
        space = f"{owner.get('ri:space-key', '')}" if owner else ""
        return quote(self.attachment(str(file.get("ri:filename", "")), title, space))

    def _tag(self, name: str, text: str, **attributes: str) -> Tag:
        tag = self._page.new_tag(name, attrs=attributes)
        if text:
            tag.string = text
        return tag


def _parameter(macro: Tag, name: str) -> str:
    found = macro.find("ac:parameter", {"ac:name": name}, recursive=False)
    return found.get_text().strip() if found else ""


def _is_hidden(macro: Tag) -> bool:
    return _parameter(macro, "hidden").lower() == "true"
