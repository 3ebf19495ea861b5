"""What a Python program relies on: names, parameters, defaults, fields and base classes."""

import dataclasses
import inspect
from types import FunctionType

import pentad

OPERATORS = {"and", "bool", "contains", "enter", "eq", "exit", "iter", "le", "len", "or", "sub"}


def parameter_facts(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    yield f"{name} needs ({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for position, p in enumerate(parameters):
        if p.kind is not p.POSITIONAL_ONLY:
            yield f"{name} takes {p.name}=" + ("" if p.default is p.empty else repr(p.default))
        if p.kind is not p.KEYWORD_ONLY:
            yield f"{name} takes {p.name} at {position}"


def is_result(cls):
    """Users read its fields, and never make one, so it may gain more."""
    return dataclasses.is_dataclass(cls) and cls.__dataclass_params__.init


def class_facts(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("pentad")]
    for base in cls.__mro__[1:-1]:
        if base not in ours or base.__name__ in pentad.__all__:
            yield f"{name} is a {base.__name__}"
    if issubclass(cls, tuple):
        yield f"{name} unpacks as {', '.join(cls._fields)}"
    if not issubclass(cls, tuple | Exception) and not is_result(cls):
        yield from parameter_facts(name, cls)

    members = {key for base in ours for key in (*vars(base), *inspect.get_annotations(base))}
    for key in sorted(members):
        if key.strip("_") in OPERATORS:
            yield f"{name} has {key}"
        elif key.startswith("_"):
            continue
        elif isinstance(getattr(cls, key, None), FunctionType):
            yield from parameter_facts(f"{name}.{key}", getattr(cls, key))
        else:
            yield f"{name} has {key}"


def module_facts(module):
    for key in module.__all__:
        name, value = f"{module.__name__}.{key}", getattr(module, key)
        if inspect.ismodule(value):
            yield from module_facts(value)
        elif inspect.isclass(value):
            yield from class_facts(name, value)
        elif inspect.isfunction(value):
            yield from parameter_facts(name, value)
        else:
            yield f"{name} is {value}" if isinstance(value, int | float) else f"{name} exists"


def facts(folder):
    return list(module_facts(pentad))
