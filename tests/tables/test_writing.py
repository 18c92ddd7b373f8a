import datetime
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wassa_tf.errors import InputError
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.reading import open_table
from wassa_tf.tables.writing import check_fits, write_table

SUFFIXES = ["csv", "tsv", "xlsx", "parquet", "jsonl"]
TRAPS = st.sampled_from([*",;|\t\r\n\"\\' =-\0", "None", "007", "essay", "<r>", "</r>", "_x000D_"])
TEXT = st.lists(st.text(max_size=5) | TRAPS, max_size=6).map("".join)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=40)
@given(rows=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5))
def test_any_text_survives_a_round_trip(tmp_path_factory, suffix, rows):
    frame = pd.DataFrame(rows, columns=["essay", "other"]).assign(pred_model="m")
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    write_table([frame[:1], frame[1:]], path)
    back = open_table(path).frame()
    assert list(back) == list(frame)
    for column in frame:
        assert essays_of(back, column) == frame[column].tolist()


def test_the_guard_is_undone_in_our_tables_alone():
    frame = pd.DataFrame({"+cue": ["+ve", "'+ve", "-ve", "'tis"]})
    write_table([frame.assign(pred_note="")], "ours.csv")
    assert essays_of(open_table("ours.csv").frame(), "+cue") == frame["+cue"].tolist()
    Path("theirs.csv").write_text("id,cue\n1,'+ve\n", encoding="utf-8")
    assert essays_of(open_table("theirs.csv").frame(), "cue") == ["'+ve"]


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
    assert out.read_text("utf-8") == "old"


def test_what_a_format_cannot_hold_is_refused_early(saved):
    table = open_table(saved("essay\n" + "é" * 20_000))
    check_fits(table, "a.dta")
    with pytest.raises(InputError, match=r"row 1.*32,767 bytes"):
        check_fits(table, "a.sav")
    table.rows = 2_000_000
    for out, limit in {"a.xlsx": "1,048,575 rows", "a.dta": "1,000,000 rows"}.items():
        with pytest.raises(InputError, match=limit):
            check_fits(table, out)


READ = {"sav": pyreadstat.read_sav, "dta": pyreadstat.read_dta}


@pytest.mark.parametrize("suffix", READ)
def test_spss_and_stata_get_types_labels_and_whole_texts(suffix):
    long = "Thé flood took everything, and 😢 so on. " * 200 + "End."
    frame = pd.DataFrame(
        {
            "id": ["007", "8"],
            "age": ["34", ""],
            "group": [1, 2],
            "How did you feel?": [long, "=1+1"],
            "How did you feel?.1": ["", long],
            "day": [None, datetime.date(2024, 3, 1)],
            "when": pd.to_datetime([None, "2024-03-01 10:30"]),
            "big": [2**60 + 1, 1],
            "pred_note": ["", ""],
        }
    )
    labels = {"group": "Condition " + "é" * 300}
    write_table([frame[:1], frame[1:]], f"a.{suffix}", labels, {"group": {1: "Control", 2: "Film"}})
    back, about = READ[suffix](f"a.{suffix}")
    assert back.iloc[:, 3:5].to_numpy().tolist() == [[long, ""], ["=1+1", long]]
    assert back[["id", "big", "pred_note"]].iloc[0].tolist() == ["007", str(2**60 + 1), ""]
    np.testing.assert_array_equal(back["age"], [34, np.nan])
    assert back[["day", "when"]].iloc[1].tolist() == frame[["day", "when"]].iloc[1].tolist()
    assert about.variable_value_labels == {"group": {1: "Control", 2: "Film"}}
    assert about.column_names_to_labels["group"].startswith(labels["group"][:80])
    assert about.column_names_to_labels["How_did_you_feel"] == "How did you feel?"
    if suffix == "dta":  # by a reader that shares no code with the writer
        again = pd.read_stata("a.dta").iloc[0]
        assert (again["How_did_you_feel"], again["group"]) == (long, "Control")


@pytest.mark.parametrize("suffix", READ)
def test_decimals_that_would_collide_stay_text(suffix):
    frame = pd.DataFrame({"item": ["4.1", "4.10"], "dose": ["4.1", "4.20"], "arm": ["1", "1.0"]})
    write_table([frame[:1], frame[1:]], f"a.{suffix}")
    back, _ = READ[suffix](f"a.{suffix}")
    assert back.to_dict("list") == {"item": ["4.1", "4.10"], "dose": [4.1, 4.2], "arm": [1, 1]}


NAME = st.text(max_size=40) | st.sampled_from(["by", "in", "str5", "A", "a", "1", "a.", "x" * 70])


@pytest.mark.parametrize("suffix", READ)
@settings(max_examples=40)
@given(names=st.lists(NAME, min_size=1, max_size=6, unique=True))
def test_any_names_become_different_variables(tmp_path_factory, suffix, names):
    path = tmp_path_factory.getbasetemp() / f"names.{suffix}"
    row = [f"{place}{'x' * 800}" for place in range(len(names))]
    write_table([pd.DataFrame([row], columns=names)], path)
    back, _ = READ[suffix](path)
    assert back.iloc[0].tolist() == row
    assert len({name.casefold() for name in back}) == len(names)


def test_long_questions_give_way_to_the_ends_of_our_names():
    questions = ["How did you feel about the flood?", "How did you feel about the fire?"]
    names = [f"{it}_pred_{end}" for it in questions for end in ("emotion_surprise", "note")]
    write_table([pd.DataFrame([range(4)], columns=names)], "a.dta")
    assert list(pd.read_stata("a.dta")) == [
        f"{stem}_pred_{end}"
        for stem in ("How_did_yo", "How_did__2")
        for end in ("emotion_surprise", "note")
    ]
