"""Imports between top-level modules point one way, in every crate and in the Python package."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
COMMENT_OR_STRING = re.compile(r"""//[^\n]*|'\\?"'|"(?:\\.|[^"\\])*\"""", re.DOTALL)


def circle(imports):
    """Modules that import one another round in a circle, or None."""
    try:
        TopologicalSorter({name: used - {name} for name, used in imports.items()}).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return None


def rust_code(path):
    """Without its comments, strings and unit tests."""
    code = COMMENT_OR_STRING.sub("", path.read_text(encoding="utf-8"))
    return re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", code)[0]


def first_segments(path):
    """For text that starts `a::b` this is a, and for `{a::{b, c}, d}` it is a and d."""
    if not path.startswith("{"):
        return [re.match(r"\w*", path)[0]]
    depth, segments = 0, []
    for token in re.finditer(r"([{,])\s*(\w*)|}", path):
        depth += {"{": 1, ",": 0, None: -1}[token[1]]
        if depth == 0:
            break
        if depth == 1 and token[2]:
            segments.append(token[2])
    return segments


def rust_imports(source):
    """What each module uses, directly or by a name that the crate's root exports for another."""
    root = rust_code(source / "lib.rs")
    modules = set(re.findall(r"\bmod (\w+);", root))
    home = {module: module for module in modules}
    for module, names in re.findall(r"\buse (?:crate::)?(\w+)::([^;]*);", root):
        if module in modules:
            home = dict.fromkeys(re.findall(r"(\w+)\s*(?:[,}]|$)", names), module) | home
    imports = {module: set() for module in modules}
    for path in source.rglob("*.rs"):
        parts = [part for part in path.relative_to(source).with_suffix("").parts if part != "mod"]
        if parts[0] not in modules or parts[-1] == "tests":
            continue
        code = rust_code(path)
        for start in re.finditer(r"\bcrate::|\b" + "super::" * len(parts), code):
            used = first_segments(code[start.end() :])
            imports[parts[0]] |= {home[name] for name in used if name in home}
    return imports


def python_imports(package):
    """What each module uses, at its top or inside a function."""
    modules = {path.name.split(".")[0] for path in package.iterdir()}
    imports = {}
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        used = imports.setdefault(parts[0], set())
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                tops = [name.split(".")[0] for name in names]
                used |= {top if top in modules else "__init__" for top in tops}
    return imports


@pytest.mark.parametrize("crate", sorted(path.name for path in (ROOT / "crates").iterdir()))
def test_a_crate_has_no_circle(crate):
    assert circle(rust_imports(ROOT / "crates" / crate / "src")) is None


def test_the_package_has_no_circle():
    assert circle(python_imports(ROOT / "python" / "mercer")) is None


def test_a_circle_is_found(tmp_path):
    files = {
        "lib.rs": "mod a; mod b; mod c; mod d; pub use c::inner::{Thing, Other};",
        "a.rs": "use crate::{d::{x, y}, b::z};",
        "b.rs": "fn f() { super::Thing::new() }",
        "c/inner.rs": "use super::super::a; // crate::d",
        "one.py": "from . import two",
        "two.py": "def f():\n    from .one import g",
    }
    (tmp_path / "c").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert set(circle(rust_imports(tmp_path))) == {"a", "b", "c"}
    assert set(circle(python_imports(tmp_path))) == {"one", "two"}
