"""The public interface, one line a thing, and the rules by which later code keeps it.

To write the list for a release, run this file from the root of that release's checkout:

    PYTHONPATH=. python PATH/TO/interface.py > PATH/TO/released.txt
"""

import argparse
import dataclasses
import enum
import functools
import inspect
import os
import re
import runpy
from importlib import import_module
from pathlib import Path
from unittest import mock

import django
from django.core.management import BaseCommand, get_commands, load_command_class
from django.urls import URLResolver, get_resolver

PACKAGES = ("agent", "artifacts", "hrassistant", "memory")
VARIABLE = re.compile(r'"((?:HRASSISTANT|SLACK|OPENAI|GCS|GOOGLE|DATABASE)_[A-Z_]+)"')
STOCK_ADMIN_PAGE = re.compile(r"<path:object_id>/(history/|delete/)?$")


def root():
    return Path(import_module("agent").__file__).parent.parent


def source_files():
    files = (path for package in PACKAGES for path in sorted((root() / package).rglob("*.py")))
    return [path for path in files if not {"migrations", "demo_company"} & set(path.parts)]


def parameters(function):
    """As `a, b=, *, c`: the names, their order and kind, and which have a default."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("Ellipsis", "")


def _members(cls):
    if dataclasses.is_dataclass(cls):
        yield from (f".{each.name}" for each in dataclasses.fields(cls) if not each.init and each.name[0] != "_")
    if issubclass(cls, enum.Enum):
        yield from (f".{name}" for name in cls.__members__)
    for name, member in vars(cls).items():
        if name.startswith("_") and name != "__call__":
            continue
        if isinstance(member, property | functools.cached_property | django.utils.functional.cached_property):
            yield f".{name}"
        elif inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            yield f".{name}({parameters(getattr(cls, name))})"


def _has_own_constructor(cls):
    is_built_from_fields = hasattr(cls, "_fields") or hasattr(cls, "model_fields") or dataclasses.is_dataclass(cls)
    is_special = issubclass(cls, enum.Enum) or getattr(cls, "_is_protocol", False)
    return is_built_from_fields or ("__init__" in vars(cls) and not is_special)


def _code():
    for path in source_files():
        name = ".".join(path.relative_to(root()).with_suffix("").parts).removesuffix(".__init__")
        if name.endswith("__main__"):
            continue
        module, lines = import_module(name), []
        for label, thing in vars(module).items():
            if label.startswith("_") or not (inspect.isclass(thing) or inspect.isroutine(thing)):
                continue
            if thing.__module__ != name:
                lines += [label] if label in getattr(module, "__all__", ()) else []
            elif inspect.isclass(thing):
                lines.append(f"{label}({parameters(thing)})" if _has_own_constructor(thing) else label)
                lines += [label + member for member in _members(thing)]
            else:
                lines.append(f"{label}({parameters(thing)})")
        if lines:
            yield name, lines


def command_line(name):
    """In the form of `parameters`, with the flags as keywords."""
    actions = load_command_class(get_commands()[name], name).create_parser("", name)._actions
    stock = BaseCommand().create_parser("", name)._option_string_actions
    places = [each.dest + "=" * (not each.required) for each in actions if not each.option_strings]
    flags = [flag + "=" * (not each.required) for each in actions for flag in each.option_strings if flag not in stock]
    for each in actions:
        if isinstance(each, argparse._SubParsersAction):
            flags += [
                f"{sub}:{flag}=" for sub, parser in each.choices.items() for flag in parser._option_string_actions
            ]
    return ", ".join([*places, "*", *flags])


def setting_names():
    return sorted(name for name in vars(import_module("hrassistant.settings")) if name.isupper())


def environment_names():
    """Those that the settings read, however their names are put together, and those that other code spells out."""
    with mock.patch.object(os.environ, "get", wraps=os.environ.get) as get:
        for path in (root() / "hrassistant/settings").glob("[!_]*.py"):
            runpy.run_path(str(path))
    read = " ".join(f'"{call.args[0]}"' for call in get.call_args_list)
    return sorted(set(VARIABLE.findall(read + "".join(path.read_text() for path in source_files()))))


def routes(resolver=None, prefix="/"):
    found = []
    for each in (resolver or get_resolver()).url_patterns:
        address = prefix + str(each.pattern)
        found += routes(each, address) if isinstance(each, URLResolver) else [address]
    # The one regular expression among the admin's routes lists the installed apps.
    return sorted({each for each in found if not STOCK_ADMIN_PAGE.search(each) and "<app_label>" not in each})


LISTS = {"settings": setting_names, "environment": environment_names, "routes": routes}


def describe():
    ours = sorted(name for name, app in get_commands().items() if app.partition(".")[0] in PACKAGES)
    sections = [*_code(), ("commands", [f"{name}({command_line(name)})" for name in ours])]
    sections += [(title, names()) for title, names in LISTS.items()]
    return "\n".join(line for title, lines in sections for line in (f"[{title}]", *lines))


def _split(signature):
    """The parameters that can be given by position, and for every parameter whether it has a default."""
    words = [word for word in signature.split(", ") if word and word != "/"]
    by_position = next((words[:index] for index, word in enumerate(words) if word.startswith("*")), words)
    optional = {word.rstrip("="): word.endswith("=") or word.startswith("*") for word in words if word != "*"}
    return [word.rstrip("=") for word in by_position], optional


def accepts_every_call(old, new):
    (old_places, old_optional), (new_places, new_optional) = _split(old), _split(new)
    return (
        new_places[: len(old_places)] == old_places
        and new.partition("/")[0].count(",") * ("/" in new) <= old.partition("/")[0].count(",") * ("/" in old)
        and old_optional.keys() <= new_optional.keys()
        and all(optional or old_optional.get(name) is False for name, optional in new_optional.items())
    )


def _find(module, dotted):
    thing = import_module(module)
    for name in dotted.split("."):
        fields = getattr(thing, "__dataclass_fields__", {})
        thing = getattr(thing, name, fields[name]) if name in fields else getattr(thing, name)
    return thing


def _break_of(title, line):
    name, bracket, old = line.removesuffix(")").partition("(")
    try:
        if title == "commands":
            new = command_line(name)
        else:
            thing = _find(title, name)
            new = parameters(thing) if bracket else ""
    except (ImportError, AttributeError, KeyError, TypeError) as error:
        return f"{title}: {name} is gone ({error})"
    return None if accepts_every_call(old, new) else f"{title}: {name}({old}) is now ({new})"


def breaks(released):
    """What today's code no longer keeps of a list that `describe` wrote."""
    found = []
    for section in re.split(r"^\[", released, flags=re.MULTILINE)[1:]:
        title, *lines = section.replace("]", "", 1).splitlines()
        if title in LISTS:
            found += [f"{title}: {line} is gone" for line in sorted(set(lines) - set(LISTS[title]()))]
        else:
            found += filter(None, (_break_of(title, line) for line in lines))
    return found


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    print(describe())
