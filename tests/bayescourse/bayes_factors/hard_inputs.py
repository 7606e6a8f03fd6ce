"""Random inputs that span many orders of magnitude, and a longer sweep against the oracle.

uv run python -m tests.bayescourse.bayes_factors.hard_inputs 300
"""

import sys

import numpy as np

from bayescourse import bayes_factors as bf

from . import oracle

ALTERNATIVES = ("two-sided", "greater", "less")


def spread(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def size(rng, smallest, largest=1e7):
    return round(spread(rng, smallest, rng.choice([30, 1000, largest])))


def signed(rng, value):
    return float(rng.choice([-1, 1]) * value)


def ttest(rng):
    return {
        "t": signed(rng, spread(rng, 0.1, rng.choice([10, 100, 1e4]))),
        "n1": size(rng, 2),
        "n2": size(rng, 2) if rng.random() < 0.5 else None,
        "prior_loc": signed(rng, spread(rng, 0.05, 5)) if rng.random() < 0.6 else 0.0,
        "prior_scale": spread(rng, 1e-4, 1e3 if rng.random() < 0.4 else 1),
        "prior_df": float(rng.choice([1, 3, spread(rng, 0.5, 50), spread(rng, 50, 1e7), np.inf])),
    }


def binomial(rng):
    n, edge = size(rng, 1, 1e9), spread(rng, 1e-9, 0.5)
    p0 = float(rng.choice([edge, 1 - edge, 0.5, rng.uniform(0.05, 0.95)]))
    k = int(rng.choice([0, n, rng.integers(n + 1), rng.binomial(n, p0)]))
    return {"k": k, "n": n, "p0": p0, "a": spread(rng, 0.01, 1e4), "b": spread(rng, 0.01, 1e4)}


def correlation(rng):
    n = size(rng, 3)
    r = rng.choice(
        [1 - spread(rng, 1e-12, 0.1), rng.random(), np.tanh(spread(rng, 0.1, 5) / n**0.5)]
    )
    kappa = rng.choice([1, 2, spread(rng, 1e-6, 1), spread(rng, 1, 100)])
    return {"r": signed(rng, r), "n": n, "kappa": float(kappa)}


GENERATORS = {"ttest": ttest, "binomial": binomial, "correlation": correlation}


def error_against_oracle(test, seed):
    """The error in log BF, relative where that exceeds 1, and the inputs that gave it."""
    inputs = GENERATORS[test](np.random.default_rng(seed)) | {"alternative": ALTERNATIVES[seed % 3]}
    exact = float(getattr(oracle, test)(**inputs))
    return abs(getattr(bf, test)(**inputs).log_bf10 - exact) / max(1, abs(exact)), inputs


if __name__ == "__main__":
    for name in sys.argv[2:] or GENERATORS:
        errors = [error_against_oracle(name, seed) for seed in range(int(sys.argv[1]))]
        print(name, *max(errors, key=lambda pair: np.nan_to_num(pair[0], nan=np.inf)), flush=True)
