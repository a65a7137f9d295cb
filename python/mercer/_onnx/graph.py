"""Writing an ONNX graph one operator at a time."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from .._native import VERSION

_OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8
# Protocol buffers end at 2 GiB. This leaves room for what is not numbers.
_MOST_BYTES = 2000 << 20


def check_size(numbers: int) -> None:
    if 8 * numbers > _MOST_BYTES:
        raise ValueError(
            f"cannot export the model: as dense arrays it takes {numbers / 2**27:.1f} GiB or more, "
            "and an ONNX file holds under 2 GiB; use fewer features, landmarks or classes"
        )


class Graph:
    """An operand is a tensor's name, or a constant: a float, a list of integers or an array."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        # Of the numbers that go in and come out.
        self.element = helper.np_dtype_to_tensor_dtype(dtype)
        self.metadata: dict[str, str] = {}
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._names = (f"t{number}" for number in itertools.count())
        self._numbers = 0

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        result = next(self._names)
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, value: Any) -> str:
        array = np.array(value, np.int64) if isinstance(value, list) else np.asarray(value)
        self._numbers += array.size
        check_size(self._numbers)
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name

    def dense(self, matrix: Any) -> str:
        """A sparse matrix as a constant."""
        check_size(self._numbers + matrix.shape[0] * matrix.shape[1])
        return self.constant(matrix.toarray())

    def double(self, tensor: str) -> str:
        return self("Cast", tensor, to=TensorProto.DOUBLE)

    def row_sums(self, matrix: str) -> str:
        return self("ReduceSum", matrix, [1])

    def fold(self, start: str, sequences: Sequence[Any], step: Callable[..., str]) -> str:
        """Calls `step(state, *items)` down the first axis of the `sequences`, in one loop."""
        outer, self._nodes = self._nodes, []
        names = [next(self._names) for _ in range(1 + len(sequences))]
        result = step(*names)
        *given, returned = map(helper.make_empty_tensor_value_info, [*names, result])
        body = helper.make_graph(self._nodes, next(self._names), given, [returned])
        self._nodes = outer
        return self("Scan", start, *sequences, body=body, num_scan_inputs=len(sequences))

    def input(self, name: str, element: int, columns: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element, ["rows", columns]))
        return name

    def output(self, name: str, tensor: str, element: int, *columns: int) -> None:
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element, ["rows", *columns]))

    def output_numbers(self, name: str, matrix: str, columns: int) -> None:
        """A single column becomes a vector."""
        matrix = self("Cast", matrix, to=self.element)
        if columns == 1:
            self.output(name, self("Squeeze", matrix, [1]), self.element)
        else:
            self.output(name, matrix, self.element, columns)

    def model(self, name: str) -> ModelProto:
        domains = sorted({node.domain for node in self._nodes})
        model = helper.make_model(
            helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains],
            ir_version=_IR_VERSION,
            producer_name="mercer",
            producer_version=VERSION,
        )
        helper.set_model_props(model, self.metadata)
        return model
