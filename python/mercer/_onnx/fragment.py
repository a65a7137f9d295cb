"""A step's operators inside a graph that skl2onnx is writing."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from onnx import TensorProto, helper

from .graph import OLDEST_OPSET, Graph
from .inputs import Source, feature_names

# The opset of `ai.onnx.ml` in which `LabelEncoder` took its present attributes.
_ML_OPSET = 2


class _Column(NamedTuple):
    """A `place` in one of skl2onnx's variables, which has `width` of them."""

    variable: Any
    place: int
    width: int


def element_of(variable: Any) -> int:
    return int(variable.type.to_onnx_type().tensor_type.elem_type)


class Fragment(Graph):
    """Its rows are the `operator`'s inputs: a matrix, or a frame's columns as one input each."""

    def __init__(self, scope: Any, operator: Any, container: Any, source: Source) -> None:
        self._step, self._container = type(source.owner).__name__, container
        if container.target_opset < OLDEST_OPSET:
            raise ValueError(
                f"Mercer's {self._step} needs target_opset={OLDEST_OPSET} or later, "
                f"not {container.target_opset}"
            )
        is_single = TensorProto.FLOAT in map(element_of, operator.inputs)
        element = TensorProto.FLOAT if is_single else TensorProto.DOUBLE
        prefix = scope.get_unique_variable_name("mercer") + "_"
        super().__init__(element, container.target_opset, prefix)
        self._inputs = list(operator.inputs)
        self._trained_on = feature_names(source.owner) or source.fitted.layout().names()

    def numbers(self, names: list[str], width: int) -> str:
        return self._as_numbers(self._named(names) if names else self._columns(width))

    def vectors(self, lengths: dict[str, int]) -> str:
        by_name = {variable.raw_name: variable for variable in self._inputs}
        columns = []
        for name, length in lengths.items():
            if name not in by_name or list(by_name[name].type.shape or [])[1:] != [length]:
                raise ValueError(
                    f"the {self._step} reads the column of lists {name!r}; declare an input of "
                    f"that name and the shape [None, {length}] in initial_types"
                )
            columns += [_Column(by_name[name], at, length) for at in range(length)]
        return self._as_numbers(columns)

    def _as_numbers(self, columns: list[_Column]) -> str:
        for column in columns:
            if element_of(column.variable) == TensorProto.STRING:
                raise ValueError(
                    f"the {self._step} reads numbers from the input {column.variable.raw_name!r}, "
                    "which is text; declare it as numbers, since a graph cannot parse them"
                )
        return self.side_by_side(*(self.double(block) for _, block in self._blocks(columns)))

    def categories(self, names: list[str]) -> str:
        blocks = self._blocks(self._named(names))
        return self.side_by_side(*(self._as_text(*block) for block in blocks))

    def output(self, variable: Any, tensor: str) -> None:
        """Numbers take the type that the `variable` was declared with."""
        element = element_of(variable)
        if element in (TensorProto.FLOAT, TensorProto.DOUBLE):
            tensor = self("Cast", tensor, to=element)
        self.nodes.append(helper.make_node("Identity", [tensor], [variable.full_name]))

    def hand_over(self) -> None:
        for tensor in self.constants:
            # skl2onnx copies only a tensor's raw bytes, and text has none.
            content = list(tensor.string_data) or tensor
            self._container.add_initializer(tensor.name, tensor.data_type, tensor.dims, content)
        for node in self.nodes:
            self._container.add_node(
                node.op_type,
                list(node.input),
                list(node.output),
                op_domain=node.domain,
                # Naming the graph's own opset covers the operators in a loop's body too.
                op_version=_ML_OPSET if node.domain else self.opset,
                **{each.name: helper.get_attribute_value(each) for each in node.attribute},
            )

    def _named(self, names: list[str]) -> list[_Column]:
        """Columns are found by the inputs' names, or else by their places in training."""
        by_name = {variable.raw_name: _Column(variable, 0, 1) for variable in self._inputs}
        if len(self._inputs) == 1 or not set(names) <= set(by_name):
            columns = self._columns(len(self._trained_on))
            by_name = dict(zip(self._trained_on, columns, strict=True))
        return [by_name[name] for name in names]

    def _columns(self, total: int) -> list[_Column]:
        """A single input need not state its width. Of several, one that does not is a column."""
        unstated = total if len(self._inputs) == 1 else 1
        shapes = [variable.type.shape or [] for variable in self._inputs]
        widths = [shape[1] if len(shape) == 2 and shape[1] else unstated for shape in shapes]
        if sum(widths) != total:
            raise ValueError(
                f"the {self._step} was fitted to {total} columns, but its inputs have {sum(widths)}"
            )
        inputs = zip(self._inputs, widths, strict=True)
        return [_Column(variable, at, width) for variable, width in inputs for at in range(width)]

    def _blocks(self, columns: list[_Column]) -> Iterator[tuple[int, str]]:
        """The type and the matrix of each run of columns that are of one input."""
        for _, run in itertools.groupby(columns, lambda column: id(column.variable)):
            first, *others = run
            # A loop needs to know shapes, which some of skl2onnx's steps leave open.
            matrix = self("Reshape", first.variable.full_name, [0, first.width])
            places = [column.place for column in (first, *others)]
            if places != list(range(first.width)):
                matrix = self.columns(matrix, places)
            yield element_of(first.variable), matrix

    def _as_text(self, element: int, matrix: str) -> str:
        """A category that is a number is looked up as it is written."""
        if element == TensorProto.STRING:
            return matrix
        whole = self("Cast", matrix, to=TensorProto.INT64)
        is_whole = self("Equal", self.double(whole), self.double(matrix))
        spellings = (self("Cast", each, to=TensorProto.STRING) for each in (whole, matrix))
        return self("Where", is_whole, *spellings)
