"""Ops made of Python functions."""

import functools
import inspect
import sys
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._core import Error
from ._op import Op
from ._signature import Signature
from ._value import Value, as_value

Function = Callable[..., Any]
_NUMBERS = frozenset([bool, int, float])


class _Place(NamedTuple):
    """Where an op sits in the registry."""

    name: str
    category: str = "custom"
    number: int = 0
    overrides: bool = False

    @property
    def key(self) -> str:
        return f"{self.category}/{self.name}"


def _definition(get_function: Callable[[], Any], signature: Signature, place: _Place,
                numbers: tuple[int, ...] = ()) -> _core.Definition:
    """The inputs at the positions `numbers` reach the function as Python's numbers."""
    def factory(trace: _core.Trace) -> list[int] | None:
        inputs: list[Any] = [each and Value(trace, each) for each in trace.inputs()]
        for position in numbers:
            inputs[position] = inputs[position].read().item()
        bound = signature.bind(trace, inputs)
        results = get_function()(*bound.args, **bound.kwargs)
        if results is NotImplemented:
            return None
        if results is None:
            raise Error("its function returned None")
        several = isinstance(results, (tuple, list))
        return [as_value(trace, each)._index for each in (results if several else [results])]

    doc = " ".join((inspect.getdoc(get_function()) or "").partition("\n\n")[0].split())
    plugin = getattr(get_function(), "__module__", None) or "python"
    return _core.Definition(plugin, doc, *place, list(signature.attributes.values()), factory)


class _FunctionOp(Op):
    """It also has the name, the docstring and the signature of its function."""

    __wrapped__: Function

    def __init__(self, function: Function, place: _Place, is_registered: bool) -> None:
        functools.update_wrapper(self, function, updated=())
        self.__doc__ = (f"{place.name}{inspect.signature(function)}\n\n"
                        f"{inspect.getdoc(function) or ''}")
        self._place, self._is_registered = place, is_registered
        self._signature = Signature(function, is_numbered=place.category != "custom")
        self._for_numbers: dict[tuple[int, ...], _core.Op] = {}
        if is_registered:
            _replace(place, _definition(lambda: function, self._signature, place))
            super().__init__(place.key)
        else:
            super().__init__(self._unlisted())

    def _unlisted(self, numbers: tuple[int, ...] = ()) -> _core.Definition:
        # The garbage collector cannot see references that the core holds, so a strong one to the
        # function could form a cycle that is never freed.
        owner: Callable[[], Any] = weakref.ref(self)
        return _definition(lambda: owner().__wrapped__, self._signature, self._place, numbers)

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        # An override always goes through the core, which alone can find the op that it overrides.
        is_plain = not self._place.overrides
        if is_plain and (trace := _core.open_trace()):
            given = [as_value(trace, each) if isinstance(each, np.ndarray) else each
                     for each in inputs]
            return self.__wrapped__(*given, **arguments)
        inputs, arguments = self._signature.split(inputs, arguments)
        if not is_plain or _NUMBERS.isdisjoint(map(type, inputs)):
            return _core.Op.__call__(self, *inputs, **arguments)
        numbers = tuple(at for at, each in enumerate(inputs) if type(each) in _NUMBERS)
        if numbers not in self._for_numbers:
            self._for_numbers[numbers] = _core.Op(self._unlisted(numbers))
        exact = [np.asarray(each) if type(each) in _NUMBERS else each for each in inputs]
        return self._for_numbers[numbers](*exact, **arguments)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Stored pickles call this class and _Place, so their names and arguments must stay."""
        function, name = self.__wrapped__, vars(self).get("__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            if self.__module__ != "__main__":
                return str(name)
            # The op has taken the function's name. pickle finds the function under this one, and
            # cloudpickle sends its code.
            function.__qualname__ = f"{name}.__wrapped__"
        return _FunctionOp, (function, self._place, self._is_registered)


def compose(function: Function) -> Op:
    """Makes a native op of a function, as `register` does, with no name in the registry."""
    return _FunctionOp(function, _Place(getattr(function, "__name__", "composed")), False)


def register(name: str, *, category: str = "custom", number: int | None = None,
             overrides: bool = False) -> Callable[[Function], Op]:
    """Makes a native op of a function, which graphs loaded afterwards can use too.

    The function runs on traced Values, once for each set of types, layouts and attributes, and
    returns one or a tuple of them. Fused native kernels then run each time. Its parameters are the
    inputs, but for those that are keyword-only or have a default other than None: these are the
    attributes, whose types come from their hints or defaults.

    An ONNX node of the domain "acme" and the type "lora" is the op "acme.lora", and the default
    domain is "onnx". With a `category` and a `number` it is one of ND4J's numbered ops, whose
    function may take the keywords `axes`, `keep_dims` and `scalar`.

    Registering a name again replaces the earlier function. To replace a plugin's op takes
    `overrides`. Its own name then means the op beneath it, which also gets the calls for which the
    function returns NotImplemented.
    """
    if not isinstance(name, str):
        raise Error("register needs a name, as in @opdock.register(\"acme.lora\")")
    if (category == "custom") != (number is None):
        raise Error("a custom op has no number, and an op of any other category needs one")
    place = _Place(name, category, number or 0, overrides)
    return lambda function: _FunctionOp(function, place, True)


class _Listing(NamedTuple):
    plugin: _core.Plugin
    definition: _core.Definition
    overrides: bool


_listings: dict[str, _Listing] = {}


def _replace(place: _Place, definition: _core.Definition) -> None:
    """If the registry refuses the new op, the earlier one stays."""
    earlier = _listings.get(place.key)
    if earlier and earlier.plugin not in _core.plugins():
        earlier = None
    try:
        plugin = _core.add(definition, earlier.plugin if earlier else None)
    except Error:
        if earlier:
            _listings[place.key] = earlier._replace(plugin=_core.add(earlier.definition, None))
        raise
    _listings[place.key] = _Listing(plugin, definition, place.overrides)


def overrides_among(plugins: list[_core.Plugin]) -> list[str]:
    """The ops of these plugins that are Python's, and override others."""
    return [key for key, each in _listings.items() if each.overrides and each.plugin in plugins]
