"""Learned warps as operators. `prepare/learned/` has the library's own."""

from typing import Any

import numpy as np

from .graph import Graph

_DAY = 86400.0
# From 1 March of the year 0 to 1970, and in the calendar's cycle of 400 years.
_DAYS_TO_1970 = 719468.0
_DAYS_IN_CYCLE = 146097.0


def reads_dates(warps: Any) -> bool:
    parts = {field["form"].get("ramp", {}).get("part") for field in warps["fields"]}
    return bool(parts & {"weekday", "month", "hour"})


def blocks(graph: Graph, warps: Any, columns: list[str]) -> list[tuple[str, int]]:
    """The warped rows and any mixed ones, each with its width.

    Each of the `columns` that are used is a number, which is NaN if missing, or a category's flags.
    """
    forms = [field["form"] for field in warps["fields"]]
    pieces = [
        _stretches(graph, form["ramp"], columns[field["column"]])
        if "ramp" in form
        else _levels(graph, columns[field["column"]])
        for field, form in zip(warps["fields"], forms, strict=True)
    ]
    starts = np.cumsum([0] + [form.get("levels", 1) for form in forms]).tolist()
    found = [(_weighted(graph, forms, pieces, warps["weights"]), starts[-1])]
    if (mixture := warps["mixture"]) is not None:
        places = [starts[field] + place for field, place in mixture["dimensions"]]
        mixed = graph.columns(_weighted(graph, forms, pieces, mixture["weights"]), places)
        mixing = np.reshape(mixture["mixing"], (len(places), -1))
        found.append((graph("MatMul", mixed, mixing), len(places)))
    return found


def _levels(graph: Graph, flags: str) -> str:
    """A last flag stands for any level that training did not have."""
    return graph.side_by_side(flags, graph("Sub", 1.0, graph.row_sums(flags)))


def _weighted(graph: Graph, forms: list[Any], pieces: list[str], weights: list[float]) -> str:
    """A ramp adds up its stretches, and each level keeps a column of its own."""
    counts = [
        len(form["ramp"]["knots"]) - 1 if "ramp" in form else form["levels"] for form in forms
    ]
    fields = []
    for form, tensor, own in zip(
        forms, pieces, np.split(weights, np.cumsum(counts)[:-1]), strict=True
    ):
        weighted = graph("Mul", tensor, own)
        fields.append(graph.row_sums(weighted) if "ramp" in form else weighted)
    return graph.side_by_side(*fields)


def _stretches(graph: Graph, ramp: Any, raw: str) -> str:
    """How much of each stretch between two knots lies below the value, from 0 to 1."""
    value, knots = _part(graph, ramp["part"], raw), np.array(ramp["knots"])
    value = graph("Where", graph.is_nan(value), float(ramp["median"]), value)
    clamped = graph("Min", graph("Max", value, knots[:-1]), knots[1:])
    return graph("Div", graph("Sub", clamped, knots[:-1]), np.diff(knots))


def _part(graph: Graph, part: str, raw: str) -> str:
    """NaN passes through all of this but a gap's flag."""

    def quotient(whole: str, by: float) -> str:
        # The half keeps rounding away from a whole result.
        return graph.floor(graph("Div", graph("Add", whole, 0.5), by))

    def remainder(whole: str, by: float) -> str:
        return graph("Sub", whole, graph("Mul", quotient(whole, by), by))

    if part == "value":
        return raw
    if part == "gap":
        return graph.double(graph.is_nan(raw))
    seconds = graph.floor(raw)
    if part == "hour":
        return quotient(remainder(seconds, _DAY), 3600.0)
    days = quotient(seconds, _DAY)
    if part == "weekday":
        # 1970 began on a Thursday.
        return remainder(graph("Add", days, 3.0), 7.0)
    # In years that start in March, a leap day comes last, and every five months have 153 days.
    day = remainder(graph("Add", days, _DAYS_TO_1970), _DAYS_IN_CYCLE)
    quarters = graph("Add", graph("Mul", day, 4.0), 3.0)
    in_century = quotient(remainder(quarters, _DAYS_IN_CYCLE), 4.0)
    quarters = graph("Add", graph("Mul", in_century, 4.0), 3.0)
    in_year = quotient(remainder(quarters, 4 * 365.25), 4.0)
    since_march = quotient(graph("Add", graph("Mul", in_year, 5.0), 2.0), 153.0)
    return remainder(graph("Add", since_march, 2.0), 12.0)
