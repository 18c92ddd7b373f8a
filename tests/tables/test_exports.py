"""Survey tools' exports, archives, folders and statistics files."""

import bz2
import html
import io
import logging
import lzma
import shutil
import sys
import zipfile
from compression import zstd
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from tests.tables.helpers import ABC, CASES, EXPORTS, SAD, essays, grid
from wassa_tf.errors import InputError
from wassa_tf.tables.columns import essays_of, find_column, find_text_column, prose_columns
from wassa_tf.tables.reading import open_table

TABLE = f"id,essay\n1,{SAD}\n".encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("surveymonkey.csv", []),
        ("kobo-hxl.csv", []),
        ("r-na.csv", ["NA"]),
        ("reddit-deleted.jsonl", ["[deleted]", "[removed]"]),
        ("export.zip", []),
        ("comments.zst", []),
        ("array.json", []),
        ("wrapped.json", []),
        ("texts", []),
    ],
)
def test_exports_give_their_essays(name, more):
    assert essays(EXPORTS / name) == ABC + more


def test_html_entities_stay_as_typed():
    typed = essays(EXPORTS / "entities.csv")
    assert "caf&eacute;" in typed[1]
    assert list(map(html.unescape, typed)) == ABC


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (
            "Respondent ID,Collector ID,Rate it,,,,,Why?\n,,Sad,Good,Long,New,True,In words\n"
            f"7,1,1,2,3,4,5,{SAD}\n8,1,1,2,3,4,5,{SAD}\n",
            {"Unnamed: 3": "Rate it - Good", "Why?": "Why? - In words"},
        ),
        (
            f"Seen it?,Why?\nResponse,Open-Ended Response\nNo,{SAD}\nNo,{SAD}\n",
            {"Why?": "Why?"},
        ),
        (
            f"CASE,A101,A102\nInterview number,Reaction,Age\n7,{SAD},30\n8,{SAD},NA\n",
            {"A101": "Reaction"},
        ),
        (f"pid,Q4\nParticipant,How was it?\nP7,{SAD}\nP8,{SAD}\n", {"Q4": "How was it?"}),
        (f"pid,Q4\n,#description +en\n7,{SAD}\n8,{SAD}\n", {}),
    ],
    ids=["grid", "no ids", "labels", "question", "hxl"],
)
def test_a_second_header_row_is_no_person(saved, caplog, text, labels):
    with caplog.at_level(logging.INFO, "wassa_tf"):
        assert essays(saved(text)) == [SAD, SAD]
    assert "Skipping the further header row" in caplog.text
    assert labels.items() <= open_table(saved(text)).column_labels.items()


@pytest.mark.parametrize(
    "first", ["pilot,Why them?,unknown", f"pilot,{SAD},thirty", "6,Why them?,thirty", ",#sad,"]
)
def test_an_odd_first_answer_is_no_header(saved, first):
    assert len(grid(saved(f"id,essay,age\n{first}\n7,{SAD},30\n8,{SAD},40\n"))) == 4


def test_qualtrics_gives_each_questions_wording():
    table = open_table(CASES / "same/qualtrics.csv")
    assert table.column_labels["Q4"] == "How did the article make you feel?"


def test_spss_keeps_durations_and_labels(tmp_path):
    seconds = [90_000, 3600.25, -30, None]
    frame = pd.DataFrame({"took": seconds, "days": seconds, "arm": [1, 2, 1, 2]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        column_labels={"arm": "Condition"},
        variable_value_labels={"arm": {1: "control"}},
        variable_format={"took": "TIME11.2", "days": "DTIME11"},
    )
    table = open_table(tmp_path / "a.sav")
    for column in ("took", "days"):
        assert essays_of(table.frame(), column) == ["25:00:00", "01:00:00.25", "-00:00:30", ""]
    assert table.column_labels == {"arm": "Condition"}
    assert table.value_labels == {"arm": {1: "control"}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv.bz2", bz2.compress(TABLE)),
        ("a.csv.xz", lzma.compress(TABLE)),
        ("a.csv.zst", zstd.compress(TABLE[:12]) + zstd.compress(TABLE[12:])),
        ("a.zip", zipped({"d/b.csv": TABLE, "__MACOSX/d/._b.csv": "x", "README.txt": "Notes"})),
        ("a.zip", zipped({"d/1.txt": SAD, "d/2.txt": "Fine"})),
    ],
    ids=["bzip2", "xz", "zstandard", "zip", "zip of texts"],
)
def test_archives(saved, name, content):
    assert essays(saved(content, name))[0] == SAD
    assert open_table(saved(content, name)).stem == "a"


