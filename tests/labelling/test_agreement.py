import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def agreement(wassa):
    def run(first, second, *options):
        Path("a.csv").write_text(first, encoding="utf-8")
        Path("b.csv").write_text(second, encoding="utf-8")
        return wassa("agreement", "a.csv", "b.csv", *options)

    return run


def test_rows_pair_by_id_and_gaps_are_left_out(agreement):
    # Pairs (1, 2), (4, 4), (7, 6): observed disagreement 2/3, expected 52/5.
    first, second = "id,llm_empathy\na,1\nb,4\nc,7\nd,\n", "id,llm_empathy\nd,3\nc,6\nb,4\na,2\n"
    assert agreement(first, second)[1] == "empathy: Krippendorff's alpha 0.936 over 3 essays\n"


def test_thousands_of_distinct_labels_match_the_closed_form(agreement):
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 7, 2000)
    b = np.clip(a + rng.normal(size=2000), 1, 7)
    files = [pd.DataFrame({"llm_distress": x}).to_csv(index_label="id") for x in (a, b)]
    expected = 1 - np.mean((a - b) ** 2) / (2 * np.var([a, b], ddof=1))
    figures = json.loads(agreement(*files, "--json")[1])
    assert figures == {"distress": {"alpha": pytest.approx(expected, abs=1e-4), "n": 2000}}


def test_constant_labels_have_no_alpha(agreement):
    file = "essay,llm_empathy\nSo sad.,4\nSo glad.,4\n"
    assert json.loads(agreement(file, file, "--json")[1]) == {"empathy": {"alpha": None, "n": 2}}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("essay,llm_empathy\nSo glad.,4\nSo sad.,5\n", "no ids"),
        ("id,essay,llm_empathy\na,So glad.,4\nb,So sad.,5\n", "another in b.csv"),
        ("id,llm_empathy\nx,4\ny,5\n", "fewer than two"),
    ],
)
def test_files_that_cannot_be_paired(agreement, second, message):
    status, _, err = agreement("id,essay,llm_empathy\na,So sad.,4\nb,So glad.,5\n", second)
    assert status == 2 and message in err
