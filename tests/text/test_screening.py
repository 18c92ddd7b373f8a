import html
from pathlib import Path

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tests.text.corpora import read_texts, wassa_essays
from tests.toy import CASES, EXAMPLES
from wassa_tf.schema import MAX_ESSAY_CHARACTERS
from wassa_tf.text.screening import NO_WORDS, NON_ANSWER, NOT_ENGLISH, SCORED, TOO_LONG, Screen

screen = Screen()


def lines(name):
    return (Path(__file__).parent / "screen" / f"{name}.txt").read_text("utf-8").splitlines()


def statuses(texts, screen=screen):
    return screen(tf.constant(texts))[1].numpy().tolist()


def without(status, texts, screen=screen):
    found = statuses(texts, screen)
    return [text[:60] for text, it in zip(texts, found, strict=True) if it != status]


def screened(*texts):
    return [text.decode() for text in screen(tf.constant(texts))[0].numpy()]


EXPECTED = {
    SCORED: [
        *lines("english"),
        b"broken \xff\xfe bytes in a sad story",
        "é" * 2 + " sad" * (MAX_ESSAY_CHARACTERS // 4 - 1),
    ],
    NO_WORDS: [
        "",
        "  \n",
        "...",
        "123",
        "😢😢",
        "\xa0\x00",
        b"\xff",
        "&nbsp;",
        "https://example.org",
    ],
    NOT_ENGLISH: lines("other-languages"),
    TOO_LONG: ["a" * (MAX_ESSAY_CHARACTERS + 1), "😢" * (3 * MAX_ESSAY_CHARACTERS)],
    NON_ANSWER: lines("non-answers") + lines("placeholders"),
}


@pytest.mark.parametrize("status", EXPECTED)
def test_status(status):
    assert without(status, EXPECTED[status]) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("non-answers", [SCORED, *[NON_ANSWER] * 8, SCORED, SCORED]),
        ("odd-english", [SCORED] * 6),
        ("other-languages", [NOT_ENGLISH] * 5),
        ("not-english", [NOT_ENGLISH, SCORED, NOT_ENGLISH]),
    ],
)
def test_the_tricky_files(name, expected):
    assert statuses(read_texts(CASES / f"tricky/{name}.csv", "essay")) == expected


def test_a_screen_for_every_language_still_knows_non_answers():
    any_language = Screen(english_only=False)
    answers = [
        *lines("english"),
        *lines("other-languages"),
        "痛",
        "不知道他们怎么活下去",
        "No sé cómo ayudar",
    ]
    assert without(SCORED, answers, any_language) == []
    assert without(NON_ANSWER, EXPECTED[NON_ANSWER], any_language) == []


def test_a_screen_for_conversations_turns_away_only_what_a_program_wrote():
    for_turns = Screen(non_answers=False)
    assert (
        without(SCORED, ["idk", "No.", "None", "I don't know", "no comment", "k"], for_turns) == []
    )
    assert without(NON_ANSWER, lines("placeholders"), for_turns) == []


def test_entities_give_the_clean_text():
    typed = read_texts(CASES / "exports/entities.csv", "text")
    assert screened(*typed) == read_texts(CASES / "same/clean.csv", "essay")[:3]
    assert screened("it&amp;amp;#39;s &#x1F622;&#146;&#00233;&#xD800;&#9999999;") == ["it's 😢’é��"]


def test_escapes_of_excel_and_r_and_html_tags_are_not_words():
    typed = {
        "So sad._x000D_\nTruly_x000B_so._x000D_": "So sad.\nTruly\nso.",
        "I can<U+2019>t <U+0001F622>": "I can’t 😢",
        '<p class="a">So <b>sad</b>.<BR />Truly.&lt;br&gt;</p>': "So sad.\nTruly.",
    }
    assert screened(*typed) == list(typed.values())
    assert without(NO_WORDS, ["<br>", "<p><br/></p>", "_x000D_", "<p>&nbsp;</p>"]) == []
    assert without(NO_WORDS, ['<img src="a.png">', "<table><tr><td></td></tr></table>"]) == []


def test_a_chatbots_reasoning_is_not_read():
    replies = ["<think>\nPoor soul.\n</think>\n\nOh no.", "Poor soul.</think>\nOh no."]
    assert screened(*replies, "Why <think>?") == ["Oh no.", "Oh no.", "Why <think>?"]


VISIBLE = st.characters(categories=["L", "M", "N", "P", "S"], exclude_characters="&")


@given(st.text(VISIBLE, max_size=12))
def test_any_escaping_of_a_text_is_undone(text):
    decimal = "".join(f"&#{ord(it)};" for it in text)
    hexadecimal = "".join(f"&#x{ord(it):X};" for it in text)
    forms = [text, html.escape(text), decimal, hexadecimal, html.escape(decimal)]
    assert screened(*forms) == [text] * len(forms)


def test_text_that_only_resembles_an_entity_is_untouched():
    texts = ["R&D; Q&A; AT&T", "cut&copy &c. &amp &#; &#x; &nosuch; a & b;", "?a=1&lt=2"]
    texts += ["a <b and c> d <3 <sigh> </s>", "box_x1024_ <U+20>"]
    assert screened(*texts) == texts


@given(st.lists(st.sampled_from([b"a", b"\xc3", b"\xa9", b"\xed", b"\xa0", b"\xf0", b"\xff"])))
def test_bad_bytes_are_marked_and_good_ones_kept(pieces):
    raw = b"".join(pieces)
    assert screened(raw)[0].replace("\ufffd", "") == raw.decode(errors="ignore")


def test_how_a_program_saved_the_blanks_does_not_matter():
    texts, _ = screen(
        tf.constant(["So sad.\n\nVery sad.", "\ufeff So\xa0sad.\r\n\r\nVery sad. \r\n"])
    )
    assert texts.numpy().tolist() == [b"So sad.\n\nVery sad."] * 2


def test_english_of_other_kinds_passes():
    assert NOT_ENGLISH not in statuses(read_texts(EXAMPLES / "unrelated.csv", "text"))


def test_every_corpus_essay_passes(corpora):
    assert without(SCORED, wassa_essays(corpora)) == []


@pytest.mark.parametrize("name", ["goemotions/dev.csv", "situations/situations.csv"])
def test_short_english_is_seldom_turned_away(corpora, name):
    texts = read_texts(corpora / name, "text")[:6000]
    assert len(without(SCORED, texts)) < 0.002 * len(texts)
