"""Runs one of these modules with a running product's settings and database."""

import json
import subprocess
import sys


def inside(stack, module, *arguments):
    """Returns the JSON on the module's last line."""
    result = subprocess.run(
        [sys.executable, "-m", f"tests.benchmarks.{module}", *map(str, arguments)],
        env=environment_of(stack),
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(result.stdout.splitlines()[-1])


def environment_of(stack):
    return stack.environment | {"DATABASE_URL": stack.database_url, "DJANGO_SETTINGS_MODULE": "hrassistant.settings"}
