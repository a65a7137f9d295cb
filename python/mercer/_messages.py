"""Errors and warnings as a Python program should get them: in its terms, and at its own line."""

import inspect
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# A flag in one of the library's messages, with the word that stands for its value.
_FLAG = re.compile(
    r"(?<=\s)--(ignore|categorical|missing|not-missing|decimal|date-format|scale)\b"
    r"(?: (COLUMN|WORD|PATTERN|comma|point|%d.%m.%Y|%m.%d.%Y)\b)?"
)


def _in_python_terms(message: str) -> str:
    """The library names its remedies by the shell's flags."""

    def argument(found: re.Match[str]) -> str:
        name, word = found[1].replace("-", "_"), found[2] or "..."
        is_literal = word.islower() or word.startswith("%")
        value = f'"{word}"' if is_literal else f"[{word}]" if word.isupper() else word
        return f"Preparation({name}={value})"

    message = _FLAG.sub(argument, message).replace("give --kernel ", "give kernel=")
    return message.replace("train with --auto", "use AutoClassifier or AutoRegressor")


@contextmanager
def remedies_for_python() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if type(error) is ValueError:
            error.args = (_in_python_terms(str(error)),)
        raise


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the first line outside this package and the libraries that call its methods."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and _is_library(frame.f_globals.get("__name__", "")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in (__package__, "sklearn", "joblib")


def warn_of_reading(messages: Iterable[str]) -> None:
    """Passes on what the library found doubtful in a table."""
    for message in messages:
        warn(_in_python_terms(message))
