"""Fitting token ids into the encoder's window: cut to it, or spread over several."""

from typing import NamedTuple

import tensorflow as tf

from wassa_tf.encoder.tokenizers.subwords import SubwordTokenizer


class Windows(NamedTuple):
    ids: tf.Tensor  # [windows, longest], padded on the right
    lengths: tf.Tensor  # [windows]
    segment_ids: tf.Tensor  # [windows], the text that each came from
    was_cut: tf.Tensor  # [texts], whether any of a text went unread
    text_lengths: tf.Tensor  # [texts], in tokens


def make_windows(
    tokenizer: SubwordTokenizer,
    tokens: tf.RaggedTensor,
    max_tokens: int,
    long_text: str,
    suffixes: tf.RaggedTensor | None = None,
) -> Windows:
    """Lay out `<s> text suffix </s>`. A suffix is never cut, and is in each window of its text."""
    if suffixes is None:
        suffixes = tokens[:, :0]
    lengths, suffix_lengths = tokens.row_lengths(), suffixes.row_lengths()
    room = max_tokens - 2 - suffix_lengths
    segment_ids, starts, sizes = _spans(lengths, room, long_text)

    source = tf.concat([tokens.values, suffixes.values, [tokenizer.end_id]], axis=0)
    text_start = (tf.gather(tokens.row_splits, segment_ids) + starts)[:, None]
    suffix_start = tf.size(tokens.values) + tf.gather(suffixes.row_splits, segment_ids)[:, None]
    text_end = sizes[:, None]
    suffix_end = text_end + tf.gather(suffix_lengths, segment_ids)[:, None]

    place = tf.range(tf.maximum(tf.reduce_max(suffix_end), 0) + 1)[None]
    index = tf.where(place < text_end, text_start + place, suffix_start + place - text_end)
    ids = tf.gather(source, tf.where(place < suffix_end, index, tf.size(source) - 1))
    ids = tf.where(place <= suffix_end, ids, tokenizer.pad_id)
    ids = tf.pad(ids, [[0, 0], [1, 0]], constant_values=tokenizer.start_id)
    was_cut = (lengths > room) & (long_text in ("head", "tail", "middle"))
    return Windows(ids, suffix_end[:, 0] + 2, segment_ids, was_cut, lengths)


def make_pair_windows(
    tokenizer: SubwordTokenizer,
    messages: tf.RaggedTensor,
    tokens: tf.RaggedTensor,
    max_tokens: int,
    long_text: str,
) -> Windows:
    """Lay out `<s> message </s> text </s>`. The message's end is in each window of its text."""
    most = max_tokens // 3
    windows = make_windows(tokenizer, tokens, max_tokens - most - 1, long_text)
    before = make_windows(tokenizer, messages, most + 2, "tail")
    first, lengths = (tf.gather(part, windows.segment_ids) for part in (before.ids, before.lengths))
    # Each place takes its id from the message's row, and after that from the text's, less its <s>.
    joined = tf.concat([first, windows.ids[:, 1:]], axis=1)
    total = lengths + windows.lengths - 1
    place = tf.range(tf.maximum(tf.reduce_max(total), 0))[None]
    index = tf.where(place < lengths[:, None], place, place - lengths[:, None] + tf.shape(first)[1])
    ids = tf.gather(joined, tf.minimum(index, tf.shape(joined)[1] - 1), batch_dims=1)
    ids = tf.where(place < total[:, None], ids, tokenizer.pad_id)
    return windows._replace(ids=ids, lengths=total)


def _spans(lengths: tf.Tensor, room: tf.Tensor, long_text: str) -> tuple[tf.Tensor, ...]:
    """For each window: its text, its first token there, and how many tokens it takes."""
    excess = tf.maximum(lengths - room, 0)
    if long_text in ("head", "tail", "middle"):
        start = {"head": 0 * excess, "tail": excess, "middle": excess // 2}[long_text]
        return tf.range(tf.size(lengths)), start, lengths - excess

    step = room // 2 if long_text == "sliding" else room
    counts = 1 + (excess + step - 1) // step
    numbers = tf.ragged.range(counts, row_splits_dtype=tf.int32)
    segment_ids, number = numbers.value_rowids(), numbers.values
    length, count = tf.gather(lengths, segment_ids), tf.gather(counts, segment_ids)
    if long_text == "sliding":
        start = tf.minimum(number * tf.gather(step, segment_ids), tf.gather(excess, segment_ids))
        return segment_ids, start, tf.gather(lengths - excess, segment_ids)
    # Equal parts, so that the last window is never a scrap of a sentence.
    start = number * length // count
    return segment_ids, start, (number + 1) * length // count - start
