from pathlib import Path

import pytest

from tests.corpora.test_loading import load
from wassa_tf.errors import InputError
from wassa_tf.labelling.joining import attach_llm_labels, with_llm_labels

ESSAYS = """id,essay,empathy,distress,emotion
a,I feel for them.,1,2,sadness
b,It left me cold.,2.1,7,neutral
c,What good news.,7,1,joy
"""


def file(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


@pytest.fixture
def corpus():
    return load(file("essays.csv", ESSAYS)).train


def added(essays, label_files=()):
    train = with_llm_labels(load(file("own.csv", ESSAYS), "all"), label_files, None, essays).train
    return train[train["extra"]].reset_index(drop=True)


def test_only_labels_further_than_alpha_are_taught_and_the_true_ones_stay():
    files = [
        file("empathy.csv", "id,llm_empathy\nb,6.1\na,5.5\nz,3\n"),
        file("distress.csv", "id,llm_distress\nb,1\nc,\n"),
    ]
    train = with_llm_labels(load(file("essays.csv", ESSAYS), "all"), files, 4, None).train
    assert train["taught_empathy"].tolist() == [5.5, 2.1, 7]
    assert train["taught_distress"].tolist() == [2, 1, 1]
    assert train["true_empathy"].tolist() == [1, 2.1, 7]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("row,llm_empathy\n1,4\n", "none in labels.csv"),
        ("id,llm_empathy\na,4\na,5\n", "'a' is on more than one row"),
        ("id,llm_empathy\nz,4\n", "No id in labels.csv"),
        ("id,essay,llm_empathy\na,Something else.,4\n", "another in labels.csv"),
        ("id,llm_empathy\na,4\nb,0.5\n", "row 2, column 'llm_empathy': '0.5'"),
        ("id,llm_empathy\na,high\n", "'high' is not a label"),
        ("id,empathy\na,4\n", "no values under llm_empathy"),
    ],
)
def test_doubtful_label_files_are_refused(corpus, labels, message):
    with pytest.raises(InputError, match=message):
        attach_llm_labels(corpus, [file("labels.csv", labels)])


@pytest.mark.parametrize(("ids", "message"), [("", "none in the essays"), ("a", "more than one")])
def test_essays_need_ids_of_their_own(corpus, ids, message):
    with pytest.raises(InputError, match=message):
        attach_llm_labels(corpus.assign(id=ids), [file("labels.csv", "id,llm_empathy\na,4\n")])


def test_two_labels_for_one_essay_are_refused(corpus):
    with pytest.raises(InputError, match="earlier file"):
        attach_llm_labels(corpus, [file("labels.csv", "id,llm_empathy\na,4\n")] * 2)


def test_extra_essays_carry_only_the_llms_labels():
    extra = added(file("essays.csv", ESSAYS), [file("labels.csv", "id,llm_empathy\nc,3\n")])
    assert extra.loc[0, ["id", "taught_empathy"]].tolist() == ["c", 3]
    assert len(extra) == 1 and extra.filter(regex="true_|_distress|_emotion").isna().all(axis=None)


def test_extra_essays_with_their_own_labels_need_no_ids():
    text = "essay,empathy,llm_empathy\n,3,\nI feel for them.,1,6\nNo idea.,2,\nGood news.,7,2\n"
    extra = added(file("extra.csv", text), [])
    assert extra["essay"].tolist() == ["I feel for them.", "Good news."]
    assert extra["taught_empathy"].tolist() == [6, 2]


def test_extra_essays_without_labels_are_refused():
    with pytest.raises(InputError, match="wassa label"):
        added(file("essays.csv", ESSAYS), [])


def test_the_papers_counts(corpora):
    data = load(corpora / "wassa2022/messages_train_ready_for_WS.tsv")
    llama = corpora / "llm-labels/messages_train_ready_for_WS_llama.tsv"
    runs = (with_llm_labels(data, llama, alpha, None).train for alpha in (3.5, 4, 4.5))
    counts = [(train["taught_empathy"] != train["true_empathy"]).sum() for train in runs]
    assert counts == [165, 93, 51]


def test_the_2022_test_essays_as_extras(corpora):
    name = "messages_test_features_ready_for_WS_2022"
    labels = sorted(corpora.glob("llm-labels/*_llama.tsv"))
    assert added(corpora / f"wassa2022/{name}.tsv", labels)["taught_empathy"].count() == 525
