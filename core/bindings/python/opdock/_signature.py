"""What a function's parameters mean to the op that is made of it."""

import inspect
import keyword
import types
import typing
from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any

import numpy as np

from . import _core
from ._core import Error
from ._op import Attribute

_TYPES: dict[object, str] = {float: "float", int: "int", str: "string", bool: "bool",
                             np.ndarray: "tensor"}
_LIST_TYPES: dict[object, str] = {float: "floats", int: "ints", str: "strings"}
_NUMBERED_ARGUMENTS = ("axes", "keep_dims", "scalar")


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _type_by_hint(hint: Any) -> str | None:
    origin = typing.get_origin(hint) or hint
    parts = [part for part in typing.get_args(hint) if part not in (None, types.NoneType)]
    if origin in (typing.Union, types.UnionType):
        return _type_by_hint(parts[0]) if len(parts) == 1 else None
    if origin in (list, tuple, Sequence):
        return _LIST_TYPES.get(parts[0]) if parts else None
    return _TYPES.get(origin)


def _type_by_default(default: Any) -> str | None:
    if isinstance(default, (list, tuple)):
        kinds = {type(_plain(each)) for each in default}
        return _LIST_TYPES.get(float if float in kinds else str if str in kinds else int)
    return _TYPES.get(type(default))


def _attribute(function: Callable[..., Any], parameter: Parameter) -> Attribute:
    hint, default = parameter.annotation, _plain(parameter.default)
    if isinstance(hint, str):
        # Only this hint is evaluated, since the others may name what is not imported at run time.
        holder = types.SimpleNamespace(__annotations__={"hint": hint})
        hint = typing.get_type_hints(holder, getattr(function, "__globals__", {}))["hint"]
    bare = parameter.name.removesuffix("_")
    name = bare if keyword.iskeyword(bare) else parameter.name
    kind = _type_by_hint(hint) or _type_by_default(default)
    if kind is None:
        raise Error(f"the type of the attribute '{name}' is unknown: give it a default or a hint "
                    "that is float, int, bool, str, a list of one, or numpy.ndarray")
    if default is Parameter.empty or default is None:
        return Attribute(name, kind, None, default is not None)
    if kind in ("float", "floats"):
        default = np.asarray(default, float).tolist()
    if kind == "tensor" or (_type_by_default(default) != kind and default not in ((), [])):
        raise Error(f"the attribute '{name}' cannot have the default {default!r}")
    return Attribute(name, kind, default, False)


def _is_named(parameter: Parameter) -> bool:
    has_default = parameter.default is not None and parameter.default is not Parameter.empty
    return has_default or parameter.kind is Parameter.KEYWORD_ONLY


class Signature:
    """A parameter is an attribute if it is keyword-only or has a default other than None. The rest
    are the inputs, in order."""

    def __init__(self, function: Callable[..., Any], is_numbered: bool) -> None:
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters.values()
        positional = [each for each in parameters
                      if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
        self._inputs = [each.name for each in positional if not _is_named(each)]
        self._rest = "".join(each.name for each in parameters if each.kind is each.VAR_POSITIONAL)
        self._has_positional_attribute = any(map(_is_named, positional))
        named = [each for each in parameters if _is_named(each)]
        self._arguments = [each.name for each in named
                           if is_numbered and each.name in _NUMBERED_ARGUMENTS]
        self.attributes = {each.name: _attribute(function, each) for each in named
                           if each.name not in self._arguments}

    def split(self, given: tuple[Any, ...],
              keywords: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The op's inputs and keywords, for a call that is written as one of the function."""
        if not self._has_positional_attribute and keywords.keys().isdisjoint(self._inputs):
            return given, keywords
        own = {name: keywords.pop(name) for name in self._signature.parameters if name in keywords}
        try:
            named = self._signature.bind_partial(*given, **own).arguments
        except TypeError as error:
            raise Error(f"the op takes {self._signature}: {error}") from None
        inputs = *(named.pop(name, None) for name in self._inputs), *named.pop(self._rest, ())
        return inputs, {**named, **keywords}

    def bind(self, trace: _core.Trace, inputs: list[Any]) -> inspect.BoundArguments:
        """The function's arguments for the call that is being traced."""
        if len(inputs) > len(self._inputs) and not self._rest:
            raise Error(f"it takes {self._signature}, but got {len(inputs)} inputs")
        bound = self._signature.bind_partial()
        bound.apply_defaults()
        named = bound.arguments
        named.update((name, each) for name, each in zip(self._inputs, inputs) if each is not None)
        if self._rest:
            named[self._rest] = tuple(inputs[len(self._inputs):])
        named.update(each for each in trace.arguments().items() if each[0] in self._arguments)
        for name, attribute in self.attributes.items():
            value = trace.attribute(attribute.name, attribute.type)
            named[name] = tuple(value) if isinstance(named.get(name), tuple) else value
        if missing := [name for name in self._signature.parameters if name not in named]:
            raise Error(f"it takes {self._signature}, but '{missing[0]}' is left out")
        return bound
