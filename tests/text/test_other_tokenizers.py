import functools
import json
import shutil
import unicodedata

import pytest
import tensorflow as tf
import tokenizers
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.text.corpora import read_texts, wassa_essays
from tests.toy import SMALL_BERT, write_toy_encoder
from wassa_tf.encoder.checkpoint import MULTILINGUAL, find_checkpoint
from wassa_tf.encoder.roberta import shared_tokenizer
from wassa_tf.encoder.tokenizers.loading import load_tokenizer
from wassa_tf.errors import InputError

pytest.importorskip("tensorflow_text", reason="tensorflow-text has no build for Windows")

# Latin, Vietnamese, Greek, Cyrillic, Hebrew, Arabic, Devanagari, Thai, kana, Han, Hangul and emoji.
SCRIPTS = ["!~", "Àſ", "Ạỹ", "Αώ", "Ёя", "את", "ءْ", "ँ्", "กฮ", "่๋", "ぁん", "一丿", "가걿", "😀🙏"]
LETTERS = [
    st.characters(min_codepoint=ord(a), max_codepoint=ord(z), exclude_categories=["Cn"])
    for a, z in SCRIPTS
]
AWKWARD = st.sampled_from([*" \n\t\x00\x85\xa0\u2003\u200b\xad'’。İΣßﬁ①", "[MASK]", "sad", "ing"])
# A word keeps to one script: the references have quirks of their own for marks on strange letters.
WORD = st.one_of(*(st.text(letters, min_size=1, max_size=8) for letters in LETTERS))
TEXTS = st.lists(st.lists(WORD.map(" {}".format) | AWKWARD, max_size=12).map("".join), max_size=4)
SAMPLE = ["So sad, isn't it?  CAFÉ 难过 [MASK]", "", "a" * 101 + " I wish"]


def ids(tokenizer, texts):
    return tokenizer(tf.constant(texts, tf.string)).to_list()


def reference_ids(reference, texts):
    reference.encode_special_tokens = True  # as ordinary text
    return [reference.encode(text, add_special_tokens=False).ids for text in texts]


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    root = tmp_path_factory.mktemp("families")
    folders = {it: write_toy_encoder(root / it, family=it) for it in ("bert", "xlm-roberta")}
    return {family: load_tokenizer(folder) for family, folder in folders.items()}


@functools.cache
def library_tokenizer(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


@functools.cache
def real(name):
    from transformers import AutoTokenizer

    checkpoint = find_checkpoint(name)
    theirs = AutoTokenizer.from_pretrained(name, revision=checkpoint.revision)
    return shared_tokenizer(checkpoint.folder, checkpoint.revision), theirs


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
@settings(max_examples=40)
@given(texts=TEXTS)
@example(texts=SAMPLE)
def test_toy_ids_equal_the_reference(toys, family, texts):
    if family == "xlm-roberta":  # the toy has no character map to turn these into spaces
        texts = [text.replace("\xa0", " ").replace("\u2003", " ") for text in texts]
    ours = toys[family]
    assert ids(ours, texts) == reference_ids(library_tokenizer(ours.folder), texts)


def test_a_word_is_unknown_if_it_is_too_long_or_any_part_of_it_is(toys):
    ours = toys["bert"]
    texts = ["ж" * 100, "ж" * 101, "sadщ sad щsad sadщing sading", "q" * 50_000 + " sad"]
    assert ids(ours, texts) == reference_ids(library_tokenizer(ours.folder), texts)


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
def test_a_typed_control_token_is_text(toys, family):
    ours = toys[family]
    (found,) = ids(ours, ["<s> <mask></s> <pad> [CLS] [MASK][SEP] [PAD]"])
    assert len(found) > 8
    assert not {ours.start_id, ours.end_id, ours.pad_id, ours.mask_id} & {*found}


@pytest.mark.parametrize("lowercase", [True, False])
def test_a_vocabulary_in_a_text_file_is_read(toys, tmp_path, lowercase):
    library_tokenizer(toys["bert"].folder).model.save(str(tmp_path))
    (tmp_path / "tokenizer_config.json").write_text(
        json.dumps({"do_lower_case": lowercase}), "utf-8"
    )
    theirs = tokenizers.BertWordPieceTokenizer(str(tmp_path / "vocab.txt"), lowercase=lowercase)
    expected = reference_ids(tokenizers.Tokenizer.from_str(theirs.to_str()), SAMPLE)
    assert ids(load_tokenizer(tmp_path), SAMPLE) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"normalizer": {"type": "NFKC"}}, "NFKC.*not supported"),
        ({"model": {"type": "WordLevel"}}, "WordLevel model.*not supported"),
        ({"added_tokens": [{"id": 9, "content": "covid", "special": False}]}, "'covid'"),
        ({"model": {"type": "WordPiece"}}, "is damaged"),
    ],
)
def test_a_tokenizer_that_we_would_get_wrong_is_refused(toys, tmp_path, change, message):
    path = shutil.copytree(toys["bert"].folder, tmp_path / "odd") / "tokenizer.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change), "utf-8")
    with pytest.raises(InputError, match=message):
        load_tokenizer(path.parent)


@pytest.mark.slow
@pytest.mark.parametrize("name", [SMALL_BERT, MULTILINGUAL])
@settings(max_examples=500)
@given(texts=TEXTS)
@example(texts=SAMPLE)
@example(texts=[" \u0928\u093c"])
def test_ids_equal_those_of_transformers(name, texts):
    if name == MULTILINGUAL:  # `transformers` may drop an accent that is typed separately
        texts = [unicodedata.normalize("NFC", text) for text in texts]
    ours, theirs = real(name)
    expected = [
        theirs.encode(it, add_special_tokens=False, split_special_tokens=True) for it in texts
    ]
    assert ids(ours, texts) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", [SMALL_BERT, MULTILINGUAL])
def test_ids_of_every_corpus_essay_equal_those_of_transformers(name, corpora):
    ours, theirs = real(name)
    texts = wassa_essays(corpora) + read_texts(corpora / "goemotions/dev.csv", "text")
    assert ids(ours, texts) == theirs(texts, add_special_tokens=False).input_ids
    control = theirs.cls_token_id, theirs.sep_token_id, theirs.pad_token_id, theirs.mask_token_id
    assert (ours.start_id, ours.end_id, ours.pad_id, ours.mask_id) == control


@pytest.mark.slow
def test_sentencepiece_reads_decomposed_letters_as_composed_ones():
    composed, decomposed = ids(
        real(MULTILINGUAL)[0], ["Việt 한", "Vie\u0323\u0302t \u1112\u1161\u11ab"]
    )
    assert composed == decomposed
