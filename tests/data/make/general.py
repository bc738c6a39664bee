"""Cases for the standard ops that take any window or activation, from PyTorch."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from cases import Cases, of

rng = np.random.default_rng(14)
cases = Cases("general")


def array(*shape: int) -> Any:
    return torch.from_numpy(rng.integers(-4, 5, shape).astype("float32"))


def add(op: str, inputs: list[Any], want: Any, **attributes: Any) -> None:
    wanted = [x.detach().numpy() for x in (want if isinstance(want, (list, tuple)) else [want])]
    cases.add(op, [x.detach().numpy() for x in inputs], wanted, attributes=attributes,
              outputs=len(wanted), rtol=1e-5, atol=1e-6)


def add_convolutions() -> None:
    x, w, b = array(2, 4, 4, 5), array(6, 2, 2, 3), array(6)
    add("convolution", [x, w, b],
        functional.conv2d(functional.pad(x, [0, 2, 1, 0]), w, b, (2, 1), groups=2),
        groups=2, strides=[2, 1], pads=[1, 0, 0, 2])
    line, filters = array(1, 3, 8), array(6, 1, 3)
    add("convolution", [line, filters], functional.conv1d(line, filters, dilation=2, groups=3),
        groups=3, dilations=[2])
    solid, kernel = array(1, 1, 3, 2, 2, 2), array(2, 1, 2, 1, 2, 1)
    add("convolution", [solid, kernel], torch.stack(
        [sum(functional.conv3d(solid[:, :, k + tap], kernel[:, :, tap]) for tap in (0, 1))
         for k in (0, 1)], 2))
    for groups in (1, 2):
        w = array(4, 3, 2, 2)
        add("transposed_convolution", [x[:1], w],
            functional.conv_transpose2d(x[:1], w, None, (2, 1), (0, 1), (1, 0), groups),
            groups=groups, strides=[2, 1], pads=[0, 1, -1, 1])
    columns = array(1, 8, 9)
    add("sum_windows", [columns],
        functional.fold(columns, (4, 5), 2, padding=(0, 1), stride=(1, 2)),
        kernel=[2, 2], sizes=[4, 5], pads=[0, 1, 0, 1], strides=[1, 2])
    cases.error("convolution", [x.numpy(), w.numpy()], "wrong channels", attributes={"groups": 2})


def add_integer_products() -> None:
    draws = np.random.default_rng(16)

    def octets(dtype: str, *shape: int) -> Any:
        return draws.integers(0, 256, shape).astype("uint8").view(dtype)

    for first, second in ("uint8", "int8"), ("int8", "uint8"):
        a, b = octets(first, 2, 3, 7), octets(second, 7, 5)
        x, y = octets(first, 1), octets(second, 5)
        cases.add("integer_matmul", [a, b, x, y], (a.astype("int32") - x) @ (b.astype("int32") - y))
        images, w = octets(first, 1, 3, 4, 5), octets(second, 5, 3, 2, 3)
        sums = functional.conv2d(torch.tensor(images - x.astype(float)),
                                 torch.tensor(w - y.astype(float).reshape(5, 1, 1, 1)),
                                 stride=(2, 1), padding=(1, 2))
        cases.add("integer_convolution", [images, w, x, y], sums.numpy().astype("int32"),
                  attributes={"strides": [2, 1], "pads": [1, 2, 1, 2]})
    cases.error("integer_matmul", [a, b, x, y[:3]], "wrong zero points")
    cases.error("integer_convolution", [images.astype("int16"), w, x, y], "not bytes")


def add_pools() -> None:
    x = torch.from_numpy(rng.permutation(60).astype("float32").reshape(1, 2, 5, 6))
    window = {"kernel": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1}
    add("max_pool", [x], functional.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
        **window)
    for counts in (False, True):
        add("average_pool", [x], functional.avg_pool2d(x, 3, 2, 1, True, counts),
            count_padding=int(counts), **window)
    add("sum_pool", [x], functional.avg_pool2d(x, 3, 2, 1, True, divisor_override=1), **window)
    cases.error("max_pool", [x.numpy()], "too wide", attributes={"kernel": [9, 1]})


def add_recurrences() -> None:
    torch.manual_seed(14)
    x, h, c = array(3, 2, 2) / 4, array(1, 2, 3) / 4, array(1, 2, 3) / 4
    rnn, gru, lstm = (torch.nn.RNN(2, 3, nonlinearity="relu"), torch.nn.GRU(2, 3),
                      torch.nn.LSTM(2, 3))

    def inputs(layer: Any, state_bias: Any) -> list[Any]:
        return [x, h[0], layer.weight_ih_l0.T, layer.weight_hh_l0.T, layer.bias_ih_l0 + state_bias]

    add("rnn_sequence", inputs(rnn, rnn.bias_hh_l0), rnn(x, h)[0], activations=[1])
    bias = gru.bias_hh_l0
    add("gru_sequence", inputs(gru, functional.pad(bias[:6], [0, 3])) + [bias[6:]], gru(x, h)[0])
    states, (last_h, last_c) = lstm(x, (h, c))
    add("lstm_sequence", inputs(lstm, lstm.bias_hh_l0) + [c[0]], [states, last_h[0], last_c[0]])


def add_others() -> None:
    x = array(2, 4, 3)
    sources, weights = torch.tensor([[0, 1], [3, 1]]), torch.tensor([[0.25, 0.75], [2, -1]])
    add("resample", [x, sources, weights], (x[:, sources] * weights[..., None]).sum(2), axis=1)
    cases.error("resample", [x.numpy(), of.int64([[4]]), of.float32([[1]])], "no such source",
                attributes={"axis": 1})
    rows = torch.tensor([[1, 2, 4], [5, 5, 5], [1e-12, 0, 3e-12], [1, float("nan"), 2]])
    add("standardize", [rows], functional.layer_norm(rows, [3], eps=0.5), axes=[1], epsilon=0.5)
    tiny = functional.layer_norm(rows[2:3].double(), [3], eps=1e-12).float()
    cases.add("standardize", [rows[2:3].numpy()], tiny.numpy(), rtol=1e-5,
              attributes={"axes": [1], "epsilon": 1e-12})
    gain, bias = array(3), array(3)
    add("layer_norm", [rows, gain, bias], functional.layer_norm(rows, [3], gain, bias, 0.5),
        axes=[1], epsilon=0.5)


add_convolutions()
add_integer_products()
add_pools()
add_recurrences()
add_others()
cases.save()
