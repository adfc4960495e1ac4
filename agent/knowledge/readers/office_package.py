"""Office packages that Word and PowerPoint open and the parsers refuse, put into the form that the parsers expect."""

import io
import posixpath
import re
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree

from hrassistant.xlsx_package import as_transitional

# A template, a slide show or a file with macros holds the same XML under another media type.
MAIN_TYPES = {
    rb"(?:ms-word|openxmlformats-officedocument\.wordprocessingml)": b"wordprocessingml.document",
    rb"(?:ms-powerpoint|openxmlformats-officedocument\.presentationml)": b"presentationml.presentation",
}
# Without one of these, what remains would pass for the whole document.
ESSENTIAL = ("/officeDocument", "/slide")


def conventional(data: bytes) -> io.BytesIO:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(packed, "w") as target:
        members = {name.replace("\\", "/"): name for name in source.namelist()}
        names = {unquote(name).lower(): name for name in members}
        for name, member in members.items():
            content = source.read(member)
            if name.endswith((".xml", ".rels")):
                content = as_transitional(content)
            if name.endswith(".rels"):
                content = _relationships(content, posixpath.dirname(posixpath.dirname(name)), names)
            elif name == "[Content_Types].xml":
                content = _media_types(content, {each.rpartition(".")[2] for each in names})
            target.writestr(name, content)
    return packed


def _relationships(content: bytes, folder: str, names: dict[str, str]) -> bytes:
    """One that points at no part, such as NULL or a bookmark, is marked as pointing outside the file."""
    root = ElementTree.fromstring(content)
    for relation in root:
        if relation.get("TargetMode") == "External":
            continue
        path = posixpath.join("/", folder, unquote(relation.get("Target", "")).replace("\\", "/"))
        if name := names.get(posixpath.normpath(path).lstrip("/").lower()):
            relation.set("Target", f"/{name}")
        elif not relation.get("Type", "").endswith(ESSENTIAL):
            relation.attrib.update(TargetMode="External", Target=relation.get("Target", ""))
    return bytes(ElementTree.tostring(root))


def _media_types(content: bytes, extensions: set[str]) -> bytes:
    for family, usual in MAIN_TYPES.items():
        main = rb"vnd\.%s[\w.]*\.main\+xml" % family
        content = re.sub(main, b"vnd.openxmlformats-officedocument.%s.main+xml" % usual, content)
    root = ElementTree.fromstring(content)
    for extension in extensions - {each.get("Extension", "").lower() for each in root}:
        tag = root.tag.replace("}Types", "}Default")
        ElementTree.SubElement(root, tag, Extension=extension, ContentType="application/octet-stream")
    return bytes(ElementTree.tostring(root))
