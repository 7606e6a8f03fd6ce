"""Find which priors, and which parts of the likelihood, make a model differ from the question's.

A term that she shares with the reference is right. The rest are told apart by what the gap between
the two densities depends on, which is the same in any parameterisation.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from bayescourse.checking.findings import Finding
from bayescourse.checking.judge import factors
from bayescourse.checking.judge.gaps import Gaps
from bayescourse.checking.rubric import Case, Lack

Role = Literal["prior", "likelihood", "derived"]
_WEIGHTS = {"prior": 9, "likelihood": 9, "derived": 2}
_OTHER = "is not the one that the question states"
_LACKS = {
    Lack.NAME: (
        Finding.MISSING_QUANTITY,
        "There is no quantity called {}. numpyro.deterministic gives a name to a derived one",
    ),
    Lack.SHAPE: (Finding.WRONG_SHAPE, "{} does not hold as many values as it should"),
    Lack.FREEDOM: (Finding.WRONG_PRIOR, "{} should be free to vary, and is tied to other values"),
    Lack.SMOOTHNESS: (Finding.WRONG_PRIOR, "The prior of {} puts a lump on one single value"),
}


@dataclass(frozen=True)
class Part:
    role: Role
    name: str

    def __str__(self) -> str:
        return (
            f"the {'derived quantity' if self.role == 'derived' else f'{self.role} of'} {self.name}"
        )


@dataclass(frozen=True)
class Fault:
    finding: Finding
    text: str
    sites: Sequence[str] = field(default_factory=list)  # of hers, whose lines to quote


def parts_of(case: Case) -> list[Part]:
    names = case["posterior"]["shapes"]
    return [
        *(Part("prior", name) for name in case["points"]),
        *(Part("likelihood", term["sites"][0]) for term in case["density"]["likelihood"]),
        *(Part("derived", name) for name in names if name not in case["points"]),
    ]


def share_right(case: Case, wrong: Sequence[Part]) -> float:
    """The priors together weigh as much as the likelihood, and derived quantities far less."""
    parts = parts_of(case)
    weights = {p: _WEIGHTS[p.role] / sum(q.role == p.role for q in parts) for p in parts}
    return sum(weight for part, weight in weights.items() if part not in wrong) / sum(
        weights.values()
    )


def faults(found: Sequence[Mapping[str, Any]], expected: Sequence[Case]) -> dict[Part, Fault]:
    searches = [_Search(own, case) for own, case in zip(found, expected, strict=True)]
    is_split_false = _is_split_false(searches)
    placed: dict[Part, Fault] = {}
    for search in searches:
        for part, fault in search.faults(is_split_false):
            placed.setdefault(part, fault)
    if not placed:
        placed = dict([max(searches, key=lambda search: search.gaps.differs).likeliest()])
    order = [part for case in expected for part in parts_of(case)]
    return dict(sorted(placed.items(), key=lambda item: order.index(item[0])))


def _is_split_false(searches: Sequence["_Search"]) -> bool:
    """Whether her priors and likelihood are mixed up, while her mistake ignores the data."""
    first = searches[0]
    for other in searches[1:]:
        twins = factors.twins(first.case, other.case)
        shared = (twins >= 0) & first.gaps.usable & other.gaps.usable[twins]
        if shared.sum() >= factors.LEAST_SHARED:
            total, likelihood = (
                first.gaps.varies(Gaps.between(mine, theirs[twins]), shared)
                for mine, theirs in (
                    (first.gaps.total, other.gaps.total),
                    (first.likelihood_gap, other.likelihood_gap),
                )
            )
            is_mixed = any(term["is_mixed"] for term in first.gaps.hers["likelihood"])
            # The gap of a likelihood that is only integrated or summed may ignore the data too.
            return not total and (likelihood or (is_mixed and bool(first.unmatched_priors())))
    return False


class _Search:
    """On one data set."""

    def __init__(self, found: Mapping[str, Any], case: Case) -> None:
        self._found, self.case, self._names = found, case, list(case["points"])
        self.gaps = Gaps.of(found["density"], case["density"])
        with np.errstate(invalid="ignore"):
            hers, wanted = (
                sum((term["log"] for term in density["likelihood"]), np.zeros(len(case["varied"])))
                for density in (self.gaps.hers, self.gaps.wanted)
            )
        self.likelihood_gap = Gaps.between(hers, wanted)

    def faults(self, is_split_false: bool) -> Iterator[tuple[Part, Fault]]:
        yield from self._lacks()
        yield from self._supports()
        prior_gap = self.gaps.total
        if self.gaps.varies(self.gaps.total):
            moving = self._moving(self.gaps.total)
            is_involved = moving & self._moving(self.likelihood_gap) or not moving
            if self.gaps.varies(self.likelihood_gap) and is_involved and not is_split_false:
                yield from self._likelihoods()
                prior_gap = Gaps.between(self.gaps.total, self.likelihood_gap)
            yield from self._priors(prior_gap)
        yield from self._derived()

    def likeliest(self) -> tuple[Part, Fault]:
        """For a difference so slight, or so far out, that no single part shows it."""
        excess = self.gaps.excess
        return self._prior(
            max(self._names, key=lambda n: excess(self.gaps.total, self._axis(n)).max())
        )

    def unmatched_priors(self) -> list[str]:
        hers, wanted = self.gaps.hers["priors"], self.gaps.wanted["priors"]
        return [
            name
            for name in self._names
            if name not in hers or name not in wanted or not self._agree(hers[name], wanted[name])
        ]

    def _axis(self, name: str) -> np.ndarray:
        """The points that differ from one another in this quantity alone."""
        return np.asarray(self.case["varied"] == self._names.index(name))

    def _moving(self, gap: np.ndarray) -> set[str]:
        """The quantities that a gap depends on, or may."""
        return {
            name
            for name in self._names
            if (self.gaps.usable & self._axis(name)).sum() < 2
            or self.gaps.varies(gap, self._axis(name))
        }

    def _agree(self, hers: np.ndarray, wanted: np.ndarray) -> bool:
        return not self.gaps.varies(Gaps.between(hers, wanted))

    def _prior(
        self, name: str, finding: Finding = Finding.WRONG_PRIOR, how: str = _OTHER
    ) -> tuple[Part, Fault]:
        sites = self._found["sources"].get(name, [])
        return Part("prior", name), Fault(finding, f"The prior of {name} {how}", sites)

    def _lacks(self) -> Iterator[tuple[Part, Fault]]:
        for name in self.case["posterior"]["shapes"]:
            if name in self._found["lacking"]:
                finding, text = _LACKS[self._found["lacking"][name]]
                part = Part("prior" if name in self._names else "derived", name)
                sites = self._found["sources"].get(name, [name])
                yield part, Fault(finding, text.format(name), sites)

    def _supports(self) -> Iterator[tuple[Part, Fault]]:
        hers, ruled_out = self.gaps.hers, self.gaps.ruled_out
        for name, log in hers["priors"].items():
            if name in self._names and (ruled_out & np.isneginf(log)).any():
                yield self._prior(name, Finding.WRONG_SUPPORT, "rules out values that are possible")
        for log in hers["priors"].values():
            ruled_out = ruled_out & ~np.isneginf(log)
        if any((ruled_out & np.isneginf(term["log"])).any() for term in hers["likelihood"]):
            yield from self._likelihoods()
            return
        for name in self._names:
            axis = self._axis(name)
            if (self.gaps.let_in & axis).any():
                yield self._prior(name, Finding.WRONG_SUPPORT, "allows values that are impossible")
            elif (ruled_out & axis).any() and (self.gaps.usable & axis).any():
                yield self._prior(name, Finding.WRONG_SUPPORT, "rules out values that are possible")

    def _priors(self, gap: np.ndarray) -> Iterator[tuple[Part, Fault]]:
        unmatched, moving = (
            self.unmatched_priors(),
            self._moving(gap) & self._moving(self.gaps.total),
        )
        explained: set[str] = set()
        # A wrong prior also moves the gap along the quantities that it is conditional on.
        for name in reversed(self._names):
            is_apart = name in self.gaps.hers["priors"] or name not in explained
            if name in unmatched and name in moving and is_apart:
                yield self._prior(name)
                explained |= self._moving(self.gaps.wanted["priors"].get(name, self.gaps.total))

    def _likelihoods(self) -> Iterator[tuple[Part, Fault]]:
        left, wanted = list(self.gaps.hers["likelihood"]), self.gaps.wanted["likelihood"]
        wrong = []
        for term in wanted:
            twins = [at for at, own in enumerate(left) if self._agree(own["log"], term["log"])]
            if twins:
                del left[twins[0]]
            elif self._moving(term["log"]) & self._moving(self.likelihood_gap):
                wrong.append(term)
        sites = [site for own in left for site in own["sites"]]
        for term in wrong or wanted:
            name = term["sites"][0]
            subject = f"The likelihood of {name}" if wrong and len(wanted) > 1 else "The likelihood"
            fault = Fault(Finding.WRONG_LIKELIHOOD, f"{subject} {self._how()}", sites)
            if term["is_mixed"]:
                fault = replace(fault, text=f"The likelihood, or a level just above it, {_OTHER}")
            if self._found["lacking"].keys() & self._moving(term["log"]):
                fault = Fault(Finding.WRONG_LIKELIHOOD, "So the likelihood cannot be right either")
            if not self.gaps.hers["likelihood"]:
                text = "No sample statement has obs=, so the data never enter as observations"
                fault = Fault(Finding.NO_OBSERVED_DATA, text)
            yield Part("likelihood", name), fault

    def _how(self) -> str:
        hers, wanted = (x["moments"][self.gaps.usable] for x in (self.gaps.hers, self.gaps.wanted))
        data, mean, spread = np.isclose(hers, wanted, rtol=1e-4).all(axis=0)
        if not (data and hers.size and np.isfinite([hers, wanted]).all()):
            return _OTHER
        if not mean:
            return "does not have the mean that the question states"
        return _OTHER if spread else "has the right mean, but not the right spread"

    def _derived(self) -> Iterator[tuple[Part, Fault]]:
        first, shapes = 0, self.case["posterior"]["shapes"]
        for name in (name for name in shapes if name not in self._names):
            if self.gaps.derived_differ(slice(first, first := first + math.prod(shapes[name]))):
                text = f"{name} is not derived as the question states"
                sites = self._found["sources"].get(name, [])[-1:]
                yield Part("derived", name), Fault(Finding.WRONG_DERIVED_QUANTITY, text, sites)
