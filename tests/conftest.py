import gc
from pathlib import Path

pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted((Path(__file__).parent / "fixtures").glob("[!_]*.py"))
]


def pytest_collection_finish():
    # Rendering pages sets off the collector, which would walk every imported module each time.
    gc.freeze()
    gc.set_threshold(50_000, 20)
