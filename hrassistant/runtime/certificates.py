"""One variable, SSL_CERT_FILE, names a company's own authority for every client."""

import os
from pathlib import Path

import certifi

from hrassistant.home import home_dir
from hrassistant.runtime.errors import SetupError

# With a period, so that backups leave it out.
BUNDLE = ".certificates.pem"


def share_trusted_certificates() -> None:
    """`requests`, which carries Slack's files and Google's calls, reads only variables of its own."""
    named = os.environ.get("SSL_CERT_FILE")
    if not named or os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"):
        return
    bundle = home_dir() / BUNDLE
    draft = bundle.with_name(f"{BUNDLE}.{os.getpid()}")
    try:
        # The public authorities stay, for the hosts that are reached without the proxy.
        wanted = Path(certifi.where()).read_bytes() + b"\n" + Path(named).read_bytes()
        if not bundle.exists() or bundle.read_bytes() != wanted:
            draft.write_bytes(wanted)
            draft.replace(bundle)
    except OSError as error:
        place = error.filename or bundle
        raise SetupError(f"SSL_CERT_FILE cannot be used ({place}: {error.strerror}): correct or unset it.") from None
    os.environ["REQUESTS_CA_BUNDLE"] = str(bundle)
