"""Schemathesis, with every check, over real HTTP."""

import json
import subprocess
import sys
from pathlib import Path

from hrassistant.directory.models import Role
from tests.console.api.operations import planted

CONFIGURATION = """
request-timeout = 120

# Schemathesis expects whatever fits the schema to be taken, but no schema can say that a region exists or that a
# file is readable. Such requests get 422. A 400 for one of them still fails the run.
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "404", "409", "422"]

[dictionaries]
tenants = {{ values = ["acme"] }}
regions = {{ values = ["us", "cn/shanghai"] }}
users = {{ values = ["{username}"] }}
ids = {{ values = {ids} }}

[parameters]
"body.tenant" = {{ dictionary = "tenants", probability = 0.8 }}
"query.tenant" = {{ dictionary = "tenants", probability = 0.8 }}
"body.region" = {{ dictionary = "regions", probability = 0.8 }}
"body.owner" = {{ dictionary = "users", probability = 0.5 }}
"path.id" = {{ dictionary = "ids", probability = 0.7 }}
"""


def fuzz(url, caller, tenant, settings, folder, *options):
    """Returns what Schemathesis printed. It fails the test if any check does."""
    settings.API_RATES = dict.fromkeys(settings.API_RATES, 10**9)
    visitor = caller(*Role)
    world = planted(tenant, visitor.user)
    ids = sorted({value for sample in world.samples for value in sample.arguments.values()})
    (folder / "schemathesis.toml").write_text(CONFIGURATION.format(username=visitor.user, ids=json.dumps(ids)))
    # From a file, because Schemathesis gives up on a busy machine's first response after ten seconds.
    (folder / "openapi.json").write_bytes(visitor.get("schema/").content)
    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", f"--url={url}", "--checks=all"]
    command += [f"--header=Authorization: Bearer {visitor.secret}", "--continue-on-failure", "--no-color", *options]
    with (report := folder / "report.txt").open("w") as output:
        status = subprocess.call(command, cwd=folder, stdout=output, stderr=output)
    assert status == 0, report.read_text()
    return report.read_text()
