"""From a graph's inputs to the rows that the kernel sees."""

import itertools
import json
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto
from onnx.helper import tensor_dtype_to_np_dtype

from .._native import FeatureMap, Model
from . import pipelines, warps
from .graph import Graph, check_size


class Source:
    """A fitted estimator or transformer, what its native part holds, and the scalers before it."""

    def __init__(self, owner: Any, scalers: list[Any]) -> None:
        fit = owner._require_fit()
        is_map = isinstance(fit, FeatureMap)
        if (owner._comparison if is_map else fit.comparison) is not None:
            raise ValueError("cannot export a callable kernel: an ONNX graph holds no Python code")
        self.owner, self.scalers = owner, scalers
        self.fitted: Model | FeatureMap = fit if is_map else fit.model
        self.blueprint = json.loads(self.fitted.blueprint())


@dataclass
class Rows:
    tensor: str
    width: int
    # For a table, the places that each column's numbers have.
    places: dict[str, list[int]]


def prepared_rows(graph: Graph, source: Source) -> Rows:
    fitted, blueprint = source.fitted, source.blueprint
    plan = (blueprint["preparation"] or {"plan": {}})["plan"]
    lists = blueprint["lists"]
    numeric = [name for name, is_text in fitted.needs() if not is_text and name not in lists]
    if "learned" in plan:
        return _warped(graph, source, plan["learned"])
    if "table" in plan:
        numbers = _numbers(graph, source, numeric, len(numeric)) if numeric else None
        return _table(graph, numbers, plan["table"]["columns"], blueprint)
    if lists:
        stored = dict(zip(*fitted.table() or ([], []), strict=True))
        lengths = {name: stored[name].shape[1] for name in lists}
        return _with_lists(graph, source, dict.fromkeys(numeric, 0) | lengths)
    if source.owner._list_lengths_:
        return _with_lists(graph, source, source.owner._list_lengths_)
    width = plan["vectors"]["width"] if "vectors" in plan else fitted.width()
    check_size(width)
    tensor = _numbers(graph, source, numeric, width)
    if "vectors" in plan:
        offsets, spreads = np.zeros(width), np.ones(width)
        for column, offset, spread in blueprint["scaled_columns"]:
            offsets[column], spreads[column] = offset, spread
        tensor = graph("Div", graph("Sub", tensor, offsets), spreads)
    return Rows(tensor, width, {name: [place] for place, name in enumerate(numeric)})


def _with_lists(graph: Graph, source: Source, lengths: dict[str, int]) -> Rows:
    """Columns as they are, in this order. The length 0 is that of a single number."""
    numeric = [name for name, length in lengths.items() if not length]
    lists = {name: length for name, length in lengths.items() if length}
    blocks = [_numbers(graph, source, numeric, len(numeric))] if numeric else []
    blocks += _vectors(graph, lists).values()
    return _in_order(graph, blocks, dict.fromkeys(numeric, 1) | lists, list(lengths))


def _in_order(graph: Graph, blocks: list[str], counts: dict[str, int], names: list[str]) -> Rows:
    """The columns with these `names`, from `blocks` that have so many numbers for each column."""
    now = _places(list(counts), counts)
    order = [place for name in names for place in now[name]]
    tensor = graph.columns(graph.side_by_side(*blocks), order)
    return Rows(tensor, len(order), _places(names, counts))


def _numbers(graph: Graph, source: Source, needed: list[str], width: int) -> str:
    """The raw numbers, through the scalers: the `needed` columns, or else all `width` of them."""
    if source.scalers:
        return _scaled_numbers(graph, source, needed, width)
    if needed and (every := _matrix_columns(source)):
        places = {name: place for place, name in enumerate(every)}
        whole = graph.numbers([], len(every))
        return graph.columns(whole, [places[name] for name in needed])
    return graph.numbers(needed or feature_names(source.owner), width)


