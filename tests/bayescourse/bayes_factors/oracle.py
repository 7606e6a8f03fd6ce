"""Slow Bayes factors in 40-digit arithmetic, which share no formula with the library.

Each integrates a textbook likelihood against the prior on the parameter's own scale.
"""

from itertools import pairwise

import mpmath
from mpmath.calculus.quadrature import GaussLegendre

mp = mpmath.mp.clone()
mp.dps = 40
RULE = GaussLegendre(mp).calc_nodes(3, mp.prec)


def log_integral(log_f, low, high, centres, finest):
    """Gauss-Legendre on pieces that double in width away from each centre and each mode."""
    heights = {}

    def add_ladder(centre, first):
        steps = [first * 2**k for k in range(int(mp.log((high - low) / first, 2)) + 2)]
        for point in [centre, *(centre + sign * step for step in steps for sign in (-1, 1))]:
            point = min(max(point, low), high)
            if point not in heights:
                heights[point] = log_f(point)

    for centre in centres:
        add_ladder(min(max(centre, low), high), finest)
    points = sorted(heights)
    for before, point, after in zip(points, points[1:], points[2:], strict=False):
        if heights[point] > min(heights[before], heights[after]) + 1 and heights[point] >= max(
            heights[before], heights[after]
        ):
            add_ladder(*climb(log_f, before, after))
    floor = max(heights.values()) + mp.log(finest) - 35
    total = 0
    for a, b in pairwise(sorted(heights)):
        if max(heights[a], heights[b]) + mp.log(b - a) > floor:
            total += (
                (b - a) / 2 * sum(w * mp.exp(log_f(a + (b - a) * (x + 1) / 2)) for x, w in RULE)
            )
    return mp.log(total)


def climb(log_f, a, b):
    """A mode between a and b, and a width over which log_f is nearly flat there."""
    while max(log_f(a), log_f(b)) < log_f((a + b) / 2) - 0.1 or abs(log_f(a) - log_f(b)) > 0.1:
        left, right = a + (b - a) * 0.45, b - (b - a) * 0.45
        a, b = (left, b) if log_f(left) < log_f(right) else (a, right)
    return (a + b) / 2, b - a


def limits(alternative, low, null, high):
    return {"two-sided": (low, high), "greater": (null, high), "less": (low, null)}[alternative]


def log_tilted_chi(m, z):
    """log of the integral of r^(m-1) exp(z r - r^2 / 2) over r > 0."""
    mode = (z + mp.sqrt(z * z + 4 * (m - 1))) / 2
    sd = 1 / mp.sqrt(1 + (m - 1) / mode**2)
    if mode < 12 * sd:
        return mp.loggamma(m) + z * z / 4 + mp.log(mp.pcfd(-m, -z))
    # The parabolic cylinder function is slow here, and the integrand is a bell far from 0.
    grid = [mode + sd * k * 2 / 3 for k in range(-14, 17)]
    return mp.log(sd * 2 / 3 * sum(mp.exp((m - 1) * mp.log(r) + z * r - r * r / 2) for r in grid))


def log_density_ratio(t, df, noncentrality):
    t, df, noncentrality = map(mp.mpf, (t, df, noncentrality))
    at_null = (df - 1) / 2 * mp.log(2) + mp.loggamma((df + 1) / 2)
    tilt = noncentrality * t / mp.sqrt(df + t * t)
    return log_tilted_chi(df + 1, tilt) - at_null - noncentrality**2 / 2


