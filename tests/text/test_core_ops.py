import re
import unicodedata

import pytest
import tensorflow as tf

from tests.toy import write_toy_encoder
from wassa_tf.encoder.tokenizers.loading import load_tokenizer
from wassa_tf.text.cleaning import Cleaner
from wassa_tf.text.screening import Screen
from wassa_tf.text.unicode import Fold


@pytest.mark.parametrize("family", ["roberta", "bert"])
def test_the_english_text_graph_needs_neither_text_ops_nor_icu(tmp_path, family):
    tokenizer = load_tokenizer(write_toy_encoder(tmp_path, family=family))
    screen, cleaner = Screen(), Cleaner()
    whole = tf.function(lambda essays: tokenizer(cleaner(screen(essays)[0])), autograph=False)
    graph = whole.get_concrete_function(tf.TensorSpec([None], tf.string)).graph.as_graph_def()
    nodes = [*graph.node, *(node for it in graph.library.function for node in it.node_def)]
    ops = {node.op for node in nodes}
    assert {"StringToHashBucketFast", "RaggedRange"} <= ops  # the inner functions were reached
    assert [op for op in ops if not hasattr(tf.raw_ops, op) or re.match("Unicode", op)] == []
    assert {node.attr["encoding"].s for node in nodes if node.op == "StringLower"} == {b""}


def test_every_character_folds_as_icu_folds_it():
    tf_text = pytest.importorskip("tensorflow_text")
    characters = [chr(code) for code in (*range(0x20000), *range(0x2F800, 0x2FA1E), 0xE0041)]
    # Those that Unicode 3.2 had, and the emoji and styled letters, are known to every Python.
    texts = [
        it
        for it in characters
        if unicodedata.ucd_3_2_0.category(it) not in ("Cn", "Cs")
        or "\U0001f100" <= it <= "\U0001f64f"
    ]
    straight = tf.strings.regex_replace(texts, "[’‘ʼ´`]", "'")
    by_icu = tf_text.normalize_utf8(tf_text.case_fold_utf8(straight), "NFD")
    same = Fold()(tf.constant(texts)) == tf.strings.regex_replace(by_icu, r"\p{Mn}", "")
    assert [text for text, it in zip(texts, same.numpy(), strict=True) if not it] == []
