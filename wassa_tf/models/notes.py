"""`pred_note` and its codes, written in the graph so that a server says what `predict.py` says."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from wassa_tf.encoder.configs import PreprocessorConfig
from wassa_tf.schema import NOTES, STATUS_CODES, STATUS_NOTES, WRITER_COLUMNS

_KEPT = {"head": "first", "tail": "last", "middle": "middle"}


class Note(NamedTuple):
    code: str  # one of schema.NOTES
    applies: tf.Tensor  # [batch]
    words: tf.Tensor | str


def status_outputs(status: tf.Tensor) -> dict[str, tf.Tensor]:
    return {"note": tf.gather(STATUS_NOTES, status), "note_codes": tf.gather(STATUS_CODES, status)}


def cut_note(reading: PreprocessorConfig, was_cut: tf.Tensor) -> Note:
    kept = _KEPT.get(reading.long_text)
    return Note("cut", was_cut, f"cut: only the {kept} {reading.max_tokens} tokens were read")


def writer_notes(read: Sequence[str], missing: tf.Tensor, unknown: tf.Tensor) -> list[Note]:
    """`missing` and `unknown` are [batch, WRITER_COLUMNS]. Only the columns `read` count."""
    unread = tf.constant([name not in read for name in WRITER_COLUMNS])

    def any_of(flags: tf.Tensor) -> tf.Tensor:
        return tf.reduce_any(flags & ~unread, axis=1)

    def names(flags: tf.Tensor) -> tf.Tensor:
        return _join(tf.where(flags & ~unread, WRITER_COLUMNS, ""), ", ")

    absent = tf.where(any_of(~missing), "missing: " + names(missing), NOTES["details_missing"])
    return [
        Note("text_only", any_of(missing | unknown), NOTES["text_only"]),
        Note("details_missing", any_of(missing), absent),
        Note("value_unseen", any_of(unknown), NOTES["value_unseen"] + ": " + names(unknown)),
    ]


def as_outputs(notes: Sequence[Note]) -> dict[str, tf.Tensor]:
    words = [tf.where(note.applies, note.words, "") for note in notes]
    codes = [
        tf.where(tf.reduce_any(applies, axis=0), code, "")
        for code in NOTES
        if (applies := [note.applies for note in notes if note.code == code])
    ]
    return {
        "note": _join(tf.stack(words, axis=1), "; "),
        "note_codes": _join(tf.stack(codes, axis=1), ";"),
    }


def _join(parts: tf.Tensor, separator: str) -> tf.Tensor:
    joined = tf.strings.reduce_join(tf.where(parts == "", "", separator + parts), axis=1)
    return tf.strings.regex_replace(joined, f"^{separator}", "")
