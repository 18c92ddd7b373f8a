"""Which of an export's ops a stock TF Serving binary lacks."""

import re

import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

# The server links these of tensorflow-text's.
TEXT_OPS = {"RegexSplitWithOffsets", "NormalizeUTF8", "CaseFoldUTF8"}
_NOT_ON_A_SERVER = re.compile("PyFunc|^_?Xla|^_")


def ops_and_attributes(export):
    saved = saved_model_pb2.SavedModel.FromString((export / "saved_model.pb").read_bytes())
    graph = saved.meta_graphs[0].graph_def
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    ops = {node.op for node in nodes} - {function.signature.name for function in functions}
    flags = {name for it in (*nodes, *functions) for name, value in it.attr.items() if value.b}
    return ops, flags


def lacking(export):
    ops, flags = ops_and_attributes(export)
    # tf.raw_ops has TensorFlow's own ops, and none from a library that was loaded later.
    foreign = {op for op in ops - TEXT_OPS if not hasattr(tf.raw_ops, op)}
    return foreign | set(filter(_NOT_ON_A_SERVER.search, ops)) | (flags & {"_XlaMustCompile"})
