"""Office files as PDF, where LibreOffice is installed."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

CONVERSION_SECONDS = 90
PROGRAMS = ("soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice")


class ConversionFailed(Exception):
    """LibreOffice is missing, took too long, or made no PDF."""


def office_program() -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


def has_chinese_font() -> bool:
    """Without one, a PDF shows empty boxes. The systems that lack fontconfig come with such a font."""
    program = shutil.which("fc-list")
    return program is None or bool(subprocess.run([program, ":lang=zh-cn"], capture_output=True, check=False).stdout)


def to_pdf(data: bytes, suffix: str) -> bytes:
    if (program := office_program()) is None:
        raise ConversionFailed
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = folder / f"source.{suffix.lstrip('.')}"
        source.write_bytes(data)
        # With a shared profile, a second conversion hands its file to the first and ends at once.
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        _run([program, profile, "--headless", "--convert-to", "pdf", "--outdir", str(folder / "out"), str(source)])
        try:
            return (folder / "out" / "source.pdf").read_bytes()
        except FileNotFoundError:
            raise ConversionFailed from None


def _run(command: list[str]) -> None:
    silent = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, start_new_session=True) as child:
        try:
            child.wait(CONVERSION_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)  # The program is a launcher, and its child does the work.
            raise ConversionFailed from None
