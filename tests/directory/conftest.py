import io

import pytest
from django.core.management import call_command


@pytest.fixture
def run(tenant, tmp_path):
    def run(content, *flags):
        path, output = tmp_path / "花名册.csv", io.StringIO()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        call_command("import_employees", str(path), *flags, stdout=output)
        return output.getvalue()

    return run
