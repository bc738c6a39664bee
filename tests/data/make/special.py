"""Cases for the special plugin, with answers from SciPy and mpmath."""

import mpmath
import numpy as np
from scipy import special

from cases import Cases

cases = Cases("special")
inf, nan = np.inf, np.nan

x = np.array([1e-8, 0.3, 1, 1.5, 7, 30.25, 1e6, -0.5, -3.7, -1000.25, inf, nan])
for dtype, rtol in ((np.float32, 1e-6), (np.float64, 1e-11)):
    v = x.astype(dtype)
    cases.add("lgamma", [v], special.gammaln(v.astype(float)).astype(dtype), rtol=rtol)
    cases.add("digamma", [v], special.digamma(v.astype(float)).astype(dtype), rtol=rtol)
cases.add("lgamma", [[0.0, -2.0]], np.array([inf, inf]))
cases.add("lgamma", [[1, 2]], np.zeros(2, np.float32))
cases.add("digamma", [[0.0, -2.0]], np.array([nan, nan]))

n = np.array([[0.0], [1], [2], [9]])
q = np.array([0.01, 0.5, 3, 250, 1e9, -0.25, -20.6])
cases.add("polygamma", [n, q], special.polygamma(n, q), rtol=1e-10)
cases.add("polygamma", [[-1, 0.5, nan], 2.0], np.full(3, nan))
s = np.array([[1.001], [2], [3], [12.5]])
cases.add("zeta", [s, q], special.zeta(s, q), rtol=1e-10)
cases.add("zeta", [[1, 0.5, 2, 2, nan], [2, 2, -3, inf, 1]], np.array([inf, nan, inf, 0, nan]))
# Far below zero, the sum runs over nearly all of the half integers.
cases.add("zeta", [2.0, 0.5 - 2**50], np.pi**2, rtol=1e-12)

a = np.array([[0.1], [1], [7.5], [400]])
z = np.array([0, 0.05, 2, 9, 390])
cases.add("igamma", [a, z], special.gammainc(a, z), rtol=1e-10, atol=1e-300)
cases.add("igammac", [a, z], special.gammaincc(a, z), rtol=1e-10, atol=1e-300)

b = np.array([0.2, 3, 150]).reshape(3, 1, 1)
p = np.array([0, 0.01, 0.4, 0.97, 1])
cases.add("betainc", [a, b, p], special.betainc(a, b, p), rtol=1e-10, atol=1e-300)
for size in (9e4, 2e5, 1e12):
    near = 0.25 + np.array([-1, -1e-3, -1e-6, 0, 0.01, 0.3]) / np.sqrt(size)
    cases.add("betainc", [size, 3 * size, near], special.betainc(size, 3 * size, near), rtol=1e-6)
cases.add("betainc", [[0, 1, 1, nan], [1, -1, 1, 1.0], [0.5, 0.5, 1.5, 0.5]], np.full(4, nan))
cases.error("betainc", [a, b], "no x")
cases.error("zeta", [q, z], "shapes that do not broadcast")

# Extreme arguments, with answers from mpmath at 60 digits.
mpmath.mp.dps = 60
for first, second, at in ((1, 1e13, 1e-13), (1000, 0.001, 0.999999), (1e-300, 1e-300, 0.3),
                          (2, 1e18, 3e-18), (1e-5, 40, 1e-200)):
    cases.add("betainc", [float(first), float(second), at],
              float(mpmath.betainc(first, second, 0, at, regularized=True)), rtol=1e-10)
for order, at in ((171, 10), (172, 10), (400, 150), (1000, 370), (3, 1e-70), (2, 1e150)):
    cases.add("polygamma", [float(order), float(at)], float(mpmath.psi(order, at)), rtol=1e-10)
cases.add("zeta", [[1e20, 1e20, 1e20, 300], [1e10, 1, 0.5, 10]],
          np.array([0, 1, inf, float(mpmath.nsum(lambda k: (k + 10)**-300, [0, 9]))]), rtol=1e-10)
for first, at in ((1e-20, 0.5), (1e-300, 1e-5), (1e5, 1.03e5)):
    cases.add("igammac", [first, at], float(mpmath.gammainc(first, at, regularized=True)),
              rtol=1e-10)
for at in (-3 + 2**-40, -1e-300, -1e9 + 0.25):
    cases.add("digamma", [at], float(mpmath.digamma(at)), rtol=1e-10)
cases.save()
