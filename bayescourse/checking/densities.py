"""Evaluate a model's log density at given values of named quantities."""

import math
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.infer.util import log_density
from scipy import optimize

from bayescourse import errors
from bayescourse.checking.findings import Finding
from bayescourse.checking.rubric import AnswerError
from bayescourse.compiling.blocks import map_rows
from bayescourse.compiling.compiler import compiled
from bayescourse.compiling.staging import Stage
from bayescourse.errors import ModelFunction
from bayescourse.sampling import sites, target

Points = Mapping[str, np.ndarray]


def require(wanted: Iterable[str], found: Container[str]) -> None:
    if missing := [name for name in wanted if name not in found]:
        raise AnswerError(
            Finding.MISSING_QUANTITY,
            f"There is no quantity called {' or '.join(missing)}. Use the question's names; "
            "in a model, numpyro.deterministic gives a name to a derived quantity.",
        )


def at_points(
    model: ModelFunction, data: dict[str, Any], request: Mapping[str, Any]
) -> dict[str, Any]:
    """Return ``observed`` and, where it can be had, the ``density`` at the request's points.

    A density holds, for each point, whether it is ``inside`` the support, its ``log`` density,
    and the ``derived`` quantities. The first ``request["inside"]`` points should be inside.
    """
    points, shapes = request["points"], request["shapes"]
    errors.check_arguments(model, data)
    with sites.explained(model, data):
        survey = target.survey(model, data)
    require(shapes, survey.shapes)
    for name, shape in shapes.items():
        if math.prod(survey.shapes[name]) != math.prod(shape):
            raise AnswerError(
                Finding.WRONG_SHAPE, f"{name} does not hold as many values as it should."
            )
    derived = [name for name in shapes if name not in points]
    parameters = {name: survey.shapes[name] for name in survey.layout.shapes}
    density = None
    if parameters == {name: x.shape[1:] for name, x in points.items()} and not survey.summed_out:
        with sites.explained(model, data):
            density = _directly(model, data, points, derived)
    elif survey.layout.size == sum(x[0].size for x in points.values()):
        density = _by_change_of_variables(model, data, points, derived, request["inside"])
    return {"observed": bool(survey.plates.keys() - survey.shapes.keys()), "density": density}


def _directly(
    model: ModelFunction, data: dict[str, Any], points: Points, derived: list[str]
) -> Any:
    def evaluate(*values: Any) -> dict[str, Any]:
        point = dict(zip(points, values, strict=True))
        with handlers.seed(rng_seed=0):
            log, trace = log_density(sites.Checked(model), (), data, point)
        inside = [jnp.all(trace[name]["fn"].support(value)) for name, value in point.items()]
        quantities = _joined(trace[name]["value"] for name in derived)
        return {"inside": jnp.all(jnp.array(inside)), "log": log, "derived": quantities}

    return map_rows(evaluate, *points.values())


def _by_change_of_variables(
    model: ModelFunction, data: dict[str, Any], points: Points, derived: list[str], inside: int
) -> dict[str, np.ndarray] | None:
    """Solve for the model's own parameters at each point, and correct by the Jacobian."""
    evaluate, size = _mapping(model, data, list(points), derived)
    goals = np.concatenate([x.reshape(len(x), -1) for x in points.values()], axis=1)
    rows, start = [], np.zeros(size)
    for number, goal in enumerate(goals):
        root = _solve(evaluate, goal, start)
        if root is None and number < inside:
            return None
        if number == 0 and root is not None:
            start = root
        _, jacobian, potential, quantities = evaluate(start if root is None else root)
        rows.append((root is not None, -potential - np.linalg.slogdet(jacobian)[1], quantities))
    return dict(
        zip(("inside", "log", "derived"), map(np.array, zip(*rows, strict=True)), strict=True)
    )


def _mapping(
    model: ModelFunction, data: dict[str, Any], named: list[str], derived: list[str]
) -> tuple[Callable[[np.ndarray], list[np.ndarray]], int]:
    """Compile the named quantities, their Jacobian, the potential and the derived quantities."""
    posterior = target.prepare(model, data, pointwise_limit=-1)
    structure, numbers = posterior.structure, posterior.numbers

    def quantities(vector: Any, names: list[str]) -> Any:
        found = dict(zip(structure.reported, structure.report(numbers.report, vector), strict=True))
        return _joined(found["posterior", name] for name in names)

    def everything(vector: Any) -> list[Any]:
        (potential,) = structure.potential(numbers.potential, vector)
        jacobian = jax.jacfwd(lambda x: quantities(x, named))(vector)
        return [quantities(vector, named), jacobian, potential, quantities(vector, derived)]

    origin = np.zeros(structure.layout.size)
    stage = Stage(everything, origin)
    program, inputs = stage.program(stage.outputs)
    constants = stage.evaluator(inputs)()
    run = compiled("plain", program.key, program, constants, origin).result()
    return lambda vector: [np.asarray(x) for x in run(constants, vector)], len(origin)


def _solve(evaluate: Callable[..., Any], goal: np.ndarray, start: np.ndarray) -> np.ndarray | None:
    scale = np.abs(goal) + 1e-6

    def gap(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value, jacobian, *_ = evaluate(vector)
        return (value - goal) / scale, jacobian / scale[:, np.newaxis]

    options = {"xtol": 1e-14, "ftol": 1e-14, "maxiter": 200, "factor": 1.0}
    for guess in (start, np.full_like(start, 0.1)):
        with np.errstate(all="ignore"):
            found = optimize.root(gap, guess, jac=True, method="lm", options=options)
        if np.abs(found.fun).max() < 1e-9:
            return found.x
    return None


def _joined(values: Iterable[Any]) -> Any:
    return jnp.concatenate([jnp.zeros(0), *map(jnp.ravel, values)])
