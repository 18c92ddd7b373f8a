import gzip
import io
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from tests.tables.helpers import CASES, ESSAYS, SAD, essays, grid
from wassa_tf.corpora.details import parse_details
from wassa_tf.errors import InputError
from wassa_tf.tables.columns import essays_of, find_column, find_text_column
from wassa_tf.tables.reading import open_table


def assert_same_as_clean(path):
    table = open_table(path)
    frame = table.frame()
    assert table.rows == 6
    assert essays_of(frame, find_text_column(table.sample(), None, table.name)) == ESSAYS
    assert frame.iloc[:, 0].tolist() == ["007", "008", "009", "010", "011", "012"]
    details = parse_details(frame, ["age", "personality_openness"], table.name).fillna(0)
    assert details.T.to_numpy().tolist() == [[34, 51, 0, 28, 45, 62], [5.5, 3, 0, 6.5, 4, 7]]


@pytest.mark.parametrize("path", sorted((CASES / "same").iterdir()), ids=lambda path: path.name)
def test_every_export_gives_the_same_rows_plain_packed_or_piped(path, saved, monkeypatch):
    assert_same_as_clean(path)
    packed = saved(gzip.compress(path.read_bytes()), f"{path.name}.gz")
    assert_same_as_clean(packed)
    assert open_table(packed).stem == path.stem
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes()), encoding="utf-8")
    )
    assert_same_as_clean("-")


def test_stata_and_parquet(tmp_path):
    frame = open_table(CASES / "same/spss.sav").frame()
    pyreadstat.write_dta(frame, tmp_path / "a.dta")
    frame.to_parquet(tmp_path / "a.parquet")
    assert_same_as_clean(tmp_path / "a.dta")
    assert_same_as_clean(tmp_path / "a.parquet")


def test_tricky_cases():
    tricky = CASES / "tricky"
    assert essays(tricky / "open-quote.tsv") == [
        '"It is over, he told them, and I felt sick.',
        *ESSAYS[:2],
    ]
    assert essays(tricky / "one-column.csv") == [
        "I felt sad, tired; and so sorry for them.",
        "It was fine, really.",
    ]
    assert essays(tricky / "empty-answers.csv") == [ESSAYS[0], "", "  ", "...", ESSAYS[2]]
    assert essays(tricky / "formula.csv")[0] == "=1+1 is how little I cared"
    assert essays(tricky / "not-english.csv")[0].startswith("这篇报道")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id|essay\r1|a, b\r", [["id", "essay"], ["1", "a, b"]]),
        ('pid, Q4\n1, "a, b"\n', [["pid", "Q4"], ["1", "a, b"]]),
        ("essay\na\n\nb\n\n\n", [["essay"], ["a"], [""], ["b"]]),
        ("Q4\nSad, so sad.\nFine, I guess.\n", [["Q4"], ["Sad, so sad."], ["Fine, I guess."]]),
        (
            "How was it, and why?\nSad, so sad\nOk\n",
            [["How was it, and why?"], ["Sad, so sad"], ["Ok"]],
        ),
        ("Study\nWave 1\nMay\n\nessay\na, b\n", [["essay"], ["a, b"]]),
        ("Made,today\n\npid,Q4,Q5\n1,a,b\n", [["pid", "Q4", "Q5"], ["1", "a", "b"]]),
        ("Q4\nSad, tired\nHappy, calm\n", [["Q4"], ["Sad, tired"], ["Happy, calm"]]),
        ("Q4\nAge, I think\nSad, so sad\n", [["Q4"], ["Age, I think"], ["Sad, so sad"]]),
        ("pid, How did you feel?\n1, ok\n", [["pid", "How did you feel?"], ["1", "ok"]]),
        (
            "Name,Town, How did you feel?\nAl,Ely,ok\n",
            [["Name", "Town", " How did you feel?"], ["Al", "Ely", "ok"]],
        ),
        ("Essays\nid,essay\n1,a\n", [["id", "essay"], ["1", "a"]]),
        ("Study 2\npid;Q4\n1;a, b\n", [["pid", "Q4"], ["1", "a, b"]]),
        (f",Q4\n0,{SAD}\n", [["Unnamed: 0", "Q4"], ["0", SAD]]),
        (
            f"pid,Q4,kind\np1,{SAD},x\np2,,essay\n",
            [["pid", "Q4", "kind"], ["p1", SAD, "x"], ["p2", "", "essay"]],
        ),
        ("a,a,a.1,,\n1,2,3,4,\n", [["a", "a.2", "a.1", "Unnamed: 3"], ["1", "2", "3", "4"]]),
        ("id,essay\n1,a,\n2,b,\n", [["id", "essay"], ["1", "a"], ["2", "b"]]),
        ("id,essay,age\n1,a\n2,b,3\n", [["id", "essay", "age"], ["1", "a", ""], ["2", "b", "3"]]),
        (
            'id,essay\n1,"say \\"no\\", ok\n\\"x\\""\n',
            [["id", "essay"], ["1", 'say "no", ok\n"x"']],
        ),
        ('id,essay\n1,"C:\\"\n', [["id", "essay"], ["1", "C:\\"]]),
        (
            'id\tessay\n1\t"open\n2\t"No," I said\n3\t"a\nb"\n',
            [["id", "essay"], ["1", '"open'], ["2", '"No," I said'], ["3", "a\nb"]],
        ),
        ("ResponseId,Q4\nResponse ID,Why?\nR_1,a\n", [["ResponseId", "Q4"], ["R_1", "a"]]),
    ],
)
def test_layouts(saved, text, expected):
    assert grid(saved(text)) == expected