def ttest(t, n1, n2, prior_loc, prior_scale, prior_df, alternative):
    n1, loc, scale, prior_df = map(mp.mpf, (n1, prior_loc, prior_scale, prior_df))
    df, n = (n1 - 1, n1) if n2 is None else (n1 + n2 - 2, n1 * n2 / (n1 + n2))

    def log_prior(effect):
        squared = ((effect - loc) / scale) ** 2
        if prior_df == mp.inf:
            return -squared / 2
        return -(prior_df + 1) / 2 * mp.log1p(squared / prior_df)

    def log_joint(effect):
        return log_prior(effect) + log_density_ratio(t, df, effect * mp.sqrt(n))

    prior_finest = scale / (2 + abs(loc) / scale * (alternative != "two-sided"))
    far = (scale + abs(loc)) * 10 ** (2 + 14 / prior_df)
    total = log_integral(log_prior, *limits(alternative, -far, 0, far), [loc], prior_finest)
    far = abs(loc) + 20 * (1 + abs(t)) / mp.sqrt(n)
    finest = min(prior_finest, 1 / mp.sqrt(n) / (1 + min(abs(t), mp.sqrt(df))))
    centres = [loc, t / mp.sqrt(n)]
    return log_integral(log_joint, *limits(alternative, -far, 0, far), centres, finest) - total


def binomial(k, n, p0, a, b, alternative):
    k, n, p0, a, b = map(mp.mpf, (k, n, p0, a, b))

    def log_beta(a, b):
        if alternative == "two-sided":
            return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
        a, b, end = (a, b, p0) if alternative == "less" else (b, a, 1 - p0)
        # With rate = exp(-y), poles at 0 become tails.
        start, peak = -mp.log(end), mp.log1p(b / a)
        return log_integral(
            lambda y: -a * y + (b - 1) * mp.log(-mp.expm1(-y)),
            start,
            start + 10 * peak + 100 / a,
            [start, peak],
            min(1 / a, start / (1 + b)),
        )

    return log_beta(a + k, b + n - k) - log_beta(a, b) - k * mp.log(p0) - (n - k) * mp.log1p(-p0)


def correlation(r, n, kappa, alternative):
    """Term by term: the likelihood is a power series in rho r whose moments are beta functions."""
    r, n, shape = mp.mpf(r), mp.mpf(n), 1 / mp.mpf(kappa)
    if n * abs(r) > 200 or abs(r) > 0.98:
        return correlation_by_quadrature(r, n, shape, alternative)
    sign = {"two-sided": 0, "greater": 1, "less": -1}[alternative]
    with mp.workdps(200):
        half, c = (n - 1) / 2, shape + (n - 1) / 2
        even = mp.beta(0.5, c) * mp.hyp2f1(half, half, c + 0.5, r * r)
        slope = 2 * r * (mp.gamma(n / 2) / mp.gamma(half)) ** 2
        odd = slope / c * mp.hyp3f2(1, n / 2, n / 2, 1.5, c + 1, r * r)
        return mp.log((even + sign * odd) / mp.beta(0.5, shape))


def correlation_by_quadrature(r, n, shape, alternative):
    """From Fisher's integral of (cosh w - rho r)^(1 - n) over w > 0, by the trapezoid rule."""

    def log_fisher(product):
        step, total, k = min(mp.sqrt((1 - product) / n) / 2, 0.25), mp.mpf(0.5), 1
        while (term := (1 + (mp.cosh(k * step) - 1) / (1 - product)) ** (1 - n)) > 1e-13:
            total, k = total + term, k + 1
        return mp.log(total * step) + (1 - n) * mp.log(1 - product)

    if n < 12:  # The trapezoid's tail is long here, but the integral is elementary.

        def log_fisher(product):
            return mp.log(mp.diff(lambda x: mp.acos(-x) / mp.sqrt(1 - x * x), product, int(n) - 2))

    def log_joint(z):
        return log_fisher(r * mp.tanh(z)) - (n - 1 + 2 * shape) * mp.log(mp.cosh(z))

    finest = 1 / mp.sqrt(n + shape) / (1 + abs(r) * mp.sqrt(n))
    joint = log_integral(log_joint, *limits(alternative, -40, 0, 40), [0, mp.atanh(r)], finest)
    halves = 1 if alternative == "two-sided" else 2
    return joint - log_fisher(mp.mpf(0)) - mp.log(mp.beta(0.5, shape) / halves)