def _scaled_numbers(graph: Graph, source: Source, needed: list[str], width: int) -> str:
    first = source.scalers[0]
    names, given = feature_names(first), getattr(first, "n_features_in_", width)
    tensor = graph.numbers(names, given)
    for scaler in source.scalers:
        tensor = pipelines.scaled(graph, scaler, tensor)
    # A scaler passes on the columns that the kernel does not read, too, and may drop their names.
    passed_on = _matrix_columns(source) or names or feature_names(source.owner)
    if needed and len(passed_on) == given:
        return graph.columns(tensor, [passed_on.index(name) for name in needed])
    if given != width:
        raise ValueError(f"the scalers give {given} columns, but the estimator takes {width}")
    return tensor


def feature_names(step: Any) -> list[str]:
    return [str(name) for name in getattr(step, "feature_names_in_", [])]


def _matrix_columns(source: Source) -> list[str]:
    """The library's names for all the columns, if the owner knows them only as a matrix's."""
    has_text = any(is_text for _, is_text in source.fitted.needs())
    return [] if has_text or feature_names(source.owner) else source.fitted.layout().names()


def _table(
    graph: Graph, numbers: str | None, columns: list[tuple[str, Any]], blueprint: Any
) -> Rows:
    """Fills in, scales and encodes the columns, and puts them in the table's order."""
    numeric = _steps(columns, "numbers")
    texts = _steps(columns, "categories")
    blocks = []
    if numbers is not None:
        means = np.array([step["mean"] for step in numeric.values()], float)
        filled = graph("Where", _gaps(graph, numbers, list(numeric), blueprint), means, numbers)
        blocks.append(_scaled(graph, filled, [step["affine"] for step in numeric.values()]))
    blocks += _categories(graph, texts, blueprint).values()
    lists = _steps(columns, "vectors")
    lengths = {name: len(step["means"]) for name, step in lists.items()}
    blocks += [
        _prepared_vectors(graph, cells, lists[name])
        for name, cells in _vectors(graph, lengths).items()
    ]

    counts = {**dict.fromkeys(numeric, 1), **{name: len(names) for name, names in texts.items()}}
    counts |= lengths
    return _in_order(graph, blocks, counts, [name for name, _ in columns if name in counts])


def _warped(graph: Graph, source: Source, plan: Any) -> Rows:
    """The rows that learned warps make, and after them any mixed ones."""
    columns, blueprint = plan["table"]["columns"], source.blueprint
    numeric = list(_steps(columns, "numbers"))
    texts = _steps(columns, "categories")
    has_dates = warps.reads_dates(plan) or set(numeric) & set(blueprint["dates"])
    if has_dates and graph.element != TensorProto.DOUBLE:
        raise ValueError(
            "cannot export the model for float32, which rounds a date's seconds to minutes and so "
            "may change its hour or day; export it for float64"
        )
    cells = {}
    if numeric:
        # Rows with no names come whole, with the columns that are left out.
        given = [name for name, _ in columns] if plan["is_unnamed"] else numeric
        numbers = _numbers(graph, source, [] if plan["is_unnamed"] else given, len(given))
        numbers = graph("Where", _gaps(graph, numbers, given, blueprint), np.nan, numbers)
        places = {name: place for place, name in enumerate(given)}
        cells = {name: graph.columns(numbers, [places[name]]) for name in numeric}
    cells |= _categories(graph, texts, blueprint)
    blocks = warps.blocks(graph, plan, [cells[name] for name, _ in columns if name in cells])
    tensors, widths = zip(*blocks, strict=True)
    names = (source.fitted.table() or [[]])[0]
    counts = dict(zip(names, widths, strict=False))
    return Rows(graph.side_by_side(*tensors), sum(widths), _places(names, counts))


def _gaps(graph: Graph, numbers: str, names: list[str], blueprint: Any) -> str:
    """Where the columns with these names have NaN, or a code for a missing value."""
    is_missing = graph.is_nan(numbers)
    missing, dates = blueprint["missing"], set(blueprint["dates"])
    for code in dict.fromkeys(missing["dates"] if dates else missing["codes"]):
        marks = [code if name in dates or code in missing["codes"] else np.nan for name in names]
        # A code is rounded as the input is.
        rounded = np.array(marks, tensor_dtype_to_np_dtype(graph.element)).astype(np.float64)
        is_missing = graph("Or", is_missing, graph("Equal", numbers, rounded))
    return is_missing


