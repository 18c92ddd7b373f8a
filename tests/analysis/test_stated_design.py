"""What `compare` says of the design that it assumed and of the model that it was given."""

import html
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pyreadstat
import pytest

import wassa_tf
from wassa_tf.analysis import methods, provenance
from wassa_tf.errors import InputError

SAME_PEOPLE = "taken for the same people, as in a before-and-after study"
RESEARCH = "research use only, from the organisers of the WASSA shared tasks"
TURNS = (
    f"WASSA 2024 turns: its raters' labels; {RESEARCH}. "
    "EPITOME: its raters' labels; Sharma, Miner, Atkins and Althoff, 2020; non-commercial"
)


def numbered(study, first, second):
    return study[["pred_empathy"]][: len(first) + len(second)].assign(
        participant=[*first, *second], condition=["a"] * len(first) + ["b"] * len(second)
    )


@pytest.mark.parametrize("second", [range(20), range(21), range(17, 40)])
def test_ids_in_both_groups_are_never_matched_in_silence(study, second):
    frame = numbered(study, range(20), second)
    said = wassa_tf.compare(frame, "condition")["_meta"]["cautions"][0]
    assert SAME_PEOPLE in said and "participant" in said and "--writer-column none" in said
    named = wassa_tf.compare(frame, "condition", writer_column="participant")
    assert SAME_PEOPLE not in str(named)
    apart = wassa_tf.compare(frame, "condition", writer_column="none")
    assert apart["_meta"]["cautions"] == []
    assert apart["_meta"]["questions"][0]["writers"] == len(frame)


def test_the_terminal_and_the_report_tell_of_pairing(study, wassa):
    numbered(study, range(20), range(20)).to_csv("study.csv", index=False)
    ran = wassa("compare", "study.csv", "--by", "condition", "--report", "report.html")
    assert SAME_PEOPLE in " ".join(ran.err.split())
    page = html.unescape(Path("report.html").read_text(encoding="utf-8"))
    assert SAME_PEOPLE in page and "1 tests" not in page


@pytest.mark.parametrize(
    ("terms", "essays"), [(TURNS, False), (f"{RESEARCH}. {TURNS}", True)], ids=["turns", "both"]
)
def test_the_methods_credit_what_the_model_learnt_from(study, monkeypatch, terms, essays):
    recipe = SimpleNamespace(reads_context=True, reading=SimpleNamespace(encoder="toy"))
    model = Mock(identity="mine@12345678", heads=[SimpleNamespace(recipe=recipe)])
    model.config = {"data": {"essays": 9, "terms": terms}}
    found = SimpleNamespace(models={"empathy": model, "warmth": model})
    line = "r 0.500 on 80 turns. It predicts the column '{}' on a scale of 0 to 5"
    monkeypatch.setattr(provenance, "predictor_named", lambda _: found)
    monkeypatch.setattr(provenance, "headline", lambda _, task: line.format(task))
    results = wassa_tf.compare(study, "condition")
    text = methods.paragraph(results)
    assert ("Buechel" in text) == essays
    assert "EPITOME (Sharma et al., 2020)" in text and "non-commercial" not in text
    assert "On 80 turns, it reached r = 0.500 for empathy. " in text
    assert "It predicts" not in text and "[with or without" in text


def test_where_keeps_colliding_decimals_apart_and_says_what_it_merges(study, caplog):
    study["version"] = ["4.1", "4.10"] * (len(study) // 2)
    study["wave"] = ["1.0"] + ["1"] * (len(study) - 1)
    with caplog.at_level("INFO", "wassa_tf"):
        results = wassa_tf.compare(study, "condition", where={"version": "4.1", "wave": 1})
    assert results["empathy"] == wassa_tf.compare(study[::2], "condition")["empathy"]
    assert "'1.0', '1' in column 'wave'" in caplog.text


def test_where_takes_an_spss_label_or_its_code(study):
    study["cond"] = np.tile([1.0, 1.0, 2.0], 40)
    pyreadstat.write_sav(study, "study.sav", variable_value_labels={"cond": {1: "Low", 2: "High"}})
    for value, rows in [("Low", 80), ("high", 40), (2, 40)]:
        results = wassa_tf.compare("study.sav", "condition", where={"cond": value})
        assert results["_meta"]["rows"] == rows
    with pytest.raises(InputError, match=r"'Low'.+'High'"):
        wassa_tf.compare("study.sav", "condition", where={"cond": "Middle"})
