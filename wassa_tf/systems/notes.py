"""`pred_note`, written in the graph so that a server says what `predict.py` says."""

from collections.abc import Iterable, Sequence

import tensorflow as tf

from wassa_tf.encoder.reading import Reading
from wassa_tf.schema import STATUS_NOTES, WRITER_COLUMNS

_KEPT = {"head": "first", "tail": "last", "middle": "middle"}


def status_note(status: tf.Tensor) -> tf.Tensor:
    return tf.gather(STATUS_NOTES, status)


def cut_note(reading: Reading, was_cut: tf.Tensor) -> tf.Tensor:
    kept = _KEPT.get(reading.long_text)
    return tf.where(was_cut, f"cut: only the {kept} {reading.max_tokens} tokens were read", "")


def unfamiliar_note(flags: Sequence[tf.Tensor]) -> tf.Tensor:
    return tf.where(tf.reduce_any(flags, axis=0), "unfamiliar: unlike the training essays", "")


def writer_notes(read: Sequence[str], missing: tf.Tensor, unknown: tf.Tensor) -> list[tf.Tensor]:
    """`missing` and `unknown` are [batch, WRITER_COLUMNS]. Only the columns `read` count."""
    unread = tf.constant([name not in read for name in WRITER_COLUMNS])

    def listed(title: str, flags: tf.Tensor) -> tf.Tensor:
        names = _join(tf.where(flags & ~unread, WRITER_COLUMNS, ""), ", ")
        return tf.where(names == "", "", title + names)

    all_missing = tf.reduce_all(missing | unread, axis=1)
    return [
        tf.where(
            tf.reduce_any((missing | unknown) & ~unread, axis=1), "scored from text alone", ""
        ),
        tf.where(all_missing, "writer's details missing", listed("missing: ", missing)),
        listed("value not seen in training: ", unknown),
    ]


def join_notes(notes: Iterable[tf.Tensor]) -> tf.Tensor:
    return _join(tf.stack(list(notes), axis=1), "; ")


def _join(parts: tf.Tensor, separator: str) -> tf.Tensor:
    joined = tf.strings.reduce_join(tf.where(parts == "", "", separator + parts), axis=1)
    return tf.strings.regex_replace(joined, f"^{separator}", "")
