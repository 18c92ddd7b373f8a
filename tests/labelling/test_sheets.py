from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.toy import EXAMPLES
from wassa_tf.corpora.companions import frame_of
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import FilledSheets
from wassa_tf.tables.writing import WRITERS, write_table

ENVY = 'name = "envy"\ndefinition = "Wanting."\n'
ITEMS = """scale = [1, 5]
items = ["envious", "glad for them, whatever they may have that I do not"]
reversed = ["glad for them, whatever they may have that I do not"]"""


@pytest.fixture
def study():
    texts = [f"- She has {number} more\nthan I do." for number in range(100)]
    texts[:4] = ["", "...", "No idea at all", "No idea at all"]
    study = pd.DataFrame({"answer": texts, "arm": ["small"] * 20 + ["large"] * 80, "llm_envy": 3})
    study.to_csv("study.csv", index=False)
    return study


@pytest.fixture
def draw(wassa, study):
    def run(*options, construct=None, out="sheet.csv", rows=20):
        if construct:
            Path("envy.toml").write_text(ENVY + construct, encoding="utf-8")
            options += ("--construct", "envy.toml")
        ran = wassa("sample", "study.csv", "--rows", rows, "-o", out, *options)
        assert ran.status == 0, ran.err
        return frame_of(out)

    return run


def read(study, *sheets):
    filled = FilledSheets(sheets, study, "study.csv")
    return filled.ratings(filled.names[0])


def numbers_in(texts):
    return texts.str.extract(r"(\d+)")[0].astype(float)


def test_a_sheet_is_blind_seeded_and_shared_out_among_the_groups(draw):
    sheet = draw("--by", "arm")
    assert list(sheet.columns) == ["key", "text", "rating"] and (sheet["rating"] == "").all()
    is_large = numbers_in(sheet["text"]) >= 20
    assert is_large.sum() == 16 and is_large.diff().sum() > 2
    assert sheet.equals(draw("--by", "arm", out="again.csv"))
    assert set(sheet["key"]) != set(draw("--by", "arm", "--seed", 1, out="other.csv")["key"])


def test_every_text_has_its_own_key_and_blank_rows_are_never_drawn(draw):
    assert draw(rows=500)["key"].nunique() == 98


@pytest.mark.parametrize("suffix", WRITERS)
def test_ratings_find_their_rows_in_any_format_and_order(draw, study, suffix):
    sheet = draw(construct=ITEMS, out=f"sheet{suffix}")
    true = numbers_in(sheet["text"]).fillna(0) % 5 + 1
    sheet[sheet.columns[2]], sheet[sheet.columns[3]] = true, 6 - true
    write_table([sheet.sort_values("text")], f"filled{suffix}")
    write_table([study[::-1]], f"scored{suffix}")
    scored = frame_of(f"scored{suffix}")
    mean = read(scored, f"filled{suffix}").mean().dropna()
    assert len(mean) == 20
    assert mean.tolist() == (numbers_in(scored["answer"]).fillna(0) % 5 + 1)[mean.index].tolist()


def test_a_copy_whose_reader_emptied_its_non_answers_is_the_same_file(draw, study):
    study.replace("...", "N/A").to_csv("study.csv", index=False)
    sheet = draw(rows=500).assign(rating=3)
    assert "N/A" in sheet["text"].tolist()
    assert read(pd.read_csv("study.csv"), sheet).mean().count() == 98


def test_a_filled_sheet_is_never_drawn_over(draw, wassa):
    draw().assign(rating=3).to_csv("sheet.csv", index=False)
    assert wassa("sample", "study.csv", "--rows", 20, "-o", "sheet.csv").status == 2


def test_raters_are_averaged_and_rows_left_unrated_are_counted(draw, study):
    sheet = draw(construct="scale = [1, 7]")[:4]  # and the raters deleted the rest
    first, second = sheet.assign(envy=[1, 4, 7, None]), sheet.assign(envy=[2, 4, 6, None])
    together = first.assign(envy_rater2=second["envy"], notes="hard to say").reset_index()
    for ratings in (read(study, first, second[::-1]), read(study, together)):
        assert sorted(ratings.mean().dropna()) == [1.5, 4, 6.5]
        summary = ratings.summary(-ratings.mean())
        assert [summary[count] for count in ("raters", "drawn", "unrated")] == [2, 20, 17]
        # Observed disagreement 2/3, and expected 52/5.
        assert summary["raters_alpha"] == approx(1 - (2 / 3) / (52 / 5))
        assert (summary["raters_r"], summary["score_r"]) == approx((1, -1))


