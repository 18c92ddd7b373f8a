import numpy as np
import pytest
import tensorflow as tf

from tests.toy import write_toy_nrc
from wassa_tf.corpora.reading import Corpus, read_corpus
from wassa_tf.errors import InputError
from wassa_tf.tasks.shipped import DISTRESS
from wassa_tf.text import lexicons
from wassa_tf.text.cleaning import Cleaner

TABLE_2 = {
    "empath": {
        "suffering": 0.159,
        "death": 0.145,
        "torment": 0.128,
        "hate": 0.108,
        "negative_emotion": 0.105,
    },
    "emolex": {"fear": 0.194, "sadness": 0.178, "anger": 0.155, "disgust": 0.124},
}


@pytest.mark.parametrize("kind", TABLE_2)
def test_table_2s_correlations_with_distress(corpora, kind):
    train = read_corpus(Corpus(corpora / "wassa2022/messages_train_ready_for_WS.tsv"), [DISTRESS])
    whole = lexicons.empath_categories() if kind == "empath" else lexicons.emolex()
    scorer = lexicons.LexiconScorer(lexicons.select(whole, list(TABLE_2[kind])), kind == "empath")
    features = scorer(Cleaner()(tf.constant(train["essay"].tolist()))).numpy()
    found = [np.corrcoef(feature, train[DISTRESS.true])[0, 1] for feature in features.T]
    assert found == pytest.approx(list(TABLE_2[kind].values()), abs=0.002)


def test_sums_and_percentages():
    lexicon = {"joy": {"glad": 0.5}, "fear": {"glad": 0.25, "dark": 1.0}}
    texts = tf.constant(["glad of the dark", "", "glad glad"])
    assert lexicons.LexiconScorer(lexicon)(texts).numpy().tolist() == [
        [0.5, 1.25],
        [0, 0],
        [1, 0.5],
    ]
    percentages = lexicons.LexiconScorer(lexicon, percentage=True)(texts)
    assert percentages.numpy().tolist() == [[12.5, 31.25], [0, 0], [50, 25]]


def test_both_versions_of_the_official_files_give_scores_from_0_to_1(tmp_path):
    old = lexicons.official_nrc(write_toy_nrc(tmp_path))
    (tmp_path / "NRC-VAD-Lexicon.txt").unlink()
    (tmp_path / "NRC-VAD-Lexicon-v2.1.txt").write_text(
        "term\tvalence\tarousal\tdominance\r\nsad\t-0.5\t0\t-1\r\nsad sack\t-1\t0\t0\r\n"
    )
    assert old["valence"] == {"sad": 0.25}
    assert old["fear"]["afraid"] == 0.75
    assert lexicons.official_nrc(tmp_path) == old


def test_a_missing_or_broken_file_is_named(tmp_path):
    with pytest.raises(InputError, match="no NRC-Emotion-Intensity"):
        lexicons.official_nrc(tmp_path)
    (write_toy_nrc(tmp_path) / "NRC-VAD-Lexicon.txt").write_text("sad\t1\t1\t1\nglad\t1\n")
    with pytest.raises(InputError, match=r"VAD-Lexicon\.txt, line 2"):
        lexicons.official_nrc(tmp_path)
