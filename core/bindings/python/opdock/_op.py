"""Ops: finding them, and what help() shows of them."""

import keyword
from typing import Any, NamedTuple, overload

from . import _core
from ._value import Value, invoke


class Attribute(NamedTuple):
    """An argument that an op takes by name."""

    name: str
    type: str
    """"float", "int", "bool", "string", "floats", "ints", "strings" or "tensor"."""
    default: Any
    required: bool

    def __str__(self) -> str:
        name = self.name + "_" * keyword.iskeyword(self.name)
        return f"{name}: {self.type}" + ("" if self.required else f" = {self.default!r}")


_KEYWORDS = {
    "reduce": "axes: ints = all, keep_dims: bool = False",
    "reduce3": "axes: ints = all, keep_dims: bool = False, all_distances: bool = False",
    "scalar": "scalar: float or int, unless a second input gives it",
    "broadcast": "axes: ints, along which the second input lies",
    "random": "shape: ints, dtype = float32, seed: int = None",
}
_KEYWORDS["index"] = _KEYWORDS["summary"] = _KEYWORDS["reduce"]


def _help(op: "Op") -> str:
    declared = "".join(f"{attribute}, " for attribute in op.attributes)
    lines = [f"{op.name}(*inputs, {declared}out=None)", "", op.doc, ""]
    if keywords := _KEYWORDS.get(op.category.partition("_")[0]):
        lines.append(f"Keywords: {keywords}")
    if op.params and not op.attributes:
        lines.append(f"Arguments by position, in params=, iargs= or bargs=: {op.params}")
    if op.aliases:
        lines.append(f"Other names: {', '.join(op.aliases)}")
    key = "A custom op" if op.category == "custom" else f"{op.category}/{op.number}"
    return "\n".join([*lines, f"{key}, of the plugin {op.plugin.name}. See help(opdock.Op)."])


class _Doc(str):
    """A class's docstring that gives each op one of its own, written only when it is asked for."""

    def __get__(self, op: "Op | None", owner: type) -> str:
        return self if op is None else _help(op)


class Op(_core.Op):
    """An op, as `opdock.op` finds it. Calling it gives a new array, or a tuple of several.

    An input is an array of any strides, an object with `__dlpack__`, whatever `numpy.asarray`
    takes, or None for one that is left out. The keywords are the op's attributes, and these:

        out              the array to write, or a tuple of them; it may overlap the inputs
        axes, keep_dims  what to reduce, and whether reduced axes stay with size 1
        scalar           the operand of a scalar op
        params, iargs, bargs, dargs    float, integer, bool and type arguments by position
        shape, dtype     the result's, for ops that let the caller choose
        all_distances    reduce3 compares every pair of sub-arrays
        seed             makes random draws repeatable
        threads          the most that this call uses
        outputs, opset   how many outputs are wanted; the version of the op's domain
    """

    __doc__ = _Doc(__doc__)

    @property
    def attributes(self) -> list[Attribute]:
        """The arguments that it takes by name."""
        return [Attribute(*each) for each in self._attributes()]

    def _trace(self, trace: _core.Trace, inputs: tuple[Any, ...],
               arguments: dict[str, Any]) -> Value | tuple[Value, ...]:
        """What a call does inside a traced function."""
        results = invoke(trace, self, inputs, arguments)
        return results[0] if len(results) == 1 else results

    def __repr__(self) -> str:
        return f"<opdock op {self.category}/{self.name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Op) and self._is(other)

    def __hash__(self) -> int:
        return hash((self.category, self.number))

    def __reduce__(self) -> str | tuple[Any, ...]:
        return op, (self.category, self.number)


@overload
def op(name: str, /) -> Op: ...
@overload
def op(category: str, number_or_name: int | str, /) -> Op: ...


def op(name: str, key: int | str | None = None, /) -> Op:
    """Finds an op, or raises OpNotFound.

    op("transform_strict", 29) looks a number up as ND4J's LegacyOpMapper does. A single argument is
    "category/number", "category/name", or a name that is a custom op's or unique.
    """
    return Op(name if key is None else f"{name}/{key}")


def ops() -> list[Op]:
    """Every op, by category and number."""
    return [Op(*key) for key in _core.op_keys()]
