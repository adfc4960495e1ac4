"""Google Cloud Storage. The client's own retries are off: whoever calls decides what is tried again, and when."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import parse_qs, quote, urlsplit

import google.auth
import requests
import urllib3
from django.utils import timezone
from django.utils.http import parse_http_date_safe
from google.api_core.exceptions import GoogleAPICallError, NotFound, PreconditionFailed
from google.auth.credentials import AnonymousCredentials, Credentials, Signing
from google.auth.exceptions import GoogleAuthError, TransportError
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption, InvalidResponse
from google.oauth2 import service_account

from artifacts.failures import ArtifactError, FailureCode
from artifacts.stores.base import ObjectExists, StoredObject

Result = TypeVar("Result")

DEFAULT_ENDPOINT = "https://storage.googleapis.com"
SCOPES = ["https://www.googleapis.com/auth/devstorage.read_write"]
TIMEOUT = (5, 20)
MAX_RETRY_AFTER = 3600
SIGNATURE_ERRORS = (b"SignatureDoesNotMatch", b"MalformedSecurityHeader", b"MissingSecurityHeader")
# A VM's token has the VM's access scopes, whatever we ask for, and by default those only let it read.
SCOPE_ERRORS = (b"Provided scope(s) are not authorized", b"ACCESS_TOKEN_SCOPE_INSUFFICIENT")
LIBRARY_ERRORS = (
    OSError,
    urllib3.exceptions.HTTPError,
    GoogleAPICallError,
    GoogleAuthError,
    InvalidResponse,
    DataCorruption,
)

# Otherwise every download also asks for the bucket's metadata, which needs a wider role.
os.environ.setdefault("DISABLE_GCS_PYTHON_CLIENT_OTEL_BUCKET_METADATA", "true")


@lru_cache(maxsize=8)
def open_bucket(bucket: str, endpoint: str, key_file: str) -> "GcsStore":
    return GcsStore(bucket, _guarded(lambda: _credentials(endpoint, key_file)), endpoint or DEFAULT_ENDPOINT)


class GcsStore:
    def __init__(self, bucket: str, credentials: Credentials, endpoint: str) -> None:
        self.bucket = bucket
        self._credentials = credentials
        self._endpoint = endpoint.rstrip("/")
        client = Client(project=None, credentials=credentials, client_options={"api_endpoint": self._endpoint})
        self._bucket = client.bucket(bucket)

    def create(self, key: str, data: bytes) -> StoredObject:
        try:
            if stored := _guarded(lambda: self._upload(key, data)):
                return stored
            failure = ArtifactError(FailureCode.STORE_UNAVAILABLE)
        except ArtifactError as error:
            if error.code is not FailureCode.STORE_UNAVAILABLE:
                raise
            failure = error
        # The key is taken, or the answer was lost. Either way the write may have happened, so look.
        found = _guarded(lambda: self._bucket.get_blob(key, timeout=TIMEOUT, retry=None))
        if found is None:
            raise failure
        stored = StoredObject(key, found.generation)
        if self.read(stored) != data:
            raise ObjectExists(key)
        return stored

    def read(self, stored: StoredObject) -> bytes:
        blob = self._bucket.blob(stored.key, generation=stored.generation)
        # Our own SHA-256 is the check: the client's passes when the hash header is absent.
        data: bytes = _guarded(lambda: blob.download_as_bytes(checksum=None, timeout=TIMEOUT, retry=None))
        _check_generation(stored, blob.generation)
        return data

    def sign(self, stored: StoredObject, lifetime: timedelta) -> str | None:
        if not isinstance(self._credentials, Signing):
            return None
        try:
            # The defaults are V2 and no generation, whatever the blob's own.
            url: str = self._bucket.blob(stored.key).generate_signed_url(
                version="v4", expiration=lifetime, generation=stored.generation, api_access_endpoint=self._endpoint
            )
        except (GoogleAuthError, OSError):  # Impersonated credentials sign through an API that may refuse.
            return None
        return url

    def read_signed(self, stored: StoredObject, url: str) -> bytes:
        names_object = url.startswith(f"{self._endpoint}/{self.bucket}/{quote(stored.key)}?")
        if not names_object or parse_qs(urlsplit(url).query).get("generation") != [str(stored.generation)]:
            raise ArtifactError(FailureCode.WRONG_VERSION)
        response = _guarded(lambda: requests.get(url, timeout=TIMEOUT, allow_redirects=False))
        if response.status_code != 200:
            raise _refusal(response)
        _check_generation(stored, response.headers.get("x-goog-generation"))
        # Without a Content-Length, a dropped connection looks like the end of the body.
        if len(response.content) < int(response.headers.get("x-goog-stored-content-length", 0)):
            raise ArtifactError(FailureCode.INCOMPLETE_DOWNLOAD)
        return response.content

    def delete(self, stored: StoredObject) -> None:
        def send() -> None:
            with suppress(NotFound):
                self._bucket.delete_blob(stored.key, generation=stored.generation, timeout=TIMEOUT, retry=None)

        _guarded(send)

    def objects(self) -> Iterator[tuple[StoredObject, datetime]]:
        blobs = iter(self._bucket.list_blobs(timeout=TIMEOUT, retry=None))
        while blob := _guarded(lambda: next(blobs, None)):
            yield StoredObject(blob.name, blob.generation), blob.time_created

    def _upload(self, key: str, data: bytes) -> StoredObject | None:
        blob = self._bucket.blob(key)
        try:
            # No true type is declared, so the bucket never serves a page that a browser would run.
            blob.upload_from_string(
                data, "application/octet-stream", if_generation_match=0, timeout=TIMEOUT, retry=None
            )
        except PreconditionFailed:
            return None
        except NotFound:
            raise ArtifactError(FailureCode.STORE_DENIED) from None
        return StoredObject(key, blob.generation)


def _credentials(endpoint: str, key_file: str) -> Credentials:
    if key_file:
        try:
            account = json.loads(Path(key_file).read_bytes())
            if isinstance(account, dict) and account.get("type") == "service_account":
                signer: Credentials = service_account.Credentials.from_service_account_info(account, scopes=SCOPES)
                return signer
        except (OSError, ValueError):
            raise ArtifactError(FailureCode.STORE_DENIED) from None
    elif endpoint:  # The machine's own identity is never shown to an emulator.
        return AnonymousCredentials()
    return google.auth.default(scopes=SCOPES)[0]


def _check_generation(stored: StoredObject, served: int | str | None) -> None:
    if served is not None and str(served) != str(stored.generation):
        raise ArtifactError(FailureCode.WRONG_VERSION)


def _guarded(call: Callable[[], Result]) -> Result:
    try:
        return call()
    except LIBRARY_ERRORS as error:
        failure = _failure(error)
    # Raised out here so that the library's error, which quotes the signed URL, is not kept as its context.
    raise failure


def _failure(error: Exception) -> ArtifactError:
    if isinstance(error, DataCorruption):
        return ArtifactError(FailureCode.BYTES_MISMATCH)
    if isinstance(error, GoogleAPICallError | InvalidResponse) and isinstance(error.response, requests.Response):
        return _refusal(error.response)
    if isinstance(error, GoogleAuthError) and not (isinstance(error, TransportError) or error.retryable):
        return ArtifactError(FailureCode.STORE_DENIED)
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return ArtifactError(FailureCode.INCOMPLETE_DOWNLOAD)
    return ArtifactError(FailureCode.STORE_UNAVAILABLE)


def _refusal(response: requests.Response) -> ArtifactError:
    status, body = response.status_code, response.content
    if status == 429:
        return ArtifactError(FailureCode.STORE_THROTTLED, _retry_after(response))
    if status >= 500 or status == 408:
        return ArtifactError(FailureCode.STORE_UNAVAILABLE, _retry_after(response))
    if b"ExpiredToken" in body:
        return ArtifactError(FailureCode.GRANT_EXPIRED)
    if any(name in body for name in SIGNATURE_ERRORS):
        return ArtifactError(FailureCode.BAD_SIGNATURE)
    if status == 403 and any(words in body for words in SCOPE_ERRORS):
        return ArtifactError(FailureCode.STORE_OUT_OF_SCOPE)
    if status == 404 and b"bucket does not exist" not in body:
        return ArtifactError(FailureCode.MISSING_REVISION)
    return ArtifactError(FailureCode.STORE_DENIED)


def _retry_after(response: requests.Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(min(int(value), MAX_RETRY_AFTER))
    if moment := parse_http_date_safe(value):
        return min(max(moment - timezone.now().timestamp(), 0), MAX_RETRY_AFTER)
    return None
