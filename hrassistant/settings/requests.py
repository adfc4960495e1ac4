"""Requests, and the HR system's webhook."""

import base64
import binascii
import re

from hrassistant.runtime.errors import SetupError
from hrassistant.settings.environment import env


def _key(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if len(key) < 24:
        raise SetupError(
            "HRASSISTANT_REQUEST_WEBHOOK_SECRET must be at least 24 bytes in base64, "
            "such as `openssl rand -base64 32` prints."
        )
    return key


REQUEST_WEBHOOK_URL = env("HRASSISTANT_REQUEST_WEBHOOK_URL")
if not re.fullmatch(r"|https?://[\w\[][!-~]*", REQUEST_WEBHOOK_URL):
    raise SetupError("HRASSISTANT_REQUEST_WEBHOOK_URL must be a whole address, such as https://HOST/hooks/requests.")
REQUEST_WEBHOOK_KEY = _key(env("HRASSISTANT_REQUEST_WEBHOOK_SECRET")) if REQUEST_WEBHOOK_URL else b""

# Each is given a case that staff want to resolve, and returns why they may not, if there is a reason.
CASE_CLOSING_CHECKS = ["agent.requests.decisions.why_still_open"]
