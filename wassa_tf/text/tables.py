"""Lookup tables for the graph, and the package data that fills them."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf


def package_file(package: str, name: str) -> Path:
    """A data file of an installed package, found without the cost of importing it."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / "data" / name


def lookup_table(
    entries: Mapping[Any, Any],
    default: int | str,
    key_type: tf.DType = tf.string,
    value_type: tf.DType = tf.int32,
) -> tf.lookup.StaticHashTable:
    value_type = tf.string if isinstance(default, str) else value_type
    initializer = tf.lookup.KeyValueTensorInitializer(
        tf.constant(list(entries), key_type), tf.constant(list(entries.values()), value_type)
    )
    return tf.lookup.StaticHashTable(initializer, default)


def split_words(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Every space-separated word, and the index of the text that it came from."""
    split = tf.raw_ops.StringSplitV2(input=texts, sep="")
    return split.values, tf.cast(split.indices[:, 0], tf.int32)
