"""Turn a model and its data into what the sampler needs."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import jax
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to
from numpyro.infer.util import potential_energy

from bayescourse import errors
from bayescourse.compiling import indices
from bayescourse.compiling.staging import Program, Stage
from bayescourse.errors import ModelError, ModelFunction
from bayescourse.sampling import sites
from bayescourse.sampling.lean import LeanPriors


@dataclass(frozen=True)
class Layout:
    """Where each parameter lies in the sampler's flat, unconstrained vector."""

    shapes: dict[str, tuple[int, ...]]

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    @cached_property
    def slices(self) -> dict[str, slice]:
        ends = np.cumsum([0, *map(math.prod, self.shapes.values())]).tolist()
        return dict(zip(self.shapes, map(slice, ends, ends[1:]), strict=False))

    def unpack(self, vector: Any) -> dict[str, Any]:
        return {name: vector[at].reshape(self.shapes[name]) for name, at in self.slices.items()}


class Survey(NamedTuple):
    """A model's sites, before any density is computed."""

    layout: Layout
    density_model: ModelFunction
    summed_out: bool
    shapes: dict[str, tuple[int, ...]]  # of parameters and deterministic sites
    plates: dict[str, tuple[str | None, ...]]  # of those and of observations


@dataclass(frozen=True)
class Structure:
    """All that data sets with the same shapes share."""

    layout: Layout
    potential: Program
    report: Program
    reported: tuple[tuple[str, str], ...]  # the group and name of each output of `report`
    plates: dict[str, tuple[str | None, ...]]

    @cached_property
    def key(self) -> Any:
        keys = (self.potential.key, self.report.key)
        return id(self) if None in keys else (*keys, self.reported, repr(self.layout))


@dataclass(frozen=True)
class Numbers:
    """The values that one data set gives to a `Structure`."""

    potential: list[Any]
    report: list[Any]
    observed: dict[str, Any]


@dataclass(frozen=True)
class Target:
    """A posterior distribution, ready to be sampled."""

    model: ModelFunction
    data: Mapping[str, Any]
    structure: Structure
    compute_numbers: Callable[[], Numbers]

    @cached_property
    def numbers(self) -> Numbers:
        return self.compute_numbers()

    def unconstrain(self, values: Mapping[str, Any]) -> np.ndarray:
        """Place named parameter values in the flat vector, with NaN for the others."""
        layout = self.structure.layout
        if unknown := sorted(set(values) - set(layout.shapes)):
            raise ModelError(f"init names {unknown}, but the parameters are {list(layout.shapes)}.")
        with sites.explained(self.model, self.data):
            trace = sites.run(self.model, self.data, values)
        vector = np.full(layout.size, np.nan)
        for name in values:
            free = biject_to(trace[name]["fn"].support).inv(trace[name]["value"])
            vector[layout.slices[name]] = np.ravel(free)
        return vector

    def explain_failure(self, init: Mapping[str, Any] | None) -> NoReturn:
        """Find the site that leaves the posterior with no finite density."""
        with sites.explained(self.model, self.data):
            for site in sites.run(self.model, self.data, init).values():
                if site["type"] == "sample":
                    errors.check_values(site)
        raise ModelError(
            "No starting point has a finite log density and gradient. Look for a square root or "
            "logarithm of zero, also in a masked value or the unused branch of jnp.where, or "
            f"give starting values with init.{errors.nan_hint(self.data)}"
        )


def prepare(model: ModelFunction, data: Mapping[str, Any], pointwise_limit: float) -> Target:
    """Trace the model. Report log likelihoods if there are at most `pointwise_limit` of them."""
    errors.check_arguments(model, data)
    with sites.explained(model, data):
        return sites.with_usable_data(lambda data: _prepare(model, data, pointwise_limit), data)


def _prepare(model: ModelFunction, data: Mapping[str, Any], pointwise_limit: float) -> Target:
    layout, density_model, summed_out, shapes, plates = survey(model, data)

    def evaluate(vector: jax.Array) -> Any:
        with handlers.seed(rng_seed=0), handlers.trace() as trace:
            potential = potential_energy(density_model, (), data, layout.unpack(vector), summed_out)
        observed = {name: site for name, site in trace.items() if sites.is_observation(site)}
        # A quantity that depends on a summed-out site has gained an axis, and has no one value.
        report = {
            ("posterior", name): trace[name]["value"]
            for name, shape in shapes.items()
            if np.shape(trace[name]["value"]) == shape
        }
        count = sum(np.size(site["value"]) for site in observed.values())
        if count <= pointwise_limit and not summed_out:
            for name, site in observed.items():
                report["log_likelihood", name] = site["fn"].log_prob(site["value"])
        reported.extend(report)
        return potential, list(report.values()), {n: s["value"] for n, s in observed.items()}

    reported: list[tuple[str, str]] = []
    stage = Stage(evaluate, np.zeros(layout.size))
    potential_out, report_out, observed_out = stage.outputs
    potential, potential_inputs = stage.program([potential_out])
    report, report_inputs = stage.program(report_out)
    observed = {name: atom for name, atom in observed_out.items() if not stage.varies(atom)}
    positions, check_positions = indices.lookups(stage)
    evaluator = stage.evaluator((potential_inputs, report_inputs, observed, positions))

    def compute_numbers() -> Numbers:
        *numbers, position_values = evaluator()
        check_positions(position_values)
        return Numbers(*numbers)

    structure = Structure(layout, potential, report, tuple(reported), plates)
    return Target(model, data, structure, compute_numbers)


def survey(model: ModelFunction, data: Mapping[str, Any]) -> Survey:
    """Learn the model's sites and shapes from a run on placeholders, which compiles nothing."""
    found = []

    def look() -> None:
        trace = sites.run(model, data)
        shapes = {
            name: np.shape(site["value"])
            for name, site in trace.items()
            if sites.is_parameter(site) or site["type"] == "deterministic"
        }
        parameters = [name for name in shapes if sites.is_parameter(trace[name])]
        layout = Layout({name: sites.free_shape(trace[name], shapes[name]) for name in parameters})
        named = [name for name in trace if name in shapes or sites.is_observation(trace[name])]
        plates = {name: sites.plate_names(trace[name]) for name in named}
        lean = LeanPriors(sites.Checked(model))
        density_model = summing_out(lean, trace)
        found.append(Survey(layout, density_model, density_model is not lean, shapes, plates))

    jax.make_jaxpr(look)()
    if found[0].layout.size == 0:
        raise ModelError(
            "The model has no continuous parameter to estimate. Give one a prior with "
            "numpyro.sample, without obs=."
        )
    return found[0]


def summing_out(model: ModelFunction, trace: sites.Trace) -> ModelFunction:
    """Sum over the discrete sites that have no data, as NumPyro's NUTS does."""
    discrete = [site for site in trace.values() if sites.is_discrete_latent(site)]
    if not discrete:
        return model
    from numpyro.contrib.funsor import config_enumerate, enum
    from numpyro.util import _validate_model

    for site in discrete:
        if site["infer"].get("enumerate") != "parallel":
            warnings.warn(
                f"Site '{site['name']}' is discrete and has no data, so it is summed out. If it is "
                "observed, add obs=... and put its values in the data. If it is not, add "
                "infer={'enumerate': 'parallel'} to say so.",
                stacklevel=1,
            )
    _validate_model(trace, plate_warning="error")
    frames = [frame for site in trace.values() for frame in site.get("cond_indep_stack", ())]
    return enum(config_enumerate(model), min([0, *(frame.dim or 0 for frame in frames)]) - 1)
