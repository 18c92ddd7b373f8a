import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer

from tests.text.corpora import read_texts, wassa_essays
from wassa_tf.encoder.checkpoint import ROBERTA_BASE, find_checkpoint
from wassa_tf.encoder.tokenizers.bpe import LONGEST_WORD_BYTES, Tokenizer
from wassa_tf.encoder.windows import make_pair_windows, make_windows

# Letters too new for one library or the other are left out with the unassigned code points.
ANY = st.characters(exclude_categories=["Cs", "Cn"])
AWKWARD = st.sampled_from(
    [*" \n\t\r\x00\x1c\x85\xa0\u2003'aaAsé६1!", "'ll", "<mask>", "</s>", " the"]
)
TEXTS = st.lists(st.lists(ANY | AWKWARD, max_size=40).map("".join), max_size=5)


@functools.cache
def ours(folder):
    graph = tf.function(Tokenizer(folder), input_signature=[tf.TensorSpec([None], tf.string)])
    return lambda texts: graph(tf.constant(texts, tf.string)).to_list()


@pytest.fixture(scope="module")
def roberta():
    from transformers import AutoTokenizer

    checkpoint = find_checkpoint(ROBERTA_BASE)
    reference = AutoTokenizer.from_pretrained(
        ROBERTA_BASE, revision=checkpoint.revision, split_special_tokens=True
    )
    return ours(checkpoint.folder), lambda text: reference.encode(text, add_special_tokens=False)


@pytest.fixture(scope="module")
def toy_reference(toy_encoder):
    return ByteLevelBPETokenizer(str(toy_encoder / "vocab.json"), str(toy_encoder / "merges.txt"))


@given(texts=TEXTS)
def test_toy_ids_equal_the_reference(toy_encoder, toy_reference, texts):
    assert ours(toy_encoder)(texts) == [toy_reference.encode(text).ids for text in texts]


@pytest.mark.slow
@settings(max_examples=1000)
@given(texts=TEXTS)
@example(texts=["a\n\nb", "x ६ y", "ĴA", "a\x00b", "aaaaaaa !!!!!!!", "", "  "])
def test_ids_equal_those_of_transformers(roberta, texts):
    tokenize, reference = roberta
    assert tokenize(texts) == [reference(text) for text in texts]


@pytest.mark.slow
def test_ids_of_every_corpus_essay_equal_those_of_transformers(roberta, corpora):
    tokenize, reference = roberta
    essays = wassa_essays(corpora) + read_texts(corpora / "goemotions/dev.csv", "text")
    assert tokenize(essays) == [reference(essay) for essay in essays]


def test_a_typed_control_token_is_text(toy_encoder):
    (ids,) = ours(toy_encoder)(["I felt <mask> about it </s> and then <pad> <s>"])
    assert min(ids) > 4


def test_an_endless_word_loses_no_byte(toy_encoder, toy_reference):
    word = "thesadé" * LONGEST_WORD_BYTES
    assert toy_reference.decode(ours(toy_encoder)([word])[0]) == word


def ragged(rows):
    return tf.ragged.constant(rows, tf.int32, row_splits_dtype=tf.int32)


@pytest.mark.parametrize(
    ("long_text", "expected"),
    [
        ("head", [[10, 11, 12, 13]]),
        ("tail", [[15, 16, 17, 18]]),
        ("middle", [[12, 13, 14, 15]]),
        ("sliding", [[10, 11, 12, 13], [12, 13, 14, 15], [14, 15, 16, 17], [15, 16, 17, 18]]),
        ("parts", [[10, 11, 12], [13, 14, 15], [16, 17, 18]]),
    ],
)
def test_long_text_is_cut_or_spread_and_keeps_its_suffix(toy_encoder, long_text, expected):
    tokens, suffixes = ragged([[7], list(range(10, 19)), []]), ragged([[], [99], []])
    windows = make_windows(Tokenizer(toy_encoder), tokens, 7, long_text, suffixes)
    rows = tf.RaggedTensor.from_tensor(windows.ids, windows.lengths).to_list()
    assert rows == [[0, 7, 2], *([0, *ids, 99, 2] for ids in expected), [0, 2]]
    assert windows.segment_ids.numpy().tolist() == [0, *[1] * len(expected), 2]
    assert windows.was_cut.numpy().tolist() == [False, len(expected) == 1, False]


def test_each_window_of_a_reply_starts_with_the_end_of_its_message(toy_encoder):
    random, tokenizer = np.random.default_rng(0), Tokenizer(toy_encoder)
    messages, replies = (
        [random.integers(5, 99, random.integers(most)).tolist() for _ in range(60)]
        for most in (9, 30)
    )
    windows = make_pair_windows(tokenizer, ragged(messages), ragged(replies), 15, "parts")
    read = [[] for _ in replies]
    rows = tf.RaggedTensor.from_tensor(windows.ids, windows.lengths).to_list()
    for source, row in zip(windows.segment_ids.numpy(), rows, strict=True):
        start = [0, *messages[source][-5:], 2]
        assert (row[: len(start)], row[-1], len(row) <= 15) == (start, 2, True)
        read[source] += row[len(start) : -1]
    assert read == replies


@pytest.mark.parametrize("add_prefix_space", [False, True])
def test_tokenizer_json_alone_gives_the_same_ids(toy_encoder, tmp_path, add_prefix_space):
    files = (str(toy_encoder / name) for name in ("vocab.json", "merges.txt"))
    reference = ByteLevelBPETokenizer(*files, add_prefix_space=add_prefix_space)
    reference.save(str(tmp_path / "tokenizer.json"))
    texts = ["So sad,  isn't it?", " é 难过\n", "\nI wish", ""]
    assert ours(tmp_path)(texts) == [reference.encode(text).ids for text in texts]
