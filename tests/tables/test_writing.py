import datetime
import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wassa_tf.errors import InputError
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.reading import open_table
from wassa_tf.tables.writing import check_output, default_output, write_table

SUFFIXES = ["csv", "tsv", "xlsx", "parquet", "jsonl"]
TRAPS = st.sampled_from([*",;|\t\r\n\"\\' =-\0", "None", "007", "essay", "<r>", "</r>", "_x000D_"])
TEXT = st.lists(st.text(max_size=5) | TRAPS, max_size=6).map("".join)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=40)
@given(rows=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5))
def test_any_text_survives_a_round_trip(tmp_path_factory, suffix, rows):
    frame = pd.DataFrame(rows, columns=["essay", "other"]).assign(id="r1")
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    write_table([frame[:1], frame[1:]], path)
    back = open_table(path).frame()
    assert list(back) == list(frame)
    for column in frame:
        for read, written in zip(essays_of(back, column), frame[column], strict=True):
            guarded = suffix in ("csv", "tsv") and re.match(r"\s*[-+=@]", written)
            assert read == written or (guarded and read == f"'{written}")


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "-3", "-3,5", "@x", "- sad", "-", "007", "<r>&</r>"]})
    write_table([frame], tmp_path / "a.csv")
    written = "\ufeff'=a\n'=1+1\n-3\n\"-3,5\"\n'@x\n'- sad\n-\n007\n<r>&</r>\n"
    assert (tmp_path / "a.csv").read_bytes() == written.encode()
    write_table([frame], tmp_path / "a.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "a.xlsx").active]
    assert [cell.value for cell in cells] == ["=a", "=1+1", -3, *frame["=a"][2:]]
    assert all(cell.data_type != "f" for cell in cells)


def test_standard_output_with_nulls_and_short_floats(capsys):
    write_table([pd.DataFrame({"a": ["é", None], "b": np.float32([3.7, np.nan])})], "-")
    assert capsys.readouterr().out == "a,b\né,3.7\n,\n"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_typed_columns_come_back_whatever_the_first_chunk_holds(tmp_path, suffix):
    day = datetime.date(2024, 3, 1)
    columns = {"n": [None, 2**60 + 1], "day": [None, day], "tags": [None, ["a"]], "id": ["a", "b"]}
    pd.DataFrame(columns, dtype=object).to_parquet(tmp_path / "in.parquet")
    write_table(open_table(tmp_path / "in.parquet").chunks(1), tmp_path / f"out.{suffix}")
    back = open_table(tmp_path / f"out.{suffix}").frame()
    assert essays_of(back, "n") == ["", str(2**60 + 1)]
    assert essays_of(back, "day") == ["", "2024-03-01"]
    tags = back["tags"].tolist()[1]
    assert (json.loads(tags) if isinstance(tags, str) else tags) == ["a"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_nothing_else(saved, suffix):
    def chunks():
        yield pd.DataFrame({"a": ["b"]})
        raise KeyboardInterrupt

    out = saved("old", f"out.{suffix}")
    with pytest.raises(KeyboardInterrupt):
        write_table(chunks(), out)
    assert list(out.parent.iterdir()) == [out]
    assert out.read_text() == "old"


def test_outputs_are_refused_early(saved, tmp_path):
    source = saved("essay\na\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for out, message in {
        source: "is an input",
        tmp_path / "soft.csv": "is an input",
        tmp_path / "hard.csv": "is an input",
        tmp_path / "a.sav": r"Use \.csv",
        tmp_path: "is a folder",
        source / "a.csv": "cannot be written",
        tmp_path / "a.xlsx": "1,048,575 rows",
    }.items():
        with pytest.raises(InputError, match=message):
            check_output(out, [source], rows=2_000_000)
    check_output(tmp_path / "new/a.csv", [source], rows=2_000_000)
    assert str(default_output(open_table(source))) == "answers.predictions.csv"
