"""Cases for the recurrent plugin: from PyTorch where it has the layer, else from plain NumPy."""

from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray
import torch
from scipy.special import expit

from cases import Cases

cases = Cases("recurrent")
rng = np.random.default_rng(4)
Activation = Callable[[NDArray[Any]], NDArray[Any]]


def random(*shape: int) -> NDArray[Any]:
    return rng.uniform(-0.7, 0.7, shape).round(1).astype(np.float32)


def near(op: str, inputs: list[Any], *want: Any, **fields: Any) -> None:
    cases.add(op, inputs, [np.asarray(w, np.float32) for w in want], rtol=1e-5, atol=3e-6, **fields)


def load(module: torch.nn.Module, *arrays: NDArray[Any]) -> Any:
    for parameter, array in zip(module.parameters(), arrays, strict=True):
        parameter.data = torch.from_numpy(array.T.copy())
    return module.requires_grad_(False)


def flags(given: str) -> list[bool]:
    return [name in given.split() for name in "b lengths h0 c0 peepholes all h c".split()]


def step(z: NDArray[Any], c: NDArray[Any], peepholes: NDArray[Any], clip: float,
         gate: Activation = expit, cell: Activation = np.tanh,
         out: Activation = np.tanh) -> list[NDArray[Any]]:
    """The outputs of lstmBlockCell, from z in the order i, f, g, o."""
    zi, zf, zg, zo = np.split(z, 4, -1)
    i, f, g = gate(zi + peepholes[0] * c), gate(zf + peepholes[1] * c), cell(zg)
    c = np.clip(f * c + i * g, -clip, clip)
    o = gate(zo + peepholes[2] * c)
    return [i, c, f, o, g, out(c), o * out(c)]


def layers() -> None:
    # The first has two groups of units, and the second two bands of examples.
    for steps, batch, units in ((2, 2, 17), (2, 25, 1)):
        x, wx, wr = random(steps, batch, 2), random(2, 4 * units), random(units, 4 * units)
        h, (_, c) = load(torch.nn.LSTM(2, units, bias=False), wx, wr)(torch.from_numpy(x))
        near("lstmLayer", [x, wx, wr], h, c[0], iargs=[0, 0, 2, 0, 0], bargs=flags("all c"))
    x, wx, wr, b = random(3, 2, 4), random(2, 4, 8), random(2, 2, 8), random(2, 8)
    h0, c0, lengths = random(2, 2, 2), random(2, 2, 2), [2, 3]
    both = load(torch.nn.LSTM(4, 2, bidirectional=True),
                *(w[side] for side in (0, 1) for w in (wx, wr, b, 0 * b)))
    packed = torch.nn.utils.rnn.pack_padded_sequence(torch.from_numpy(x), lengths, False, False)
    sequence, states = both(packed, (torch.from_numpy(h0), torch.from_numpy(c0)))
    h = torch.nn.utils.rnn.pad_packed_sequence(sequence)[0].numpy()
    everything = flags("b lengths h0 c0 all h c")
    for layout, direction, given, want in (
        (0, 2, x, h[..., :2] + h[..., 2:]),
        (1, 3, x.swapaxes(0, 1), h.swapaxes(0, 1)),
        (2, 3, np.moveaxis(x, 0, 2), np.moveaxis(h, 0, 2)),
        (3, 4, x, h.reshape(3, 2, 2, 2).swapaxes(1, 2)),
    ):
        near("lstmLayer", [given, wx, wr, b, lengths, h0, c0], want, *states,
             iargs=[layout, direction, 2, 0, 0], bargs=everything)
    near("lstmLayer", [x[::-1], wx[0], wr[0], b[0], lengths, h0[0], c0[0]], h[::-1, :, :2],
         states[0][0], states[1][0], iargs=[0, 1, 2, 0, 0], bargs=everything, name="backward")
    plain = {"iargs": [0, 0, 2, 0, 0], "bargs": everything}
    weights, zeros = [wx[0], wr[0], b[0]], np.zeros((2, 2))
    near("lstmLayer", [x, *weights, [0, 0], h0[0], c0[0]], 0 * h[..., :2], zeros, zeros, **plain)
    cases.error("lstmLayer", [x, *weights, [1, 4], h0[0], c0[0]], "too long", **plain)
    cases.error("lstmLayer", [x, *weights], "inputs are missing", **plain)
    cases.error("lstmLayer", [x, wx, wr], "two sides for one direction", **plain)
    for iargs in ([3, 0, 2, 0, 0], [0, 5, 2, 0, 0], [0, 0, 11, 0, 0], [0, 0, 3, 0, 0]):
        cases.error("lstmLayer", [x, wx[0], wr[0]], "bad arguments", iargs=iargs,
                    bargs=flags("all"))


