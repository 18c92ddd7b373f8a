"""Which format a file is in. Its first bytes decide, since a suffix can be absent or wrong."""

import logging
import re
import zipfile
from pathlib import PurePosixPath
from typing import NoReturn

from wassa_tf.errors import InputError
from wassa_tf.tables.archives import files_in
from wassa_tf.tables.cells import listed, quoted
from wassa_tf.tables.columns import is_text_name
from wassa_tf.tables.content import Content
from wassa_tf.tables.whatsapp import is_whatsapp

log = logging.getLogger(__name__)

FORMATS = "CSV, TSV, Excel, SPSS, Stata, Parquet, JSON or plain text"
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_BINARY_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods", ".parquet", ".sav", ".zsav", ".dta")
_TABLE_SUFFIXES = (*_TEXT_SUFFIXES, *_JSON_SUFFIXES, *_BINARY_SUFFIXES, ".xls")
_DOCUMENTATION = ("readme", "read_me", "license", "licence", "codebook")
# Beside a table, a .txt file with such a name describes it.
_NOTES = re.compile(r"^(notes?|info|about|description|variables|citation|change(log|s))$|read.?me")

_TABLES = {
    "zip archive": rb"PK\x03\x04",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet file": rb"PAR1[\x00-\x1f]",
    "SPSS file": rb"\$FL[23]",
    "Stata file": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "JSON file": rb'\s*(\[\s*)?\{\s*"',
}
# What users bring that is not a table: its first bytes, and its suffixes.
_OTHERS = {
    "a Word document": (rb"\{\\rtf", ".doc .docx .rtf"),
    "a PDF document": (rb"%PDF-", ".pdf"),
    "a web page or XML": (rb"(?i)\s*<(\?xml|!doctype|html)", ".html .htm .xml"),
    "a WebVTT subtitle file": (rb"WEBVTT", ".vtt"),
    "a subtitle file": (rb"\s*\d+\s+[\d:,.]+ --> |\[Script Info\]", ".srt .sbv .ass"),
    "an image": (rb"\x89PNG|\xff\xd8\xff", ""),
    "an R data file": (rb"RD[AXB]\d\n|X\n\0\0\0", ".rds .rdata .rda"),
    "a SAS data file": (rb"\0{12}\xc2\xea\x81\x60", ".sas7bdat .xpt"),
    "a SQLite database": (rb"SQLite format 3\0", ""),
    "a tar, 7z or RAR archive": (rb"(?s).{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a", ""),
}
_OFFICE_FILES = {"word/document.xml": "a Word document", "ppt/presentation.xml": "a presentation"}


def format_of(content: Content) -> str:
    """The kind of table. An archive of one table is turned into that table."""
    start = content.open().read(1024).removeprefix(b"\xef\xbb\xbf")
    if not start:
        raise InputError(f"{content.name} is empty. Check that the export finished.")
    signed = next((kind for kind, mark in _TABLES.items() if re.match(mark, start)), None)
    if signed == "zip archive":
        return _format_of_zip(content)
    for other, (mark, suffixes) in _OTHERS.items():
        if re.match(mark, start) or content.suffix in suffixes.split():
            _refuse(content, other)
    if signed is None and content.suffix in _BINARY_SUFFIXES:
        raise InputError(f"{content.name} does not hold a table. Save it as {FORMATS}.")
    if signed is None and content.suffix in _JSON_SUFFIXES:
        return "JSON file"
    if is_whatsapp(start.decode(errors="ignore")):
        return "WhatsApp chat"
    return signed or ("table" if content.suffix in _TEXT_SUFFIXES else "text file")


def _format_of_zip(content: Content) -> str:
    with zipfile.ZipFile(content.open()) as archive:
        names = [file.filename for file in files_in(archive)]
        if "mimetype" in names:
            with archive.open("mimetype") as kind:
                if b"spreadsheet" in kind.read(100):
                    return "workbook"
            _refuse(content, "an OpenDocument text or an e-book")
    if office := next((kind for name, kind in _OFFICE_FILES.items() if name in names), None):
        _refuse(content, office)
    if any(name.startswith("xl/") for name in names):
        return "workbook"
    texts, tables = texts_and_tables(names)
    mostly_texts = len(texts) > max(len(tables), 1) and content.member is None
    if mostly_texts and not any(_may_hold_essays(content, table, len(texts)) for table in tables):
        return "zip archive of texts"
    # Otherwise, either the texts or a table could hold the essays.
    candidates = tables + texts or names
    if len(candidates) != 1 or content.member is not None:
        raise InputError(
            f"{content.name} is a zip archive of {listed(candidates) or 'nothing'}, not of one "
            "table. Unpack it, and name the table or the folder of texts to read."
        )
    content.enter(candidates[0])
    log.info("Reading %s from %s.", quoted(candidates[0]), content.name)
    return format_of(content)


def texts_and_tables(names: list[str]) -> tuple[list[str], list[str]]:
    """The names of .txt files, and those of tables, less a study's own documentation."""
    paths = [(name, PurePosixPath(name.lower())) for name in names]
    paths = [(name, path) for name, path in paths if path.stem not in _DOCUMENTATION]
    tables = [name for name, path in paths if path.suffix in _TABLE_SUFFIXES]
    with_tables = {PurePosixPath(name.lower()).parent for name in tables}
    notes = {
        name for name, path in paths if path.parent in with_tables and _NOTES.search(path.stem)
    }
    return [name for name, path in paths if path.suffix == ".txt" and name not in notes], tables


def _may_hold_essays(content: Content, table: str, texts: int) -> bool:
    """Whether a zipped table is more than a list of the `texts`, with a row for each."""
    if not table.lower().endswith(_TEXT_SUFFIXES):
        return False
    with zipfile.ZipFile(content.open()) as archive, archive.open(table) as file:
        lines = file.read(1 << 20).replace(b"\0", b"").decode("ascii", "ignore").splitlines()
    names = re.split(r"[,;\t]", "".join(lines[:1]))
    return len(lines) > 10 * texts or any(map(is_text_name, names))


def _refuse(content: Content, what: str) -> NoReturn:
    raise InputError(
        f"{content.name} is {what}, and does not hold a table that can be read. Put the text in a "
        "CSV or Excel file, in a column headed 'essay', or in a folder with one .txt file for each "
        "essay."
    )