def _categories(graph: Graph, columns: dict[str, list[str]], blueprint: Any) -> dict[str, str]:
    """The flags of each of these columns."""
    if not columns:
        return {}
    cells = graph.categories(list(columns))
    return {
        column: _flags(graph, graph.columns(cells, [place]), names, blueprint["missing"])
        for place, (column, names) in enumerate(columns.items())
    }


def _vectors(graph: Graph, lengths: dict[str, int]) -> dict[str, str]:
    """The numbers of each of these columns of lists."""
    if not lengths:
        return {}
    whole = graph.vectors(lengths)
    places = _places(list(lengths), lengths)
    return {name: graph.columns(whole, places[name]) for name in lengths}


def _prepared_vectors(graph: Graph, vectors: str, step: Any) -> str:
    """A missing vector comes as NaN."""
    filled = graph("Where", graph.is_nan(vectors), np.array(step["means"], float), vectors)
    return _scaled(graph, filled, step["affines"]) if step["affines"] else filled


def _scaled(graph: Graph, matrix: str, affines: list[Any]) -> str:
    offsets, spreads = np.transpose([(each["offset"], each["spread"]) for each in affines])
    return graph("Div", graph("Sub", matrix, offsets), spreads)


def _steps(columns: list[tuple[str, Any]], kind: str) -> dict[str, Any]:
    """How each column of this kind is prepared."""
    return {name: step[kind] for name, step in columns if isinstance(step, dict) and kind in step}


def _places(names: list[str], counts: dict[str, int]) -> dict[str, list[int]]:
    places = itertools.count()
    return {name: list(itertools.islice(places, counts[name])) for name in names}


def _spellings(names: list[str], missing: Any) -> dict[str, int]:
    """Each category's number, by the ways of writing it that the library reads as one.

    A graph can only look text up, so they are listed: with its accents composed or not, a number
    with or without `.0`, the marks of a missing value, and any of those with a space on each side.
    """
    codes = {name: code for code, name in enumerate(names)}
    blanks = [*missing["words"], *(form for code in missing["codes"] for form in _numerals(code))]
    for word in missing["usual"]:
        cases = map("".join, itertools.product(*zip(word, word.upper(), strict=True)))
        blanks += [case for case in cases if case not in missing["exceptions"]]
    for word in blanks if "" in codes else ():
        codes.setdefault(word, codes[""])
    for name, code in list(codes.items()):
        codes.setdefault(unicodedata.normalize("NFD", name), code)
    for form, code in _other_numerals(names).items():
        codes.setdefault(form, code)
    for name, code in list(codes.items()):
        for padded in (f" {name}", f"{name} ", f" {name} "):
            codes.setdefault(padded, code)
    return codes


def _numerals(value: float) -> list[str]:
    return [repr(value), repr(value).removesuffix(".0")]


def _other_numerals(names: list[str]) -> dict[str, int]:
    """A value that two names spell is neither's, and a long code has lost digits as a number."""
    by_value = defaultdict(list)
    for code, name in enumerate(names):
        with suppress(ValueError):
            if name.isascii() and "_" not in name and abs(value := float(name)) < 1e15:
                by_value[value].append(code)
    sole = {value: codes[0] for value, codes in by_value.items() if len(codes) == 1}
    return {form: code for value, code in sole.items() for form in _numerals(value)}


def _flags(graph: Graph, cells: str, names: list[str], missing: Any) -> str:
    """A category that training did not have sets no flag."""
    codes = _spellings(names, missing)
    found = graph(
        "LabelEncoder",
        cells,
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=-1,
    )
    return graph.double(graph("Equal", found, list(range(len(names)))))
