"""Which of an export's ops a stock TF Serving binary cannot be trusted to run."""

import re

import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

_NOT_ON_A_SERVER = re.compile("PyFunc|^_?Xla|^_")


def _graph_parts(export):
    saved = saved_model_pb2.SavedModel.FromString((export / "saved_model.pb").read_bytes())
    graph = saved.meta_graphs[0].graph_def
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    names = {function.signature.name for function in functions}
    return [node for node in nodes if node.op not in names], functions


def ops_of(export):
    return {node.op for node in _graph_parts(export)[0]}


def _needs_icu(node):
    """Whether it asks ICU for a converter or a character's properties: a server may lack them."""
    if node.op in ("StringLower", "StringUpper"):
        return node.attr["encoding"].s != b""  # without one, only ASCII letters change
    if node.op == "UnicodeEncode":
        return node.attr["output_encoding"].s != b"UTF-8"
    return node.op.startswith("Unicode")


def lacking(export):
    nodes, functions = _graph_parts(export)
    flags = {name for it in (*nodes, *functions) for name, value in it.attr.items() if value.b}
    return (flags & {"_XlaMustCompile"}) | {
        node.op
        for node in nodes
        # tf.raw_ops has TensorFlow's own ops, and none from a library that was loaded later.
        if not hasattr(tf.raw_ops, node.op) or _NOT_ON_A_SERVER.search(node.op) or _needs_icu(node)
    }
