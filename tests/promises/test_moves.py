import subprocess
import sys
from importlib import import_module
from pkgutil import resolve_name

import pytest
from django.utils.module_loading import import_string

from hrassistant.moves import MOVES, MoveFinder

FILES = {
    "__init__.py": "",
    "kept.py": "def stays(): ...",
    "emptied/__pycache__/steps.pyc": "",
    "new/__init__.py": "",
    "new/steps.py": "def step(): ...",
    "new/tools.py": "def left(): ...\ndef first(): ...\ndef renamed(): ...",
    "other.py": "def second(): ...",
}
SAMPLE_MOVES = {
    "shop.emptied.steps": "shop.new.steps",
    "shop.gone.deep.steps": "shop.new.steps",
    "shop.old": "shop.new",
    "shop.old.stray": "shop.other",
    "shop.old.steps:second": "shop.other",
    "shop.kept:left": "shop.new.tools",
    "shop.scattered:first": "shop.new.tools",
    "shop.scattered:second": "shop.other",
    "shop.scattered:third": "shop.new.tools:renamed",
}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    for name, source in FILES.items():
        (tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "shop" / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [MoveFinder(SAMPLE_MOVES), *sys.meta_path])
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("shop.emptied.steps.step", "shop.new.steps.step"),
        ("shop.gone.deep.steps.step", "shop.new.steps.step"),
        ("shop.old.tools.first", "shop.new.tools.first"),
        ("shop.old.stray", "shop.other"),
        ("shop.old.steps.second", "shop.other.second"),
        ("shop.kept.left", "shop.new.tools.left"),
        ("shop.scattered.first", "shop.new.tools.first"),
        ("shop.scattered.second", "shop.other.second"),
        ("shop.scattered.third", "shop.new.tools.renamed"),
    ],
)
def test_an_old_job_path_gives_the_same_object(shop, old, new):
    assert import_string(old) is resolve_name(new)


def test_a_moved_module_is_the_same_module_under_its_present_name(shop):
    assert import_module("shop.old.steps") is import_module("shop.new.steps")
    assert import_module("shop.old.steps").__spec__.name == "shop.new.steps"


@pytest.mark.parametrize("path", ["shop.old.missing.f", "shop.gone.missing.f", "shop.kept.f", "shop.scattered.f"])
def test_what_never_existed_is_still_an_import_error(shop, path):
    with pytest.raises(ImportError):
        import_string(path)


def test_every_entry_of_the_table_leads_to_its_new_place():
    for old, new in MOVES.items():
        name = old.partition(":")[2]
        assert resolve_name(old) is resolve_name(f"{new}:{name}" if name and ":" not in new else new), old


@pytest.mark.parametrize("package", ["agent", "hrassistant"])
def test_importing_either_package_installs_the_table_without_django(package):
    script = f"import sys, {package}; print(type(sys.meta_path[0]).__name__, 'django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["MoveFinder", "False"]