def test_classes_go_by_the_majority(draw, study):
    sheet = draw(construct='classes = ["yes", "no"]', rows=3)
    votes = (["Yes", "no", "yes"], ["yes ", "no", "no"], ["no", "", ""])
    ratings = read(study, *(sheet.assign(envy=vote) for vote in votes))
    assert sorted(ratings.majority().dropna()) == ["no", "yes"]
    shares = ratings.of_class("yes", ["yes", "no"]).mean().dropna()
    assert sorted(shares) == approx([0, 1 / 2, 2 / 3])
    with pytest.raises(InputError, match="'yse'"):
        read(study, sheet.assign(envy="yse")).of_class("yes", ["yes", "no"])


@pytest.mark.parametrize(
    "change",
    [
        lambda study: study.assign(answer=study["answer"].str.replace("She", "He")),
        lambda study: pd.concat([study, study[-1:].assign(answer="A later wave's answer")]),
    ],
)
def test_a_sheet_from_another_file_is_refused(draw, study, change):
    with pytest.raises(InputError, match="another file"):
        read(change(study), draw().assign(rating=3))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sheet: sheet.assign(envy=""), "no ratings"),
        (lambda sheet: sheet.assign(envy=[3] * 19 + [33]), "row 20.*from 1 to 5"),
        (lambda sheet: sheet.assign(envy=["3 or 4"] + [3] * 19), "row 1.*'3 or 4'"),
        (lambda sheet: sheet.drop(columns="key"), "no column 'key'"),
        (lambda sheet: sheet.assign(key=range(20)), "not a key"),
        (lambda sheet: pd.concat([sheet, sheet]), "twice"),
        (lambda sheet: sheet.assign(key=np.sort(sheet["key"])), "whole rows"),
    ],
)
def test_a_spoilt_sheet_is_refused(draw, study, spoil, message):
    with pytest.raises(InputError, match=message):
        read(study, spoil(draw(construct="scale = [1, 5]").assign(envy=3)))


def test_the_example_sheet_belongs_to_the_example_survey():
    ratings = read(frame_of(EXAMPLES / "survey.csv"), EXAMPLES / "blame-ratings.csv")
    assert ratings.by_rater.count().tolist() == [23, 23]


def test_a_name_that_ends_like_a_raters_mark_stays_whole(draw, study):
    blank = draw().drop(columns="rating")
    assert read(study, blank.assign(mood_t1=2)).name == "mood_t1"
    both = read(study, blank.assign(mood_t1=2, mood_t1_2=4))
    assert (both.name, both.mean().max()) == ("mood_t1", 3)
    filled = FilledSheets(blank.assign(cluster_a=2), study, "study.csv")
    assert filled.match(["llm_cluster_a", "llm_cluster_b"]) == {"llm_cluster_a": "cluster_a"}
    assert filled.match(["llm_cluster"]) == {"llm_cluster": "cluster_a"}


def test_stacked_copies_with_a_column_for_the_rater(draw, study):
    sheet = draw()
    stacked = pd.concat([sheet.assign(rating=2, Coder="A"), sheet.assign(rating=5, Coder="B")])
    assert read(study, stacked).mean().dropna().tolist() == [3.5] * 20


def test_no_rater_is_left_out_in_silence(draw, study, wassa):
    sheet = draw("--by", "arm")
    sheet.assign(rating=range(20), second_opinion=[2, 4] * 10, notes="").to_csv("filled.csv")
    study.assign(llm_envy=np.arange(100) % 5).to_csv("study.csv", index=False)
    options = ("--by", "arm", "--score", "llm_envy", "--ratings", "filled.csv")
    assert "Not using 'second_opinion' in" in wassa("compare", "study.csv", *options).err
    with pd.ExcelWriter("tabs.xlsx") as book:
        for tab in "AB":
            sheet.to_excel(book, sheet_name=tab, index=False)
    with pytest.raises(InputError, match="several tabs: 'A', 'B'"):
        read(study, "tabs.xlsx")
