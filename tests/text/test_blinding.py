import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from wassa_tf.systems.preprocessor import shared_blinder


def blind(*texts, english_only=True):
    return [
        it.decode() for it in shared_blinder(english_only)(tf.constant(texts, tf.string)).numpy()
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("An African-American man lost HIS son.", "a person lost their child."),
        (
            "She is poor. I pity her, her mum and him.",
            "they are poor. I pity them, their parent and them.",
        ),
        ("She washed; he wasn't hasty", "they washed; they weren't hasty"),
        ("Poor Maria met Xqzv Zhou", "poor mary met mary"),
        ("So sad!\n\nSo sad! Really.", "so sad! really."),
        ("I'm Muslim, and i pity the Syrians.", "I'm local, and I pity the people."),
        ("Mrs. Xqzv met DeShawn Okonkwo-Lee's dog.", "ms. mary met mary's dog."),
        ("Hope they mark it. Don't. Will they?", "hope they mark it. don't. will they?"),
        ("The manager's humanity, so héartfelt", "the manager's humanity, so héartfelt"),
    ],
)
def test_what_is_hidden_and_what_is_kept(text, expected):
    assert blind(text) == [expected]


@settings(max_examples=30)
@given(st.lists(st.text('He said. Jamal!\n é心"', max_size=20), max_size=4))
def test_a_text_does_not_depend_on_its_neighbours(texts):
    assert blind(*texts) == [blind(text)[0] for text in texts]


def test_another_languages_words_are_not_taken_for_english_ones():
    found = blind("Man hilft Maria. Man hilft Maria.", "The man helps Maria.", english_only=False)
    assert found == ["Man hilft Maria.", "the person helps mary."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("My heart breaks for Muslim families.", "my heart breaks for families."),
        ("I am so sorry for Mohammed.", "I am so sorry for mary."),
        ("Man muss ihnen helfen, sagt die WHO.", "Man muss ihnen helfen, sagt die WHO."),
        ("ÜBERALL NUR LEID. МНЕ ОЧЕНЬ ЖАЛЬ.", "überall nur leid. мне очень жаль."),
        ("我很难过。他们真可怜！我很难过。", "我很难过。他们真可怜！"),
        ("मुझे बहुत दुख है। " * 3, "मुझे बहुत दुख है।"),
        ("ماذا سيحدث لهم؟ أنا حزين. ماذا سيحدث لهم؟", "ماذا سيحدث لهم؟ أنا حزين."),
    ],
)
def test_a_multilingual_model_is_as_blind_as_each_language_allows(text, expected):
    assert blind(text, english_only=False) == [expected]
