"""Telling skl2onnx of Mercer's classes, whichever of the two is imported first.

skl2onnx looks a class up in its own tables, and has no plug-ins. Importing it takes seconds, so a
class that comes first waits here until someone else does.
"""

import sys
import warnings
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar
from weakref import WeakSet

Class = TypeVar("Class", bound=type)

_PACKAGE = "skl2onnx"
_waiting: WeakSet[type] = WeakSet()


def known_to_skl2onnx(kind: Class) -> Class:
    _waiting.add(kind)
    if sys.modules.get(_PACKAGE) is not None:
        _register_waiting()
    elif _WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, _WATCHER)
    return kind


def _register_waiting() -> None:
    try:
        from .converters import register

        while _waiting:
            register(_waiting.pop())
    except Exception as error:
        # This runs inside an import, which a version of skl2onnx that we do not suit must not fail.
        warnings.warn(f"skl2onnx will not convert Mercer's models: {error!r}", stacklevel=1)


class _Watcher(MetaPathFinder):
    """Has the other finders find skl2onnx, and passes over every other import."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != _PACKAGE:
            return None
        # Only the later ones, since an earlier finder may be asking on behalf of its own hook.
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        for finder in later:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                spec.loader = spec.loader and _ThenRegister(spec.loader)
                return spec
        return None


class _ThenRegister(Loader):
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register_waiting()


_WATCHER = _Watcher()
