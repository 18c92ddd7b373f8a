"""Marking a report or a zip with a checksum, to know later that it is ours and is unedited."""

import hashlib
import re
import zipfile
from pathlib import Path

_NOT_OURS = "is not a {} that wassa wrote"
_EDITED = "has been edited since wassa wrote it"

_REPORT_SEAL = re.compile(rb"<!-- wassa_tf ([0-9a-f]{16}) -->\n")
_LARGEST_REPORT = 100_000_000
# Release 0.2.0 sealed nothing. Its reports are known by their frame, and its zips by their members.
_UNSEALED_REPORT = re.compile(
    rb'<!doctype html>\n<html lang="en">\n.*<footer>\nMade by wassa_tf\.[^<]*</footer>\s*</main>'
    rb"\s*</body>\s*</html>\s*",
    re.DOTALL,
)
_UNSEALED_MEMBERS = ("predictions_EMP.tsv", "predictions_EMO.tsv")


def seal_report(path: Path) -> None:
    """Put the checksum in a comment on the second line, after the doctype."""
    page = _page_in(path)
    doctype, line_end, rest = page.partition(b"\n")
    path.write_bytes(doctype + line_end + b"<!-- wassa_tf %s -->\n" % _checksum(page) + rest)


def report_objection(path: Path) -> str | None:
    """Why the file must be kept, or None if it is a report of ours."""
    try:
        page = _page_in(path) if path.stat().st_size <= _LARGEST_REPORT else b""
    except OSError:
        page = b""
    if seal := _REPORT_SEAL.search(page):
        return None if seal[1] == _checksum(page.replace(seal[0], b"", 1)) else _EDITED
    return None if _UNSEALED_REPORT.fullmatch(page) else _NOT_OURS.format("report")


def _page_in(path: Path) -> bytes:
    # Windows and git change line ends, and that is no edit.
    return path.read_bytes().replace(b"\r\n", b"\n")


def seal_zip(path: Path) -> None:
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = _zip_seal(archive)


def zip_objection(path: Path) -> str | None:
    """Why the file must be kept, or None if it is a submission of ours."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment.startswith(b"wassa_tf "):
                return None if archive.comment == _zip_seal(archive) else _EDITED
            members = archive.infolist()
    except (zipfile.BadZipFile, OSError):
        members = []
    # Another system's submission has the same names, but was zipped from files, whose type and
    # mode it records. Ours was compressed from memory.
    ours = members and all(
        it.filename in _UNSEALED_MEMBERS
        and (it.external_attr >> 16, it.compress_type) == (0o600, zipfile.ZIP_DEFLATED)
        for it in members
    )
    return None if ours else _NOT_OURS.format("submission")


def _zip_seal(archive: zipfile.ZipFile) -> bytes:
    members = [(member.filename, member.CRC) for member in archive.infolist()]
    return b"wassa_tf " + _checksum(ascii(members).encode())


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:16].encode()
