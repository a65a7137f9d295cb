"""Writing an ONNX graph one operator at a time."""

import itertools
import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from .._native import VERSION

_OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8
# Before this, `Equal` takes only integers.
OLDEST_OPSET = 11
# From this opset on, axes are an operand and not an attribute.
_AXES_AS_OPERAND = 13
# Protocol buffers end at 2 GiB. This leaves room for what is not numbers.
_MOST_BYTES = 2000 << 20


def check_size(numbers: int) -> None:
    if 8 * numbers > _MOST_BYTES:
        raise ValueError(
            f"cannot export the model: as dense arrays it takes {numbers / 2**27:.1f} GiB or more, "
            "and an ONNX file holds under 2 GiB; use fewer features, landmarks or classes"
        )


class Graph:
    """An operand is a tensor's name, or a constant: a float, a list of integers or an array.

    A subclass says where the rows come from.
    """

    def __init__(self, element: int, opset: int, prefix: str = "t") -> None:
        # Of the numbers that go in.
        self.element = element
        self.opset = opset
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []
        self._names = (f"{prefix}{number}" for number in itertools.count())
        self._numbers = 0

    def numbers(self, names: list[str], width: int) -> str:
        """The raw numbers, as float64: the columns with these names, or else all `width`."""
        raise NotImplementedError

    def categories(self, names: list[str]) -> str:
        """The raw text of the columns with these names."""
        raise NotImplementedError

    def vectors(self, lengths: dict[str, int]) -> str:
        """The columns of lists with these names and lengths, side by side, as float64."""
        raise NotImplementedError

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        result = next(self._names)
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, value: Any) -> str:
        array = np.array(value, np.int64) if isinstance(value, list) else np.asarray(value)
        self._numbers += array.size
        check_size(self._numbers)
        self.constants.append(numpy_helper.from_array(array, next(self._names)))
        return self.constants[-1].name

    def dense(self, matrix: Any) -> str:
        """A sparse matrix as a constant."""
        check_size(self._numbers + matrix.shape[0] * matrix.shape[1])
        return self.constant(matrix.toarray())

    def double(self, tensor: str) -> str:
        return self("Cast", tensor, to=TensorProto.DOUBLE)

    def along(self, axis: int, operator: str, tensor: str) -> str:
        """For `ReduceSum`, `Squeeze` and `Unsqueeze`."""
        if self.opset < _AXES_AS_OPERAND:
            return self(operator, tensor, axes=[axis])
        return self(operator, tensor, [axis])

    def columns(self, matrix: str, places: Any) -> str:
        return self("Gather", matrix, places, axis=1)

    def side_by_side(self, *matrices: str) -> str:
        return self("Concat", *matrices, axis=1)

    def row_sums(self, matrix: str) -> str:
        return self.along(1, "ReduceSum", matrix)

    # Old opsets lack the operators for the next three, or old runtimes lack them for float64.
    def at_most(self, left: Any, right: Any) -> str:
        return self("Not", self("Greater", left, right))

    def is_nan(self, tensor: str) -> str:
        return self("Not", self("Equal", tensor, tensor))

    def floor(self, tensor: str) -> str:
        """NaN passes through."""
        truncated = self.double(self("Cast", tensor, to=TensorProto.INT64))
        floors = self("Sub", truncated, self.double(self("Greater", truncated, tensor)))
        return self("Where", self.is_nan(tensor), tensor, floors)

    def fold(self, start: str, sequences: Sequence[Any], step: Callable[..., str]) -> str:
        """Calls `step(state, *items)` down the first axis of the `sequences`, in one loop."""
        # The body keeps its own constants, since skl2onnx renames those outside it.
        outer, self.nodes, self.constants = (self.nodes, self.constants), [], []
        names = [next(self._names) for _ in range(1 + len(sequences))]
        result = step(*names)
        *given, returned = map(helper.make_empty_tensor_value_info, [*names, result])
        body = helper.make_graph(self.nodes, next(self._names), given, [returned], self.constants)
        self.nodes, self.constants = outer
        return self("Scan", start, *sequences, body=body, num_scan_inputs=len(sequences))


class WholeGraph(Graph):
    """A model of its own, with the inputs `X`, `categories` and `vectors`."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(helper.np_dtype_to_tensor_dtype(dtype), _OPSETS[""])
        self._metadata: dict[str, str] = {}
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def numbers(self, names: list[str], width: int) -> str:
        return self.double(self._input("X", self.element, names, width))

    def categories(self, names: list[str]) -> str:
        return self._input("categories", TensorProto.STRING, names, len(names))

    def vectors(self, lengths: dict[str, int]) -> str:
        return self.double(self._input("vectors", self.element, lengths, sum(lengths.values())))

    def _input(self, name: str, element: int, columns: Collection[str], width: int) -> str:
        if columns:
            self._metadata[name] = json.dumps(columns)
        self._inputs.append(helper.make_tensor_value_info(name, element, ["rows", width]))
        return name

    def output(self, name: str, tensor: str, element: int, *columns: int) -> None:
        self.nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element, ["rows", *columns]))

    def output_numbers(self, name: str, matrix: str, columns: int) -> None:
        """A single column becomes a vector."""
        matrix = self("Cast", matrix, to=self.element)
        if columns == 1:
            self.output(name, self.along(1, "Squeeze", matrix), self.element)
        else:
            self.output(name, matrix, self.element, columns)

    def model(self, name: str) -> ModelProto:
        domains = sorted({node.domain for node in self.nodes})
        model = helper.make_model(
            helper.make_graph(self.nodes, name, self._inputs, self._outputs, self.constants),
            opset_imports=[helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains],
            ir_version=_IR_VERSION,
            producer_name="mercer",
            producer_version=VERSION,
        )
        helper.set_model_props(model, self._metadata)
        return model
