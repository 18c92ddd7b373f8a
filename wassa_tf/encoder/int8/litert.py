"""`layers.Block` for one window, written op by op as a LiteRT model, so it needs no converter."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.int8.rounding import DenseCalibration, group_size, rotated

DENSE_LAYERS = ("qkv", "attention_output", "intermediate", "output_dense")  # as `Block` names them
_NO_BIAS = -1


class _Graph:
    """A model under construction. A tensor is its index, and tensor 0 is the input.

    Shapes are those for one token. LiteRT works them out again for each window's length.
    """

    def __init__(self, width: int) -> None:
        self.tensors: list[Any] = [schema.TensorT(shape=[1, width], shapeSignature=[-1, width])]
        self.buffers: list[Any] = [schema.BufferT()]  # the first is empty, by the format's rule
        self.operators: list[schema.OperatorT] = []
        self.codes: list[schema.OperatorCodeT] = []

    def constant(self, array: np.ndarray, steps: np.ndarray | None = None) -> int:
        """`steps` gives each row of an int8 `array` its scale."""
        self.buffers.append(schema.BufferT(np.frombuffer(array.tobytes(), np.uint8)))
        kind = getattr(schema.TensorType, array.dtype.name.upper())
        self.tensors.append(tensor := schema.TensorT(array.shape, kind, len(self.buffers) - 1))
        if steps is not None:
            zeros = np.zeros(len(steps), np.int64)
            tensor.quantization = schema.QuantizationParametersT(scale=steps, zeroPoint=zeros)
        return len(self.tensors) - 1

    def op(self, name: str, *inputs: Any, options: Any = None, shape: Sequence[int] = ()) -> int:
        """Add an op on tensors or arrays. `shape` is its output's, if not its first input's."""
        code = getattr(schema.BuiltinOperator, name)
        indices = [x if isinstance(x, int) else self.constant(x) for x in inputs]
        operator = schema.OperatorT(len(self.codes), indices, [len(self.tensors)])
        if options is not None:
            operator.builtinOptionsType = getattr(
                schema.BuiltinOptions, type(options).__name__.removesuffix("T")
            )
            operator.builtinOptions = options
        self.codes.append(schema.OperatorCodeT(min(code, 127), builtinCode=code))
        self.operators.append(operator)
        self.tensors.append(schema.TensorT(shape or self.tensors[indices[0]].shape))
        return len(self.tensors) - 1

    def reshape(self, tensor: int, *shape: int) -> int:
        """To rows of `shape`."""
        rows = math.prod(self.tensors[tensor].shape) // math.prod(shape)
        return self.op("RESHAPE", tensor, _whole([-1, *shape]), shape=[rows, *shape])

    def swap_first_axes(self, tensor: int) -> int:
        first, second, third = self.tensors[tensor].shape
        return self.op("TRANSPOSE", tensor, _whole([1, 0, 2]), shape=[second, first, third])

    def serialised(self, output: int) -> bytes:
        graph = schema.SubGraphT(self.tensors, [0], [output], self.operators)
        model = schema.ModelT(3, self.codes, [graph], buffers=self.buffers)
        builder = flatbuffers.Builder(sum(len(b.data) for b in self.buffers[1:]) + 2**18)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def _whole(numbers: Sequence[int]) -> np.ndarray:
    return np.array(numbers, np.int32)


def block_model(
    checkpoint: Checkpoint,
    layers: Mapping[str, tuple[np.ndarray, DenseCalibration]],
    norms: Mapping[str, np.ndarray],
) -> bytes:
    """A model from one window's states, [tokens, width], to its states after the block.

    Args:
        checkpoint: The encoder, for its settings.
        layers: The int8 kernel and the calibration of each of `DENSE_LAYERS`.
        norms: The weights of the block's layer norms, by their names in `Block`.
    """
    width, heads = checkpoint.width, checkpoint.config["num_attention_heads"]
    graph = _Graph(width)
    op = graph.op

    def dense(name: str, states: int) -> int:
        kernel, calibration = layers[name]
        group = group_size(kernel.shape[1])
        states = op("MUL", op("SUB", states, calibration.mean), calibration.scale)
        rotation, plain = rotated(np.eye(group, dtype=np.float32)), schema.FullyConnectedOptionsT()
        states = graph.reshape(states, group)
        states = op("FULLY_CONNECTED", states, rotation, _NO_BIAS, options=plain)
        states = graph.reshape(states, kernel.shape[1])
        # With float inputs and an int8 kernel, LiteRT rounds each token's inputs as it runs.
        options = schema.FullyConnectedOptionsT(asymmetricQuantizeInputs=True)
        weights = graph.constant(kernel, calibration.steps)
        return op(
            "FULLY_CONNECTED",
            states,
            weights,
            calibration.bias,
            options=options,
            shape=[1, len(kernel)],
        )

    def mean(states: int) -> int:
        options = schema.ReducerOptionsT(keepDims=True)
        return op("MEAN", states, _whole([1]), options=options, shape=[1, 1])

    def add_and_norm(name: str, states: int, residual: int) -> int:
        states = op("ADD", states, residual)
        centred = op("SUB", states, mean(states))
        epsilon = np.array([checkpoint.config["layer_norm_eps"]], np.float32)
        factor = op("RSQRT", op("ADD", mean(op("SQUARE", centred)), epsilon))
        scaled = op("MUL", op("MUL", centred, factor), norms[f"{name}_LayerNorm_weight"])
        return op("ADD", scaled, norms[f"{name}_LayerNorm_bias"])

    def activate(values: int) -> int:
        if checkpoint.activation.startswith("gelu"):
            options = schema.GeluOptionsT(approximate=checkpoint.activation != "gelu")
            return op("GELU", values, options=options)
        if checkpoint.activation == "relu":
            return op("RELU", values)
        return op("MUL", values, op("LOGISTIC", values))  # SiLU, also called swish

    size = width // heads
    qkv = graph.swap_first_axes(graph.reshape(dense("qkv", 0), 3 * heads, size))
    query, key, value = (  # each [heads, tokens, size]
        op(
            "SLICE",
            qkv,
            _whole([part * heads, 0, 0]),
            _whole([heads, -1, -1]),
            shape=[heads, 1, size],
        )
        for part in range(3)
    )
    query = op("MUL", query, np.array([size**-0.5], np.float32))
    plain, transposed = schema.BatchMatMulOptionsT(), schema.BatchMatMulOptionsT(adjY=True)
    scores = op("BATCH_MATMUL", query, key, options=transposed, shape=[heads, 1, 1])
    weights = op("SOFTMAX", scores, options=schema.SoftmaxOptionsT(beta=1.0))
    context = op("BATCH_MATMUL", weights, value, options=plain, shape=[heads, 1, size])
    context = graph.reshape(graph.swap_first_axes(context), width)
    states = add_and_norm("attention_output", dense("attention_output", context), 0)
    hidden = activate(dense("intermediate", states))
    return graph.serialised(add_and_norm("output", dense("output_dense", hidden), states))