def activations() -> None:
    table: list[tuple[Activation, list[float]]] = [
        (np.tanh, []),
        (lambda v: np.maximum(v, 0), []),
        (expit, []),
        (lambda v: 0.5 * v + 0.25, [0.5, 0.25]),
        (lambda v: np.where(v < 0, 0.1 * v, v), [0.1]),
        (lambda v: np.where(v > 0.125, v, 0), [0.125]),
        (lambda v: 1.5 * np.tanh(0.7 * v), [1.5, 0.7]),
        (lambda v: np.clip(0.2 * v + 0.5, 0, 1), []),
        (lambda v: np.where(v < 0, 0.8 * np.expm1(v), v), [0.8]),
        (lambda v: v / (1 + abs(v)), []),
        (lambda v: np.logaddexp(v, 0), []),
    ]
    x, wx, wr, peepholes = random(2, 2, 2) * 3, random(2, 8), random(2, 8), random(3, 2)
    for first in range(11):
        kinds = [first, (first + 3) % 11, (first + 7) % 11]
        h = c = np.zeros((2, 2))
        for row in x:
            _, c, *_, h = step(row @ wx + h @ wr, c, peepholes, 0.4, *(table[k][0] for k in kinds))
        near("lstmLayer", [x, wx, wr, peepholes.ravel()], h, c, iargs=[0, 0, *kinds],
             params=[0.4, *(p for k in kinds for p in table[k][1])], bargs=flags("peepholes h c"))


def blocks() -> None:
    x, (c0, h0), w, b = random(3, 2, 2), random(2, 2, 3), random(5, 12), random(12)
    peepholes = random(3, 3)
    for peep, clip in ((1, 0.3), (0, -1)):
        c, h, outputs = c0, h0, []
        for row in x[:2]:
            i, g, f, o = np.split(np.hstack([row, h]) @ w + b, 4, -1)
            outputs.append(step(np.hstack([i, f + 1, g, o]), c, peep * peepholes,
                                clip if clip > 0 else np.inf))
            c, h = outputs[-1][1], outputs[-1][6]
        rest, arguments = [c0, h0, w, *peepholes, b], {"iargs": [peep, 0], "params": [1, clip]}
        near("lstmBlockCell", [x[0], *rest], *outputs[0], **arguments)
        near("lstmBlock", [2, x, *rest], *np.stack([*outputs, np.zeros((7, 2, 3))], 1), **arguments)
    cases.error("lstmBlock", [4, x, *rest], "too many steps", **arguments)
    cases.error("lstmBlockCell", [x[0, :, :1], *rest], "weights for another size", **arguments)


def grus() -> None:
    x, h, wx, wh, b = random(3, 2, 2), random(2, 3), random(2, 9), random(3, 9), random(9)
    layer = load(torch.nn.GRU(2, 3), wx, wh, b, 0 * b)
    near("gru", [x, h, wx, wh, b], layer(torch.from_numpy(x), torch.from_numpy(h)[None])[0])
    near("gru", [x[:0], h, wx, wh, b], np.zeros((0, 2, 3)))
    cases.error("gru", [x, h, wh, wx, b], "swapped weights")
    w = np.vstack([wx, wh])
    r, z = np.split(expit(np.hstack([x[0], h]) @ w[:, :6] + b[:6]), 2, -1)
    c = np.tanh(np.hstack([x[0], r * h]) @ w[:, 6:] + b[6:])
    near("gruCell", [x[0], h, w[:, :6], w[:, 6:], b[:6], b[6:]], r, z, c, z * h + (1 - z) * c)
    cases.error("gruCell", [x[0], h, w[:, :6], w[:, 6:], b[6:], b[:6]], "swapped biases")


def older_cells() -> None:
    x, h, c, peepholes = random(2, 2), random(2, 4), random(2, 3), random(3, 3)
    wx, wh, projection, b = random(2, 12), random(4, 12), random(3, 4), random(12)
    _, cell, *_, out = step(x @ wx + h @ wh + b + np.repeat([0, 1, 0, 0], 3), c, peepholes, 0.3)
    inputs = [x, h, c, wx, wh, peepholes.ravel(), projection, b]
    near("lstmCell", inputs, np.clip(out @ projection, -0.05, 0.05), cell, iargs=[1, 1],
         params=[0.3, 0.05, 1])
    cases.error("lstmCell", [x, c, *inputs[2:]], "h of another size", iargs=[1, 1])

    steps, w, b = random(3, 2, 3), random(3, 9), random(6)
    states = [(c, c)]
    for row in steps:
        u, f, r = np.split(row @ w + np.hstack([np.zeros(3), b]), 3, -1)
        cell = u + expit(f) * (states[-1][1] - u)
        states.append((row + expit(r) * (np.tanh(cell) - row), cell))
    near("sruCell", [steps[0], c, w, b], *states[1])
    near("sru", [np.moveaxis(steps, 0, -1), w.T, b, c], *np.stack(states[1:], -1))
    cases.error("sruCell", [steps[0], c, w.T, b], "transposed weights")


for topic in (layers, activations, blocks, grus, older_cells):
    topic()
cases.save()
