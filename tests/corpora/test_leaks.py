import hashlib

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from wassa_tf.corpora.leaks import essay_hashes, overlap, writer_groups
from wassa_tf.corpora.reading import Corpus, read_corpus
from wassa_tf.corpora.splits import hold_out_writers, writer_folds
from wassa_tf.errors import InputError
from wassa_tf.schema import TRAITS


def test_hashes_never_change():
    expected = int.from_bytes(hashlib.sha256(b"itssosad2").digest()[:8])
    assert essay_hashes(["It's so sad, 2!", " IT’S  so\nｓad 2"]).tolist() == [expected] * 2


def test_a_writer_under_two_ids_is_caught(corpus):
    corpus.loc[2, "writer"] = "someone else"
    groups = writer_groups(corpus)
    assert groups[0] == groups[2] and len(set(groups)) == 40

    found = overlap(corpus[:2], corpus[2:9])
    assert (found.shared_writers, found.writers, found.shared_essays) == (1, 3, 0)
    assert found.unseen.tolist() == [False] + [True] * 6
    assert "1 of the 3 writers" in found.describe()


def test_a_partial_profile_matches_nobody(corpus):
    assert len(set(writer_groups(corpus.assign(writer="", iri_fantasy=np.nan)))) == 120


def test_an_id_reused_for_a_stranger_raises_no_alarm(corpus):
    renumbered = corpus[3:6].assign(writer="w0")
    assert not overlap(corpus[:3], renumbered)
    assert overlap(corpus[:3], renumbered.assign(age=np.nan)).shared_writers == 1


def test_a_copied_essay_joins_writers_but_a_stock_answer_does_not(corpus):
    corpus.loc[3, "essay"] = corpus["essay"][0].upper()
    corpus.loc[[6, 9], "essay"] = "none"
    groups = writer_groups(corpus)
    assert groups[1] == groups[5] and groups[6] != groups[9]
    found = overlap(corpus[:3], corpus[3:])
    assert (found.shared_essays, int((~found.unseen).sum())) == (1, 3)


def test_splits_keep_a_writer_on_one_side(corpus):
    folds = writer_folds(corpus)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(120))
    for train, held in [*folds, hold_out_writers(corpus)]:
        assert not set(corpus["writer"][train]) & set(corpus["writer"][held])
    assert len(hold_out_writers(corpus)[1]) == 12
    assert set(hold_out_writers(corpus, seed=0)[1]) != set(hold_out_writers(corpus, seed=1)[1])


def test_too_few_writers(corpus):
    with pytest.raises(InputError, match="4 distinct writers"):
        writer_folds(corpus[:12])
    with pytest.raises(InputError, match="1 distinct writer,"):
        hold_out_writers(corpus[:3])


def test_labels_shuffled_among_writers_cannot_be_predicted():
    """Even with an id for each essay, and a model that does nothing but recognise the writer."""
    random = np.random.default_rng(0)
    writer = np.repeat(np.arange(400), 5)
    corpus = pd.DataFrame(random.uniform(1, 5, (400, 9))[writer], columns=TRAITS)
    corpus = corpus.assign(gender=1, education=1, race=1, age=30, essay="")
    corpus["writer"] = corpus.index.astype(str)
    labels = random.permutation(corpus["iri_fantasy"].unique())[writer]

    def r(folds):
        guesses = cross_val_predict(KNeighborsRegressor(1), corpus[list(TRAITS)], labels, cv=folds)
        return np.corrcoef(labels, guesses)[0, 1]

    assert r(KFold(5, shuffle=True, random_state=0)) > 0.95
    assert abs(r(writer_folds(corpus))) < 0.15


def test_the_2022_splits_raise_no_alarm_and_fold_as_scikit_learn_does(corpora):
    folder = corpora / "wassa2022"
    train = read_corpus(Corpus(folder / "messages_train_ready_for_WS.tsv"))
    dev = read_corpus(Corpus(folder / "messages_dev_features_ready_for_WS_2022.tsv"))
    assert not overlap(train, dev)
    ids = pd.read_csv(folder / "messages_train_ready_for_WS.tsv", sep="\t")["response_id"]
    expected = [held.tolist() for _, held in GroupKFold(5).split(ids, groups=ids)]
    assert [held.tolist() for _, held in writer_folds(train)] == expected
