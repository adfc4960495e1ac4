"""Uses a page as a person does: finds a control by its words, and sends the page's own form."""

from urllib.parse import urljoin

from bs4 import BeautifulSoup

UNTYPED = ("submit", "button", "file")


def words(element):
    """What a person reads, which leaves out the names of icons."""
    is_icon = lambda text: "material-symbols-outlined" in text.parent.get("class", [])  # noqa: E731
    return " ".join(" ".join(text for text in element.find_all(string=True) if not is_icon(text)).split())


def only_visible(found, what, page):
    found = [each for each in found if not each.find_parent("template") and not each.has_attr("hidden")]
    assert found, f"{page.url} has no {what}: {page.text[-1500:]}"
    return found[0]


class Page:
    def __init__(self, client, url, response=None):
        self.client, self.response = client, response or client.get(url, follow=True)
        for target, _ in getattr(self.response, "redirect_chain", []):
            url = urljoin(url, target)
        self.url, self.status = url, self.response.status_code
        is_html = self.response.get("Content-Type", "").startswith("text/html")
        self.soup = BeautifulSoup(self.response.content if is_html else "", "lxml")

    @property
    def text(self):
        return words(self.soup.find(id="main") or self.soup)

    def follow(self, label):
        link = only_visible([each for each in self.soup("a") if words(each) == label], f"link {label!r}", self)
        return Page(self.client, urljoin(self.url, link["href"]))

    def button(self, label):
        buttons = self.soup.select("button, input[type=submit]")
        return only_visible([each for each in buttons if label in (words(each), each.get("value"))], repr(label), self)

    def filled(self, label, typed=None):
        """Where the button's form goes, and what it sends. A value of `None` unticks a box."""
        button = self.button(label)
        form = self.soup.find(id=button["form"]) if button.has_attr("form") else button.find_parent("form")
        data, names = {}, set()
        for field in form.select("input[name], select[name], textarea[name]"):
            if not field.has_attr("disabled") and not field.find_parent("template"):
                names.add(field["name"])
                data.setdefault(field["name"], []).extend(_values(field))
        assert set(typed or {}) <= names, f"The form has only {sorted(names)}"
        data |= {name: [] if value is None else value for name, value in (typed or {}).items()}
        if button.has_attr("name"):
            data[button["name"]] = button.get("value", "")
        return urljoin(self.url, form.get("action", "")), data

    def press(self, label, typed=None, /, **more):
        url, data = self.filled(label, (typed or {}) | more)
        return Page(self.client, url, self.client.post(url, data, follow=True))

    def run(self, action, *rows):
        """Ticks rows of a list, and chooses one of its actions."""
        options = [each for each in self.soup.select("select[name=action] option") if words(each) == action]
        assert options, f"{self.url} has no action {action!r}"
        ticked = [str(row.pk) for row in rows]
        assert set(ticked) <= {box["value"] for box in self.soup.select("input[name=_selected_action]")}
        return self.press("Run", action=options[0]["value"], _selected_action=ticked)


def _values(field):
    if field.name == "textarea":
        return [field.text.removeprefix("\n").replace("\r\n", "\n").replace("\n", "\r\n")]
    if field.name == "select":
        chosen = field.select("option[selected]") or ([] if field.has_attr("multiple") else field("option")[:1])
        return [option.get("value", option.text) for option in chosen]
    if field.get("type") in ("checkbox", "radio"):
        return [field.get("value", "on")] if field.has_attr("checked") else []
    return [] if field.get("type") in UNTYPED else [field.get("value", "")]
