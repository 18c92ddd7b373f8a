import pandas as pd
import pytest
import tensorflow as tf

from tests.toy import EXAMPLES
from wassa_tf.schema import MAX_ESSAY_CHARACTERS
from wassa_tf.tables.corpus import read_corpus
from wassa_tf.text.screening import NO_WORDS, NOT_ENGLISH, SCORED, TOO_LONG, Screen

screen = Screen()

CASES = {
    SCORED: [
        "None",
        "Heartbreaking.",
        "so sad 😢",
        "Los Angeles",
        "El Paso, Las Vegas and La Paz were hit",
        "thsi stroy is realy teribble i fel vrey bda for teh familys",
        "Devastating earthquake, collapsed buildings, orphaned toddlers, corrupt officials, chaos",
        "She wrote 谢谢 on the note, and I cried.",
        "ＳＯ ＳＡＤ",
        b"broken \xff\xfe bytes in a sad story",
        "é" * 2 + " sad" * (MAX_ESSAY_CHARACTERS // 4 - 1),
    ],
    NO_WORDS: ["", "  \n", "...", "123", "😢😢", "\xa0\x00", b"\xff"],
    NOT_ENGLISH: [
        "这篇报道让我非常难过",
        "Мне очень жаль этих людей",
        "هذا محزن جدا",
        "Me dio mucha tristeza leer sobre las familias que perdieron sus casas.",
        "Muy triste",
        "Je suis très triste pour ces familles.",
        "Das macht mich sehr traurig, die Kinder tun mir so leid.",
        "Mi dispiace molto per le famiglie che hanno perso la casa.",
        "Fiquei muito triste com a história, e gostaria de ajudar as famílias.",
        "Ik vind het heel erg voor die mensen.",
        "Bardzo mi przykro z powodu tych rodzin.",
        "Mae'n ddrwg iawn gennyf glywed am y teuluoedd a gollodd eu cartrefi.",
    ],
    TOO_LONG: ["a" * (MAX_ESSAY_CHARACTERS + 1), "😢" * (3 * MAX_ESSAY_CHARACTERS)],
}


@pytest.mark.parametrize("status", CASES)
def test_status(status):
    found = screen(tf.constant(CASES[status]))[1].numpy()
    assert [text[:60] for text, it in zip(CASES[status], found, strict=True) if it != status] == []


def test_how_a_program_saved_the_blanks_does_not_matter():
    texts, _ = screen(
        tf.constant(["So sad.\n\nVery sad.", "\ufeff So\xa0sad.\r\n\r\nVery sad. \r\n"])
    )
    assert texts.numpy().tolist() == [b"So sad.\n\nVery sad."] * 2


def test_english_of_other_kinds_passes():
    texts = pd.read_csv(EXAMPLES / "unrelated.csv")["text"]
    assert texts[screen(tf.constant(texts.tolist()))[1].numpy() != SCORED].tolist() == []


def test_every_corpus_essay_passes(corpora):
    files = corpora.glob("wassa202[23]/*_*_*_*.tsv")
    essays = [essay for file in files for essay in read_corpus(file)["essay"]]
    assert len(essays) == 3447
    assert (screen(tf.constant(essays))[1].numpy() == SCORED).all()
