"""What programs can rely on: Python's public signatures, and the shell's commands and flags."""

import importlib
import inspect
import pkgutil
import re
import subprocess
import sys

import mercer

PROTOCOLS = ("__call__", "__getitem__", "__iter__", "__len__")


def parameters(function):
    """Each parameter, in order, as `name: kind = default`."""
    described = []
    for parameter in inspect.signature(function).parameters.values():
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        described.append(f"{parameter.name}: {parameter.kind.name.lower()}{default}")
    return described


def is_ours(value):
    return str(getattr(value, "__module__", "")).startswith("mercer")


def members(cls):
    """The public members that Mercer defines. Other libraries answer for those that it inherits."""
    names = {name for base in cls.__mro__ if is_ours(base) for name in vars(base)}
    for name in sorted(names):
        is_generated = name.startswith("set_") and name.endswith("_request")
        if (name[0] != "_" or name in PROTOCOLS) and not is_generated:
            member = getattr(cls, name)
            yield name, parameters(member) if inspect.isfunction(member) else None


def python():
    """The parameters of each public name, or `None` if it is not called."""
    names = [one.name for one in pkgutil.iter_modules(mercer.__path__) if one.name[0] != "_"]
    found = {}
    for module in [mercer, *(importlib.import_module(f"mercer.{name}") for name in names)]:
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            is_class = inspect.isclass(value)
            has_signature = callable(value) and not (is_class and issubclass(value, Warning))
            found[path] = parameters(value) if has_signature else None
            if is_class and (module is mercer or name not in mercer.__all__ or "dask" in path):
                found.update((f"{path}.{key}", member) for key, member in members(value))
    return found


def run(*words):
    return subprocess.run([sys.executable, "-m", "mercer", *words], capture_output=True, text=True)


def commands():
    listing = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [name for name in re.findall(r"^  (\S+)", listing, re.MULTILINE) if name != "help"]


def flags(command):
    """Each flag in a command's help: whether it takes a value, its choices and its default."""
    found = {}
    for entry in re.split(r"^ {2,6}(?=--?\w)", run(command, "--help").stdout, flags=re.M)[1:]:
        spelling = re.split(r"\n|  ", entry)[0]
        entry = re.split(r"\n\S", entry)[0]
        listed = re.search(r"\[possible values: ([^\]]*)\]", entry)
        choices = listed[1].split(", ") if listed else re.findall(r"^ +- ([\w-]+)", entry, re.M)
        default = re.search(r"\[default: ([^\]]*)\]", entry)
        for flag in re.findall(r"(?<!\S)--?[\w-]+", spelling):
            found[flag] = {
                "takes_value": "<" in spelling,
                "choices": choices,
                "default": default and default[1],
            }
    return found
