from pathlib import Path

import pytest

from wassa_tf.errors import InputError
from wassa_tf.labelling.joining import attach_llm_labels, correct_labels, read_extra
from wassa_tf.tables.corpus import read_corpus

ESSAYS = """id,essay,empathy,distress,emotion
a,I feel for them.,1,2,sadness
b,It left me cold.,2.1,7,neutral
c,What good news.,7,1,joy
"""


def file(name, text):
    Path(name).write_text(text)
    return Path(name)


@pytest.fixture
def corpus():
    return read_corpus(file("essays.csv", ESSAYS))


def test_only_labels_further_than_alpha_are_replaced(corpus):
    files = [
        file("empathy.csv", "id,llm_empathy\nb,6.1\na,5.5\nz,3\n"),
        file("distress.csv", "id,llm_distress\nb,1\nc,\n"),
    ]
    attached = attach_llm_labels(corpus, files)
    corrected, counts = correct_labels(attached, 4)
    assert attached["llm_empathy"].fillna(0).tolist() == [5.5, 6.1, 0]
    assert corrected["empathy"].tolist() == [5.5, 2.1, 7]
    assert corrected["distress"].tolist() == [2, 1, 1]
    assert counts == {"empathy": 1, "distress": 1}
    assert attached["empathy"][0] == 1 and "llm_empathy" not in corpus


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
    extra = read_extra(file("essays.csv", ESSAYS), [file("labels.csv", "id,llm_empathy\nc,3\n")])
    assert extra.loc[0, ["id", "empathy", "emotion"]].tolist() == ["c", 3, ""]
    assert len(extra) == 1 and extra["distress"].isna().all()


def test_extra_essays_with_their_own_labels_need_no_ids():
    text = "essay,empathy,llm_empathy\n,3,\nI feel for them.,1,6\nNo idea.,2,\nGood news.,7,2\n"
    extra = read_extra(file("extra.csv", text), [])
    assert extra["essay"].tolist() == ["I feel for them.", "Good news."]
    assert extra["empathy"].tolist() == [6, 2]


def test_extra_essays_without_labels_are_refused():
    with pytest.raises(InputError, match="wassa label"):
        read_extra(file("essays.csv", ESSAYS), [])


def test_the_papers_counts(corpora):
    corpus = read_corpus(corpora / "wassa2022/messages_train_ready_for_WS.tsv")
    llama = corpora / "llm-labels/messages_train_ready_for_WS_llama.tsv"
    attached = attach_llm_labels(corpus, [llama])
    counts = [correct_labels(attached, alpha)[1]["empathy"] for alpha in (3.5, 4, 4.5)]
    assert counts == [165, 93, 51]


def test_the_2022_test_essays_as_extras(corpora):
    name = "messages_test_features_ready_for_WS_2022"
    labels = sorted(corpora.glob("llm-labels/*_llama.tsv"))
    assert read_extra(corpora / f"wassa2022/{name}.tsv", labels)["empathy"].count() == 525