@pytest.mark.parametrize("name", ["workbook.xlsx", "spss.sav", "qualtrics-utf16.tsv"])
def test_any_format_may_be_zipped(saved, name):
    assert essays(saved(zipped({name: (CASES / "same" / name).read_bytes()}), "a.zip"))[:3] == ABC


def test_zstandard_with_the_window_of_reddits_dumps(saved):
    packed = bytearray((EXPORTS / "comments.zst").read_bytes())
    packed[5] = (31 - 10) << 3  # the frame's window descriptor
    assert essays(saved(bytes(packed), "a.zst")) == ABC


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped({"a.csv": TABLE, "b.csv": TABLE}), "'a.csv', 'b.csv'.*Unpack"),
        ("a.zst", zstd.compress(TABLE * 9)[:-5], "cut short"),
        ("a", (EXPORTS / "answers.docx").read_bytes(), "Word document"),
        ("a.txt", (EXPORTS / "interview.vtt").read_bytes(), "WebVTT"),
        ("a.txt", f"1\n00:00:01,000 --> 00:00:02,000\n{SAD}\n", "subtitle"),
        ("a.odt", zipped({"mimetype": "application/vnd.oasis.opendocument.text"}), "OpenDocument"),
        ("a.xlsx", (EXPORTS / "stray-cell.xlsx").read_bytes(), "row 999,999 and column 100"),
    ],
    ids=["two tables", "cut", "docx", "vtt", "srt", "odt", "stray cell"],
)
def test_refusals_name_the_format(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        open_table(saved(content, name))


def test_a_stray_cell_in_an_opendocument_sheet(saved):
    far = '<t:table-cell t:number-columns-repeated="99"/><t:table-cell><p>x</p></t:table-cell>'
    content = (
        '<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0">'
        f'<t:table-row t:number-rows-repeated="899999"/><t:table-row>{far}</t:table-row></t:table>'
    )
    with pytest.raises(InputError, match="row 900,000 and column 100"):
        open_table(saved(zipped({"mimetype": "spreadsheet", "content.xml": content}), "a.ods"))


def test_a_far_cell_that_is_only_formatted_does_no_harm(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "essay"], [7, SAD]):
        book.active.append(row)
    book.active["XFD1000000"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert essays(tmp_path / "a.xlsx") == [SAD]


def test_a_folder_has_a_row_for_each_text(saved, tmp_path):
    assert [row[0] for row in grid(EXPORTS / "texts")] == ["file", "007.txt", "008.txt", "009.txt"]
    saved("One.\r\n\r\nThe café didn’t open.\r\n".encode("cp1252"), "a/1.TXT")
    saved(SAD.encode("utf-16"), "b.txt")
    for other in ("c.txt", "README.txt", ".hidden/d.txt", "scores.csv"):
        saved("", other)
    table = open_table(tmp_path)
    assert table.frame().to_numpy().tolist() == [
        ["a/1.TXT", "One.\n\nThe café didn’t open."],
        ["b.txt", SAD],
        ["c.txt", ""],
    ]
    before = table.fingerprint
    saved("Other words", "b.txt")
    assert open_table(tmp_path).fingerprint != before
    with pytest.raises(InputError, match="changed"):
        table.frame()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_linked_subfolder_is_read_once(saved, tmp_path):
    saved(SAD, "texts/a.txt")
    saved("Fine", "elsewhere/b.txt")
    (tmp_path / "texts/wave2").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "texts")
    assert grid(tmp_path / "texts")[1:] == [["a.txt", SAD], ["wave2/b.txt", "Fine"]]
    (tmp_path / "texts/c.txt").symlink_to("gone.txt")
    with pytest.raises(InputError, match=r"c\.txt cannot be read"):
        open_table(tmp_path / "texts")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_gives_both_files_of_one_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", SAD)
        archive.writestr("a.txt", "Fine".encode("utf-16"))
    assert essays(tmp_path / "a.zip") == [SAD, "Fine"]


