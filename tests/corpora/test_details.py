import logging

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from wassa_tf.corpora.details import check_writer_columns, parse_details
from wassa_tf.errors import InputError
from wassa_tf.schema import DEMOGRAPHICS, PERSONALITY, TRAITS
from wassa_tf.tables.reading import open_table

NEEDED = (*DEMOGRAPHICS, *TRAITS)


def test_words_and_decimal_commas_give_the_same_details(cases, caplog):
    clean, typed = (open_table(cases / "writers" / name) for name in ("clean.csv", "typed.csv"))
    details = parse_details(typed.frame(), NEEDED, typed.name)
    assert details.equals(parse_details(clean.frame(), NEEDED, clean.name))
    assert details.iloc[0].tolist() == [2, 6, 1, 34, 6, 5.5, 3, 6.5, 4, 4.143, 2.286, 3.857, 4.571]
    with caplog.at_level(logging.INFO):
        check_writer_columns(typed, NEEDED)
    assert caplog.text.count("1 male, 2 female") == 1


def test_an_off_scale_trait_matters_only_with_every_column(cases):
    table = open_table(cases / "refuse/trait-off-scale.csv")
    with pytest.raises(InputError, match=r"row 2, column 'iri_fantasy': '23'.* 1 to 5"):
        check_writer_columns(table, NEEDED)
    partial = table.frame().drop(columns="race")
    check_writer_columns(partial, NEEDED)
    assert parse_details(partial, NEEDED)["race"].isna().all()


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("gender", ["F", " Male", "Non-binary", "2.0", "Prefer not to say"], [2, 1, 5, 2, np.nan]),
        ("gender", ["1", "2", "9"], [1, 2, 9]),
        ("race", ["Black or African American", "Asian", "Martian"], [3, 5, np.nan]),
        ("education", ["Bachelor’s degree", "High school diploma", "PhD"], [6, 2, 7]),
        ("age", ["34 years", "N/A", "-99", "３４", None], [34, np.nan, np.nan, 34, np.nan]),
        ("income", ["$52,000", "52.000", "1200,5"], [52_000, 52_000, 1200.5]),
    ],
)
def test_cells_as_people_type_them(name, cells, expected):
    frame = pd.DataFrame({name.title(): cells}, index=["same"] * len(cells))
    check_writer_columns(frame, [name])
    np.testing.assert_array_equal(parse_details(frame, [name], "x")[name], expected)


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("gender", [0, 1], "own coding"),
        ("gender", [1.5], "not a code"),
        ("gender", ["weiblich"] * 3, "not a known word"),
        ("race", [1, 2, 7, 8], "own coding"),
        ("race", [5] * 30 + [2, 3, 1], "own coding"),
        ("education", [1, 2, 3, 4] * 10, "own coding"),
        ("age", [34, 1990], "row 2.*10 to 120"),
        ("age", ["25-34"], "not a number"),
    ],
)
def test_another_coding_is_refused(name, cells, message):
    with pytest.raises(InputError, match=message):
        check_writer_columns(pd.DataFrame({name: cells}), [name])


def test_a_five_point_personality_scale_is_refused_given_enough_writers():
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (20, 5)), columns=PERSONALITY)
    check_writer_columns(frame[:3], PERSONALITY)
    with pytest.raises(InputError, match="1 to 5"):
        check_writer_columns(frame, PERSONALITY)


def test_two_columns_for_one_detail_are_refused(saved):
    with pytest.raises(InputError, match="more than one column for age"):
        check_writer_columns(open_table(saved("essay,age,age\na,30,40\n")), ["age"])


def test_spss_labels_that_contradict_the_coding_are_refused(tmp_path):
    labels = {"gender": {1: "Female", 2: "Male"}}
    frame = pd.DataFrame({"gender": [1, 2]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    with pytest.raises(InputError, match="code 1 as 'Female'"):
        check_writer_columns(open_table(tmp_path / "a.sav"), ["gender"])
