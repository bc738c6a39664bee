"""Cases for the matrix plugin, with answers from NumPy and SciPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
import scipy.linalg

from cases import Cases, of

cases = Cases("matrix")
rng = np.random.default_rng(1)


def random(*shape: int) -> NDArray[Any]:
    return rng.normal(size=shape).round(2)


def near(op: str, inputs: list[NDArray[Any]], want: Any, **fields: Any) -> None:
    cases.add(op, inputs, want, rtol=1e-9, atol=1e-11, **fields)


x = np.arange(1, 25, dtype=np.int16).reshape(2, 3, 4)
cases.add("matrix_diag", [x[0]], np.stack([np.diag(row) for row in x[0]]))
cases.add("matrix_diag", [np.zeros((2, 0))], np.zeros((2, 0, 0)))
cases.error("matrix_diag", [1.0], "a scalar")
for m in (x, x.swapaxes(1, 2)):
    cases.add("matrix_diag_part", [m], np.diagonal(m, 0, 1, 2))
    replaced = m.copy()
    replaced[:, range(3), range(3)] = -x[:, 0, :3]
    cases.add("matrix_set_diag", [m, -x[:, 0, :3]], replaced)
    for lower, upper in ((0, 0), (1, 2), (-1, 0), (0, -1), (2**62, 1)):
        band = m if upper < 0 else np.tril(m, upper)
        band = np.triu(band, -lower) if 0 <= lower < 9 else band
        cases.add("matrix_band_part", [m, lower, upper], band)
cases.add("matrix_band_part", [x], np.triu(x), iargs=[0, -1])
cases.error("matrix_set_diag", [x, x[:, 0]], "the diagonal is too long")
cases.error("matrix_diag_part", [x[0, 0]], "a vector")
square = np.diag(x[:, :, 0].ravel()).reshape(2, 3, 2, 3)
cases.add("diag", [x[:, :, 0]], square)
cases.add("diag_part", [square + 1], x[:, :, 0] + 1)
cases.error("diag_part", [x], "odd rank")
cases.error("diag_part", [x[0]], "not square")
u, v = random(2, 2, 3), random(2, 3)
near("cross", [u, v], np.cross(u, v))
cases.add("cross", [x[0, :, :3], -x[1, ::-1, 1:]], np.cross(x[0, :, :3], -x[1, ::-1, 1:]))
cases.error("cross", [x, x], "vectors of 4")

a, b = random(2, 4, 4), random(2, 4, 3)
a[0, 0, 0] = 0  # Needs pivoting.
singular = np.array([[1.0, 2], [2, 4]])
near("matrix_determinant", [a], np.linalg.det(a))
cases.add("matrix_determinant", [singular.astype(np.float32)], np.float32(0))
cases.add("matrix_determinant", [np.zeros((2, 0, 0))], np.ones(2))
cases.add("matrix_determinant", [np.full((2, 2), np.nan)], np.nan)
near("matrix_inverse", [a], np.linalg.inv(a), bargs=[True])
cases.add("matrix_inverse", [of.float16([[2, 0], [1, 4]])], of.float16([[0.5, 0], [-0.125, 0.25]]))
cases.error("matrix_inverse", [singular], "singular")
cases.error("matrix_inverse", [b], "not square")
cases.error("matrix_inverse", [np.eye(2, dtype=int)], "integers")
positive = a @ a.swapaxes(1, 2) + np.eye(4)
near("cholesky", [np.tril(positive)], np.linalg.cholesky(positive))
cases.error("cholesky", [np.array([[1.0, 2], [2, 1]])], "not positive definite")
factored = [scipy.linalg.lu(m, p_indices=True) for m in a]
near("lu", [a], [np.stack([low - np.eye(4) + up for _, low, up in factored]),
                 np.stack([np.argsort(p) for p, _, _ in factored])])
near("solve", [a, b], np.linalg.solve(a, b))
near("solve", [a[0], b], np.linalg.solve(a[0].T, b), bargs=[True])
cases.add("solve", [a, b[..., :0]], b[..., :0])
cases.error("solve", [a, b[:, :3]], "too few rows")
cases.error("solve", [singular, np.eye(2)], "singular")
for is_lower in (False, True):
    for adjoint in (False, True):
        solved = scipy.linalg.solve_triangular(a[1], b[0], trans=int(adjoint), lower=is_lower)
        near("triangular_solve", [a[1], b[0]], solved, bargs=[is_lower, adjoint])
cases.error("triangular_solve", [a[0], b[0]], "a zero on the diagonal")

for m in (b, b.swapaxes(1, 2), random(20, 17), np.ones((18, 18))):
    near("svd", [m], np.linalg.svd(m, compute_uv=False), iargs=[0, 0])
cases.add("svd", [np.full((2, 3), np.nan)], np.full(2, np.nan), iargs=[0, 0])
cases.add("svd", [np.zeros((2, 0))], [np.zeros(0), np.eye(2), np.eye(0)], iargs=[1, 1])
cases.error("svd", [u[0, 0]], "a vector", iargs=[0, 0])

near("log_matrix_determinant", [a], np.linalg.slogdet(a)[1])
near("log_matrix_determinant", [np.eye(5) * 1e200], 5 * np.log(1e200))
cases.add("log_matrix_determinant", [singular], -np.inf)
near("logdet", [positive], np.linalg.slogdet(positive)[1])
cases.error("logdet", [np.array([[1.0, 2], [2, 1]])], "not positive definite")
near("matrix_determinant", [np.diag([1e200, 1e200, 1e-200, 1e-200])], 1.0)
near("sqrtm", [positive], np.stack([scipy.linalg.sqrtm(m) for m in positive]))
near("sqrtm", [np.array([[0.0, -2], [2, 0]])], np.array([[1.0, -1], [1, 1]]))
cases.error("sqrtm", [-np.eye(2)], "a negative eigenvalue")
cases.error("sqrtm", [np.array([[0.0, 1], [0, 0]])], "no root at all")
near("eig", [np.diag([2.0, -3])], [np.array([[2.0, 0], [-3, 0]]), np.eye(2)[..., None] * [1, 0]])
cases.error("eig", [b[0]], "not square")
q, r = np.linalg.qr(b[0])
signs = np.sign(r.diagonal() * b[0].diagonal())  # ND4J's r has the signs of the matrix's diagonal.
near("qr", [b[0]], [q * signs, r * signs[:, None]])
near("lstsq", [b[0], a[0]], np.linalg.lstsq(b[0], a[0], rcond=None)[0], bargs=[False])
for m, right in ((b[0], a[0]), (b[0].T, a[0, :3])):
    near("lstsq", [m, right], np.linalg.pinv(m) @ right)
    ridge = np.linalg.solve(m.T @ m + 0.5 * np.eye(m.shape[1]), m.T @ right)
    near("lstsq", [m, right], ridge, params=[0.5])
cases.error("lstsq", [singular, np.eye(2)], "rank-deficient")
cases.error("lstsq", [b[0], a[0, :3]], "too few rows")
for diagonal in (-1, 0, 2):
    cases.add("tri", [], np.tri(3, 4, diagonal, np.float32), iargs=[3, 4, diagonal])
    cases.add("triu", [x], np.triu(x, diagonal), iargs=[diagonal])
cases.add("triu", [x[0, 0]], np.triu(x[0, 0]))

near("lstsq", [np.eye(2), np.array([[1, np.nan], [2, 3]])], np.array([[1, np.nan], [2, np.nan]]))
apart = np.diag([1e200, 1e-200])
cases.add("lstsq", [np.eye(2), apart], apart)
cases.add("qr", [apart], [np.eye(2), apart])
huge = np.array([[1e308, 1e308], [1e308, -1e308]])
near("solve", [huge, np.array([[1e308], [0]])], np.full((2, 1), 0.5))
near("log_matrix_determinant", [huge], np.log(2) + 2 * np.log(1e308))
near("solve", [a[:1], b[None]], np.linalg.solve(a[:1], b[None]))
for dtype, large in ("float16", 100), ("float32", 1e6), ("float64", 1e10):
    cases.error("sqrtm", [np.diag([large, -1]).astype(dtype)], "a small negative eigenvalue")
cases.save()