def test_plain_text_has_one_essay_to_a_line(saved):
    lines = ['"Sad," I said, twice.', "Fine, thanks, really"]
    assert essays(saved("\n\n".join(lines), "a.txt")) == lines
    for lines in (["It cost 1,000 lives", "And 2,000 homes"], [f"\t{SAD}", f"\t{SAD}!"]):
        assert essays(saved("\n".join(lines), "a.txt")) == lines
    assert essays(saved("Sad, so sad\nGood, very good\n", "a.txt"))[0] == "Sad, so sad"
    assert essays(saved(f"pid\tQ4\n1\t{SAD}\n".encode("utf-16"), "a.txt")) == [SAD]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
def test_an_accent_late_in_a_large_file(saved, encoding):
    text = "essay\n" + f"{SAD}\n" * 12_000 + "The café didn’t open.\n"
    assert essays(saved(text.encode(encoding)))[-1] == "The café didn’t open."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,essay\n", "no rows"),
        ("a.csv", "id,essay\n1,ok\n2,sad, so sad\n", "line 3 has 3 cell"),
        ("a.csv", "pid,Q4\n1,a\n2,b\n3,c,d,e,f,g\n4,h\n5,i\n", "line 4 has 6 cell"),
        ("a.tsv", 'id\tQ4\tQ5\n1\t"Sad\tat 14"\n', "line 2 has 2 cell"),
        ("a.csv", "id,essay,age\n1,a,3\n2,sad, so sad,\n", "line 3 has 4 cell"),
        ("a.csv", "id,essay\n1,first line\nsecond line\n", "line 3 has 1 cell"),
        ("a.csv", "id,essay,age\n1,first\nsecond,34\n", "line 3 has 2 cell"),
        ("a.csv", f"1,{SAD}\n2,{SAD}\n", "no header"),
        ("a.csv", f"{SAD}\n{SAD}\n", "no header"),
        ("a.csv", "," * 20_000 + "essay\n1", "limit of 16,384"),
        ("a.csv", "essay\n" + "a" * 10_000_001, "line 2 is over the limit"),
        ("a.csv", b"%PDF-1.7", "does not hold a table"),
        ("a.xlsx", "essay\nhello", "does not hold a table"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.sav", b"$FL2 cut short", "damaged"),
        ("a.parquet", b"PAR1\x15 cut short", "damaged"),
        ("a.csv.gz", gzip.compress(b"essay\nhello\n", mtime=0)[:-9], "damaged"),
        ("a.jsonl", '{"essay": "a"}\n{"essay": \n', "line 2"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals_name_the_cause(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        open_table(saved(content, name))


def test_a_wrong_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="no file"):
        open_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        open_table(tmp_path)


def test_a_workbook_gives_the_sheet_with_essays(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["These are notes about the study"])
    sheet = book.create_sheet("Data")
    for row in (["Wave 1"], [], ["id", "essay"], [7, SAD]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert grid(tmp_path / "a.xlsx") == [["id", "essay"], [7, SAD]]
    sheet["XFD1000000"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 1,000,000 and column 16,384"):
        open_table(tmp_path / "a.xlsx")


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = 600_000_000
    with pytest.raises(InputError, match="unpacks to 600 MB"):
        open_table(tmp_path / "a.xlsx")


def test_json_keeps_late_keys_long_ids_and_repeated_keys(saved):
    path = saved('{"id": 12345678901234567891, "a": 1, "a": 2}\n{"id": 0.5, "b": "x"}', "a.jsonl")
    frame = open_table(path).frame()
    assert list(frame) == ["id", "a", "a.1", "b"]
    assert frame["id"].tolist() == [12345678901234567891, 0.5]


def test_chunks_are_indexed_by_row_and_bounded_in_characters(saved):
    table = open_table(saved("id,essay\n" + "".join(f"{n},a\n,\n" for n in range(5))))
    chunks = list(table.chunks(2, skip=2))
    assert [list(chunk.index) for chunk in chunks] == [[2, 3], [4]]
    assert [chunk["id"].tolist() for chunk in chunks] == [["2", "3"], ["4"]]
    long = open_table(saved("essay\n" + ("a" * 2_100_000 + "\n") * 3))
    assert [len(chunk) for chunk in long.chunks(10)] == [2, 1]


def test_a_file_that_changes_while_read_is_refused(saved):
    table = open_table(saved("essay\na\n"))
    saved("essay\nother\n")
    with pytest.raises(InputError, match="changed"):
        table.frame()


def test_refused_text_columns():
    with pytest.raises(InputError, match=r"'Q4', 'Q7'.*--text-column"):
        essays(CASES / "refuse/two-text-columns.csv")
    with pytest.raises(InputError, match=r"'id', 'age', and none of them holds text"):
        essays(CASES / "refuse/no-text.csv")
    with pytest.raises(InputError, match="more than one"):
        find_text_column(pd.DataFrame([[SAD, SAD]], columns=["essay", "essay"]), None, "x")
    with pytest.raises(InputError, match="no column 'Q9'"):
        find_text_column(pd.DataFrame({"Q4": [SAD]}), "Q9", "x")


def test_columns_of_a_users_frame():
    frame = pd.DataFrame({"essay": range(6), "mood": "Neither agree nor disagree", 3: ESSAYS})
    assert essays_of(frame, find_text_column(frame, None, "x")) == ESSAYS
    odd = pd.DataFrame({"a": pd.Series([None, float("nan"), "x\ud800", 7.0], dtype=object)})
    assert essays_of(odd, "a") == ["", "", "x\ufffd", "7"]
    assert find_column(["Personality Openess"], "personality_openness") == "Personality Openess"
    assert find_column(["empathy_bin"], "empathy") is None


def test_nothing_slow_is_imported():
    script = (
        "import sys, wassa_tf.scoring.stream, wassa_tf.corpora.loading;"
        "assert not {'tensorflow', 'pyreadstat', 'requests', 'xlsxwriter'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=CASES.parents[1])
