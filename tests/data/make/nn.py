"""Cases for the nn, loss and attention plugins, with answers from PyTorch, SciPy and NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
import scipy.special
import scipy.stats
import torch
import torch.nn.functional as functional

from cases import Cases, of

cases = Cases("nn")
rng = np.random.default_rng(3)
inf, nan = np.inf, np.nan


def random(*shape: int) -> NDArray[Any]:
    return rng.normal(size=shape).round(1).astype(np.float32)


def near(op: str, inputs: list[Any], *want: Any, **fields: Any) -> None:
    cases.add(op, inputs, [np.asarray(w, np.float32) for w in want], rtol=1e-5, atol=2e-6, **fields)


def tensors(*arrays: NDArray[Any]) -> list[torch.Tensor]:
    return [torch.from_numpy(array.astype(float)) for array in arrays]


def activations() -> None:
    x, first, last = random(2, 3, 4), random(3), random(4)
    cases.add("biasadd", [x, last], x + last)
    cases.add("bias_add", [x, first], x + first[:, None], bargs=[True])
    cases.add("biasadd", [of.int8([[127, 1]]), of.int8([1, 2])], of.int8([[-128, 3]]))
    cases.error("biasadd", [x, first], "the bias is too short")
    near("elu", [x], functional.elu(*tensors(x), alpha=0.5), params=[0.5])
    near("elu", [x], functional.elu(*tensors(x)))
    near("prelu", [x, first[:, None]], functional.prelu(*tensors(x, first)), iargs=[2])
    near("prelu", [x, x[0]], np.where(x >= 0, x, x * x[0]))
    cases.error("prelu", [x, first], "alpha does not fit")
    cases.add("crelu", [x], np.maximum(np.concatenate([x, -x], -1), 0))
    cases.add("clipbyvalue", [of.float32([-2, 0.25, 3, nan])], of.float32([-1, 0.25, 0.5, nan]),
              params=[-1, 0.5])
    cases.add("ClipByValue", [of.uint8([0, 9, 255])], of.uint8([2, 9, 255]), params=[2, 300])
    cases.error("clipbyvalue", [x], "low is above high", params=[1, 0])


def lines() -> None:
    """Short rows, rows with and without a tail, columns with a tail, and few columns."""
    for shape, axis in (((35, 3), -1), ((2, 32), 1), ((2, 27), 1), ((2, 2, 35), 1), ((26, 2), 0)):
        x = random(*shape) * 3
        near("softmax", [x], scipy.special.softmax(x.astype(float), axis), iargs=[axis])
        near("log_softmax", [x], scipy.special.log_softmax(x.astype(float), axis), iargs=[axis])
        near("standardize", [x], np.nan_to_num(scipy.stats.zscore(x.astype(float), axis)),
             iargs=[axis])
    long = np.arange(1029, dtype=np.float32) % 2
    cases.add("standardize", [long], of.float32(scipy.stats.zscore(long.astype(float))), rtol=1e-5)
    odd = np.array([[1000, 1000, -inf], [nan, 0, 1], [-inf, -inf, -inf]])
    cases.add("softmax", [odd], np.array([[0.5, 0.5, 0], [nan] * 3, [nan] * 3]))
    cases.add("log_softmax", [[0.0, -1e4]], np.array([0, -1e4]))
    cases.add("softmax", [of.float16([3, 3])], of.float16([0.5, 0.5]))
    cases.add("softmax", [np.zeros((2, 0))], np.zeros((2, 0)))
    cases.error("softmax", [odd], "no such axis", iargs=[2])
    cases.error("softmax", [[1, 2]], "integers")
    near("standardize", [of.float32([[1e7, 1e7 + 1], [0.1, 0.1]]), [1]], [[-1, 1], [0, 0]])
    x, first, last = random(2, 3, 4), random(3), random(4)
    near("standardize", [x], scipy.stats.zscore(x, (0, 2)), iargs=[2, 0])
    near("layer_norm", [x, last, -last], scipy.stats.zscore(x, 2) * last - last, iargs=[-1],
         bargs=[False])
    near("layer_norm", [x, first], scipy.stats.zscore(x, (1, 2)) * first[:, None], iargs=[1, 2])
    cases.error("layer_norm", [x, last], "channels are first by default", iargs=[2])


def normalisation() -> None:
    x, (mean, gamma, beta), variance = random(2, 3, 2, 4), random(3, 3), abs(random(3)) + 1
    want = functional.batch_norm(*tensors(x, mean, variance, gamma, beta), eps=0.01).numpy()
    near("batchnorm", [x, mean, variance, gamma, beta], want, iargs=[1, 1, 1], params=[0.01])
    last = np.moveaxis(x, 1, -1)
    near("batchnorm", [last, mean, variance, beta], (last - mean) / np.sqrt(variance) + beta,
         iargs=[0, 1], params=[0])
    near("batchnorm", [x, x[:1, :, :1], np.full((3, 4), 4.0)], (x - x[:1, :, :1]) / 2,
         iargs=[0, 0, 1, 3], params=[0])
    cases.error("batchnorm", [x, mean, variance], "wrong axis", iargs=[0, 0], params=[0])
    zeros = np.zeros(3)
    near("fused_batch_norm", [x, gamma, beta, mean, variance], want, zeros, zeros, iargs=[1, 0],
         params=[0.01])
    trained = functional.batch_norm(*tensors(x), None, None, *tensors(gamma, beta), True, eps=1e-3)
    near("fused_batch_norm", [last, gamma, beta, mean[:0], mean[:0]], trained.movedim(1, -1),
         x.mean((0, 2, 3)), x.var((0, 2, 3), ddof=1), iargs=[0, 1])
    cases.error("fused_batch_norm", [x[0], gamma, beta], "rank 3", iargs=[0, 1])
    near("clipbynorm", [of.float32([[3, 4], [0.3, 0.4], [0, 0], [3e30, 4e30]])],
         [[0.6, 0.8], [0.3, 0.4], [0, 0], [0.6, 0.8]], iargs=[1], params=[1])
    near("clipbynorm", [x], x * 2 / np.linalg.norm(x), params=[2])
    cases.error("clipbynorm", [x], "a negative limit", params=[-1])
    x = random(1, 2, 1, 19)
    for radius in (0, 2, 40):
        size = 2 * radius + 1
        want = functional.local_response_norm(tensors(x)[0].movedim(-1, 1), size, 0.3 * size, k=2)
        near("lrn", [x], want.movedim(1, -1), iargs=[radius], params=[2, 0.3, 0.75])
    cases.error("lrn", [x], "a negative radius", iargs=[-1], params=[1, 1, 1])


def quantisation() -> None:
    x = random(6, 2) + np.float32(0.03)
    quantised = torch.fake_quantize_per_tensor_affine(torch.from_numpy(x), 0.25, 4, 0, 7)
    near("fake_quant_with_min_max_vars", [x, -1.05, 0.7], quantised, iargs=[3])
    near("fake_quant_with_min_max_args", [x], torch.clamp(quantised, -0.75), iargs=[3],
         params=[-0.8, 0.7], bargs=[True])
    shifted = torch.fake_quantize_per_tensor_affine(torch.from_numpy(x), 0.2, 0, 0, 7)
    near("fake_quant_with_min_max_vars_per_channel", [x, [-1.05, 1], [0.7, 2.4]],
         np.where([True, False], quantised, shifted), iargs=[3])
    near("fake_quant_with_min_max_vars", [x, 0.0, 0.0], 0 * x)
    cases.error("fake_quant_with_min_max_vars", [x, 1.0, -1.0], "min is above max")
    cases.error("fake_quant_with_min_max_vars", [x, 0.0, 1.0], "too many bits", iargs=[40])


def losses() -> None:
    logits, weights = random(3, 4), of.float32([[2], [0], [0.5]])
    p, y = of.float32(scipy.special.softmax(random(2, 3, 4), -1).round(2))
    with_logits = functional.binary_cross_entropy_with_logits
    for op, first, errors in (
        ("mean_sqerr_loss", p, functional.mse_loss(*tensors(p, y), reduction="none")),
        ("absolute_difference_loss", p, functional.l1_loss(*tensors(p, y), reduction="none")),
        ("log_loss", p, -y * np.log(p + 0.1) - (1 - y) * np.log(1.1 - p)),
        ("sigm_cross_entropy_loss", 50 * logits,
         with_logits(*tensors(50 * logits, 0.9 * y + 0.05), reduction="none")),
        ("softmax_cross_entropy_loss", logits,
         functional.cross_entropy(*tensors(logits, y), reduction="none", label_smoothing=0.1)),
    ):
        e = np.asarray(errors)
        w = np.broadcast_to(weights if e.ndim == 2 else weights[:, 0], e.shape)
        total = (w * e).sum()
        for reduction, want in enumerate((w * e, total, total / w.sum(), total / (w != 0).sum())):
            column = want[:, None] if np.ndim(want) == 1 else want
            near(op, [first, weights, y], column, iargs=[reduction], params=[0.1])
        near(op, [first, 0.0, y], 0, iargs=[2], params=[0.1], name="no weight at all")
        cases.error(op, [first, weights, y[:2]], "too few labels", iargs=[1])
    cases.error("log_loss", [p, weights, y], "no such reduction", iargs=[4])
    cases.error("log_loss", [p, weights[:2], y], "too few weights", iargs=[0])
    near("softmax_cross_entropy_loss_with_logits", [logits, y],
         functional.cross_entropy(*tensors(logits, y), reduction="none"))
    logits[0, 0] = -inf
    sparse = "sparse_softmax_cross_entropy_loss_with_logits"
    near(sparse, [[3, 0, 1], logits],
         functional.cross_entropy(*tensors(logits), torch.tensor([3, 0, 1]), reduction="none"))
    cases.error(sparse, [[3, 0, 4], logits], "no such class")
    cases.error(sparse, [[3, -1, 0], logits], "a negative class")


def attention() -> None:
    def attend(q: NDArray[Any], k: NDArray[Any], v: NDArray[Any], **options: Any) -> NDArray[Any]:
        steps_first = [t.mT for t in tensors(q, k, v)]
        return functional.scaled_dot_product_attention(*steps_first, **options).mT.numpy()

    q, k, v = random(2, 3, 2), random(2, 3, 4), random(2, 5, 4)
    mask = of.float32([[1, 1, 0, 0], [0, 1, 1, 1]])
    kept = torch.from_numpy(mask > 0)[:, None]
    picks = np.tile(np.eye(4), (2, 1, 1))  # As values, these give the weights.
    near("dot_product_attention", [q, k, v], attend(q, k, v, scale=1), iargs=[0, 0])
    near("dot_product_attention", [q, k, v, mask], attend(q, k, v, attn_mask=kept),
         attend(q, k, picks, attn_mask=kept), iargs=[1, 1])
    near("dot_product_attention", [q[None], k[None], v[None]], attend(q, k, v)[None], iargs=[1, 0])
    cases.error("dot_product_attention", [q, v, v], "keys of other features", iargs=[1, 0])
    cases.error("dot_product_attention", [q, k, v, mask[:, 1:]], "a short mask", iargs=[1, 0])
    projections, out = [random(3, 2, 3), random(3, 2, 3), random(3, 2, 5)], random(6, 4)
    hq, hk, hv = (np.einsum("hdf,nft->nhdt", w, x) for w, x in zip(projections, (q, k, v)))
    heads = attend(hq, hk, hv, attn_mask=kept[:, None])
    near("multi_head_dot_product_attention", [q, k, v, *projections, out, mask],
         out.T @ heads.reshape(2, 6, 2), attend(hq, hk, picks[:, None], attn_mask=kept[:, None]),
         iargs=[1, 1])
    cases.error("multi_head_dot_product_attention", [q, k, v, *projections, out.T],
                "a transposed output projection", iargs=[1, 0])


def clips_and_gradients() -> None:
    x, y = random(3, 4), random(3, 4)
    cases.add("thresholdedrelu", [x], np.where(x > 0.5, x, 0), params=[0.5])
    cases.add("clipbyvalue", [x, of.float32(-0.5), of.float32([0.25])], np.clip(x, -0.5, 0.25))
    norms = np.linalg.norm(x, axis=1, keepdims=True) / 4
    near("clipbyavgnorm", [x], x * np.minimum(1, 0.4 / norms), iargs=[1], params=[0.4])
    given, gradient = tensors(x, y)
    near("sigmoid_bp", [x, y], torch.func.vjp(torch.sigmoid, given)[1](gradient)[0])
    near("softmax_bp", [x, y], torch.func.vjp(lambda t: t.softmax(0), given)[1](gradient)[0],
         iargs=[0])

    cases.add("clipbyvalue", [of.uint8([1, 200]), -1, 300], of.uint8([1, 200]))
    given, gradient = tensors(of.float32([1, 2, 3]), of.float32([1e7, 1e7, 1e7 + 1]))
    near("softmax_bp", [given.float(), gradient.float()],
         torch.func.vjp(lambda t: t.softmax(0), given)[1](gradient)[0])
    cases.add("clipbynorm", [of.float32([3e37, 4e37])], of.float32([6e-7, 8e-7]), params=[1e-6],
              rtol=1e-6)


def extremes() -> None:
    """Squares that would overflow or vanish, and a mean that would swamp its deviations."""
    x, gain = random(2, 5), random(5)
    for scale in (1e20, 1e-21, 3e37, 1e-36):
        scaled = x * np.float32(scale)
        scores = scipy.stats.zscore(scaled.astype(float), 1)
        near("standardize", [scaled], scores, iargs=[1])
        near("standardize", [scaled.T], scores.T, iargs=[0])
        near("layer_norm", [scaled, gain], scores * gain, iargs=[1], bargs=[False])
    for scale in (1e200, 1e-200):
        cases.add("standardize", [x.astype(float) * scale], scipy.stats.zscore(x.astype(float), 1),
                  iargs=[1], rtol=1e-12, atol=1e-14)
    mean, variance = np.full(5, 1e6, np.float32), np.full(5, 0.875, np.float32)
    near("batchnorm", [x + mean, mean, variance, gain],
         (x + mean - mean) / np.sqrt(variance) * gain, iargs=[1, 0, 1], params=[0])
    big = x.reshape(1, 1, 2, 5) * np.float32(1e25)
    want = functional.local_response_norm(tensors(big)[0].movedim(-1, 1), 3, 3, 0.5)
    near("lrn", [big], want.movedim(1, -1), iargs=[1], params=[1, 1, 0.5])


def other_losses() -> None:
    p, y, weights = random(3, 4), abs(random(3, 4)) + 2, of.float32([[2], [0], [0.5]])
    signs = of.float32(y > 2.5)
    poisson = functional.poisson_nll_loss
    for op, labels, errors, full in (
        ("hinge_loss", signs, np.maximum(0, 1 - np.where(signs, p, -p)), 0),
        ("huber_loss", y, functional.huber_loss(*tensors(p, y), reduction="none", delta=2.5), 0),
        ("log_poisson_loss", y, poisson(*tensors(p, y), reduction="none"), 0),
        ("log_poisson_loss", y, poisson(*tensors(p, y), full=True, reduction="none"), 1),
    ):
        e = weights * np.asarray(errors)
        near(op, [p, weights, labels], e, iargs=[0, full], params=[2.5])
        near(op, [p, weights, labels], e.sum() / 8, iargs=[3, full], params=[2.5])
    rate, count = of.float32([np.log(1e7)]), of.float32([1e7])
    near("log_poisson_loss", [rate, 1.0, count], poisson(*tensors(rate, count), full=True),
         iargs=[1, 1])
    near("cosine_distance_loss", [p, weights, y], weights * (1 - (p * y).sum(1, keepdims=True)),
         iargs=[0, 1])
    gaps = (p - y)[:, None] - (p - y)[:, :, None]
    near("mean_pairwssqerr_loss", [p, weights, y], weights[:, 0] @ (gaps**2).sum((1, 2)) / 6,
         iargs=[1])
    positive = abs(random(4))
    near("weighted_cross_entropy_with_logits", [signs, 50 * p, positive],
         functional.binary_cross_entropy_with_logits(
             *tensors(50 * p, signs), reduction="none", pos_weight=tensors(positive)[0]))

    log_p = of.float32(scipy.special.log_softmax(random(4, 5, 3), -1).round(3))
    labels = np.array([[1, 1, 2], [2, 1, 0], [1, 1, 1], [1, 1, 1]])
    counts, frames = [3, 2, 0, 3], [5, 3, 4, 4]
    near("ctc_loss", [labels, log_p, counts, frames],
         functional.ctc_loss(tensors(log_p)[0].swapaxes(0, 1), torch.tensor(labels),
                             torch.tensor(frames), torch.tensor(counts), reduction="none"))
    cases.error("ctc_loss", [labels, log_p, counts, [5, 3, 4, 6]], "too many frames")
    cases.error("ctc_loss", [labels, log_p[..., :2], counts, frames], "no such class")


for topic in (activations, lines, normalisation, quantisation, losses, attention,
              clips_and_gradients, extremes, other_losses):
    topic()
cases.save()