def test_a_zip_of_essays_and_a_table_drops_no_essay(saved):
    files = {"1.txt": "A", "2.txt": "B", "meta.csv": f"id,comment\n1,{SAD}\n"}
    assert essays(saved(zipped(files), "a.zip")) == ["A", "B"]
    assert essays(saved(zipped({"notes.txt": "A", "data.csv": TABLE}), "a.zip")) == [SAD]
    with pytest.raises(InputError, match=r"'meta.csv', '1.txt'.*Unpack"):
        open_table(saved(zipped({"1.txt": "A", "meta.csv": TABLE}), "a.zip"))


def test_a_folder_of_tables_is_refused(saved, tmp_path):
    saved(TABLE)
    saved("Collected in May", "notes.txt")
    with pytest.raises(InputError, match=r"folder that holds 'answers\.csv'"):
        open_table(tmp_path)


def test_a_closed_table_lets_go_of_its_file(tmp_path):
    path = shutil.copy(EXPORTS / "export.zip", tmp_path)
    with open_table(path) as table:
        assert table.rows == 3
    with pytest.raises(ValueError, match="closed file"):
        table.frame()
    Path(path).unlink()


def test_the_sample_is_bounded_and_sees_every_kind_of_row(saved):
    table = open_table(saved("n,kind\n" + "".join(f"{n},k{n % 8}\n" for n in range(9_000))))
    sample = table.sample()
    assert 1_000 < len(sample) <= 2_000 and sample.index[-1] > 8_900
    assert sample["n"].tolist() == list(map(str, sample.index))
    assert sample["kind"].value_counts().min() > len(sample) / 10
    assert len(open_table(saved("essay\n" + ("a" * 900_000 + "\n") * 6)).sample()) <= 4


def test_gold_and_person_prefixes_stand_for_any_column():
    columns = ["person_id", "gold_gratitude", "PersonWorry", "personality_openess", "gold_x", "x"]
    found = [find_column(columns, name) for name in ("gratitude", "worry", "x", "id", "openness")]
    assert found == ["gold_gratitude", "PersonWorry", "x", None, "personality_openess"]


def test_our_own_columns_are_never_the_text():
    ours = ["pred_explanation", "Q4_pred_note", "previous_pred_explanation"]
    frame = pd.DataFrame(dict.fromkeys(["Q4", *ours], ABC))
    assert prose_columns(frame) == ["Q4"]
    assert find_text_column(frame, None, "x") == "Q4"


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("wassa2022/messages_train_ready_for_WS.tsv", (1860, 23)),
        ("wassa2023/WASSA23_essay_level_with_labels_train.tsv", (792, 24)),
        ("wassa2024/trac2_CONVT_dev.csv", (990, 13)),
        ("wassa2024/trac2_CONVT_train.csv", (11166, 12)),
    ],
)
def test_official_files(corpora, name, shape):
    table = open_table(corpora / name)
    assert (table.rows, len(table.columns)) == shape


def test_a_zip_of_notes_and_a_table_of_essays_is_ambiguous(saved):
    files = {"data.csv": TABLE, "consent.txt": SAD, "questions.txt": SAD}
    with pytest.raises(InputError, match=r"'data\.csv', 'consent\.txt'"):
        open_table(saved(zipped(files), "a.zip"))


def test_notes_in_each_writers_folder_are_essays(saved):
    files = {"p1/notes.txt": SAD, "p2/notes.txt": SAD, "meta.csv": "id,age\np1,30\np2,40\n"}
    assert essays(saved(zipped(files), "a.zip")) == [SAD, SAD]
