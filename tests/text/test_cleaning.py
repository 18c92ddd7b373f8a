import re

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from wassa_tf.text.cleaning import Cleaner

cleaner = tf.function(Cleaner(), input_signature=[tf.TensorSpec([None], tf.string)])


def clean(*texts):
    return [text.decode() for text in cleaner(list(texts)).numpy()]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("the U.S. army", "the us army"),
        ("the U.S.A. at 9 p.m.", "the usa at pm"),
        ("the shell of a turtle", "the shell of turtle"),
        ("a good cause", "good cause"),
        ("'cause it's sad", "because it is sad"),
        ("he's been there", "he has been there"),
        ("I didn’t know", "did not know"),
        ("I didnt know, were they well?", "did not know were they well"),
        ("she said 'don't'", "she said do not"),
        ("the nurse's bag", "the nurse bag"),
        ("sooooo sad", "soo sad"),
        ("sooo sad", "soo sad"),
        ("İ jan.", "jan"),
        ("idk, omg", "do not know oh my god"),
        ("The CAFÉ's 3 a b c cats\n\tleft!!!", "the cafe cats left"),
        ("", ""),
    ],
)
def test_cleaning(text, cleaned):
    assert clean(text) == [cleaned]


@given(st.lists(st.text(st.characters(exclude_categories=["Cs", "Cn"])), min_size=1, max_size=4))
def test_only_words_are_left_and_rows_do_not_mix(texts):
    cleaned = clean(*texts)
    assert cleaned == [clean(text)[0] for text in texts]
    for text in filter(None, cleaned):
        assert all(word.isalpha() and len(word) > 1 for word in text.split(" "))
        assert not re.search("[A-Z]", text)
