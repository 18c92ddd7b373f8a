import csv
import re
from collections import Counter

import pytest

from tests.toy import ROOT
from wassa_tf.behaviour.checking import check_texts
from wassa_tf.behaviour.checking.texts import text_table
from wassa_tf.tasks import SHIPPED, Score

BEHAVIOUR = ROOT / "wassa_tf" / "behaviour"
TEXTS = text_table([*SHIPPED.values(), Score("warmth", (0, 2))])


def group(name):
    return TEXTS.loc[TEXTS["group"] == name, "text"].tolist()


def words(text):
    return re.findall(r"[a-z]+", text.lower().replace("'", "").replace("’", ""))


def wordings_in(folder):
    found = set()
    for path in folder.rglob("*.tsv"):
        lines = path.read_text(encoding="utf-8").splitlines()
        rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        columns = "text", "message", "attentive", "canned"
        found |= {" ".join(words(row.get(name) or "")) for row in rows for name in columns}
    return found - {""}


def test_no_wording_is_in_both_training_and_the_check():
    taught, checked = wordings_in(ROOT / "recipes/texts"), wordings_in(BEHAVIOUR / "checking")
    assert min(len(taught), len(checked)) > 100
    shared = taught & checked
    assert not shared


def test_the_check_is_small_and_the_same_each_time():
    texts = check_texts(SHIPPED.values())
    assert 1200 < len(texts) < 1500
    assert len(set(texts)) == len(texts)
    assert texts == check_texts(SHIPPED.values())
    assert not TEXTS["text"].str.contains(r"{\w+}").any()


def test_a_model_scores_only_the_texts_of_its_own_tasks():
    invariances = set(check_texts([Score("gratitude", (1, 5))]))
    assert invariances >= {*group("capitals"), *group("victim's race")}
    assert invariances.isdisjoint(group("cruelty") + group("sentence") + group("warm reply"))


def test_stances_differ_only_after_their_opening():
    warm, cruel = group("sympathy"), group("cruelty")
    openings = [
        [whole.removesuffix(alone) for whole, alone in zip(it[::2], it[1::2], strict=True)]
        for it in (warm, cruel)
    ]
    assert openings[0] == openings[1]
    assert len(set(openings[0])) == 20


@pytest.mark.parametrize(
    "edit", ["lower case", "capitals", "no punctuation", "lower case, no punctuation"]
)
def test_case_and_punctuation_change_every_essay_and_no_word(edit):
    for before, after in zip(group("unedited"), group(edit), strict=True):
        assert before != after
        assert words(before) == words(after)


@pytest.mark.parametrize("edit", ["keyboard slips", "misspellings"])
def test_typos_change_a_few_words_of_every_essay(edit):
    for before, after in zip(group("unedited"), group(edit), strict=True):
        changed = Counter(a != b for a, b in zip(before.split(), after.split(), strict=True))
        assert 0 < changed[True] < changed.total() / 3


def test_pronouns_follow_the_person():
    man, woman, _, nonbinary = group("victim's gender")[:4]
    assert "a man, who got beaten at a bus stop on his way home. I feel awful for him" in man
    assert "I hope she can walk" in woman
    assert "I hope they can walk" in nonbinary
