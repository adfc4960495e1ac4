import pytest

from hrassistant.runtime.capped import CappedProcess


@pytest.fixture(scope="package")
def process():
    with CappedProcess() as process:
        yield process
