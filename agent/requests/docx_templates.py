"""Word files with placeholders: filling one in a sandbox, and the two that are shipped. Bytes in, bytes out."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from xml.sax.saxutils import escape

from hrassistant.runtime.capped import Cap, CapExceeded, run_capped

CAP = Cap(seconds=30, memory_bytes=512 * 1024 * 1024)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

_SHIPPED = {
    "en": (
        "Certificate of Employment",
        [
            "{{ today }}",
            "{{ addressee or 'To whom it may concern' }}",
            "This is to certify that {{ name }}{% if employee_number %} (employee number {{ employee_number }})"
            "{% endif %} has been employed by {{ company }} since {{ hire_date }}, and at present holds the position "
            "of {{ title }}{% if department %} in the {{ department }} department{% endif %}.",
            "{%p if with_income %}",
            "Gross monthly pay: {{ monthly_pay }}.",
            "{%p endif %}",
            "{%p if further_statement %}",
            "{{ further_statement }}",
            "{%p endif %}",
            "This certificate is issued at the employee's request. Purpose: {{ purpose }}.",
        ],
        "{{ company }}\nPeople Team",
    ),
    "zh": (
        "在职证明",
        [
            "{% if addressee %}{{ addressee }}：{% endif %}",
            "　　兹证明{{ name }}{% if employee_number %}（工号：{{ employee_number }}）{% endif %}"
            "自{{ hire_date }}起在{{ company }}工作至今，"
            "现任{{ title }}{% if department %}，所在部门为{{ department }}{% endif %}。",
            "{%p if with_income %}",
            "　　该员工税前月收入为{{ monthly_pay }}。",
            "{%p endif %}",
            "{%p if further_statement %}",
            "　　{{ further_statement }}",
            "{%p endif %}",
            "　　本证明应员工本人申请开具，仅用于{{ purpose }}。",
            "　　特此证明。",
        ],
        "{{ company }}\n{{ today }}",
    ),
}


class BadTemplate(Exception):
    """Its arguments are a code (`not_docx`, `syntax` or `too_heavy`) and the engine's own words."""


@dataclass(frozen=True)
class Filled:
    data: bytes
    # Every name that the template uses, and those that it would have printed with no value.
    names: list[str]
    missing: list[str]


def fill(template: bytes, values: Mapping[str, str]) -> Filled:
    """A name with no value is false in a condition, and missing where it is printed."""
    try:
        return run_capped(CAP, _fill, template, {name: value for name, value in values.items() if value})
    except CapExceeded:
        raise BadTemplate("too_heavy", "") from None


def shipped_template(language: str) -> bytes:
    import docx
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml.ns import qn
    from docx.shared import Mm, Pt

    title, paragraphs, signature = _SHIPPED[language]
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page, style = document.sections[0], document.styles["Normal"]
    page.page_width, page.page_height, page.top_margin = Mm(210), Mm(297), Mm(40)
    style.font.name, style.font.size = "Times New Roman", Pt(14 if language == "zh" else 12)
    style.element.rPr.rFonts.set(qn("w:eastAsia"), "SimSun")
    style.paragraph_format.line_spacing = 1.4
    for setting in document.styles.element.iter(qn("w:lang")):
        setting.set(qn("w:eastAsia"), "zh-CN")  # Or a Japanese font may be chosen for the characters.
    heading = document.add_paragraph()
    heading.alignment, heading.paragraph_format.space_after = WD_ALIGN_PARAGRAPH.CENTER, Pt(30)
    run = heading.add_run(title)
    run.bold, run.font.size = True, Pt(22)
    for text in paragraphs:
        document.add_paragraph(text)
    closing = document.add_paragraph(signature)
    closing.paragraph_format.space_before = Pt(48)
    closing.alignment = WD_ALIGN_PARAGRAPH.RIGHT if language == "zh" else WD_ALIGN_PARAGRAPH.LEFT
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def _fill(template: bytes, values: dict[str, str]) -> Filled:
    from docxtpl import DocxTemplate
    from jinja2 import Undefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    missing: list[str] = []

    class Missing(Undefined):
        def __str__(self) -> str:
            if self._undefined_hint or not isinstance(self._undefined_name, str) or self._undefined_name in values:
                self._fail_with_undefined_error()
            missing.append(str(self._undefined_name))
            return ""

    engine = ImmutableSandboxedEnvironment(undefined=Missing, finalize=_as_text)
    document = DocxTemplate(io.BytesIO(template))
    try:
        document.init_docx()
    except Exception:  # Each layer of the format has errors of its own.
        raise BadTemplate("not_docx", "") from None
    try:
        document.render(values, engine)
        names = document.get_undeclared_template_variables(engine)
    except Exception as error:  # The template is a program, and can fail as one does.
        near = " ".join(filter(None, getattr(error, "docx_context", ())))
        raise BadTemplate("syntax", f"{error}: {near[:300]}" if near else str(error)) from None
    document.save(filled := io.BytesIO())
    return Filled(filled.getvalue(), sorted({*names, *missing}), list(dict.fromkeys(missing)))


def _as_text(value: object) -> str:
    """Applied to all that is printed, whatever its filters. Unescaped, docxtpl would turn `{_{` into `{{`."""
    return escape(_NOT_IN_XML.sub("", str(value)), {"{": "&#123;", "}": "&#125;", '"': "&quot;"})
