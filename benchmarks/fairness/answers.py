"""Put an assignment's own model answer to the judge: under many seeds, and with changes."""

import contextlib
import io
from dataclasses import replace
from functools import partial
from typing import Any
from unittest import mock

import matplotlib.pyplot as plt

import bayescourse as bc
from autograder import cells
from autograder.course import Assignment
from autograder.prepare import release
from autograder.prepare.references.rubrics import verdict_on
from bayescourse.checking.rubric import Rubric
from benchmarks.fairness.mutants import mutants, same_posterior


class ModelAnswer:
    def __init__(self, assignment: Assignment) -> None:
        code = [c for c in release.read_source(assignment).cells if c.cell_type == "code"]
        self._sources = {cells.name(cell): cell.source for cell in code}
        self.namespace: dict[str, Any] = {"self_check": mock.Mock()}
        plt.switch_backend("agg")
        with contextlib.redirect_stdout(io.StringIO()):
            for cell in code:
                exec(cell.source, self.namespace)

    def failed_seeds(self, rubric: Rubric, seeds: int) -> list[int]:
        """Return the seeds under which the answer to a draws question loses points."""
        failed = []
        for seed in range(1, seeds + 1):
            data = [case | {"seed": seed} if "seed" in case else case for case in rubric.data]
            seeded = {
                name: partial(_seeded, getattr(bc, name), seed) for name in ("fit", "predict")
            }
            with mock.patch.multiple(bc, **seeded):  # type: ignore[call-overload]
                verdict = verdict_on(self.namespace[rubric.name], replace(rubric, data=data))
            if verdict.credit < 1:
                failed.append(seed)
        return failed

    def changes(self, rubric: Rubric) -> tuple[int, list[str]]:
        """Count the changes to a model that alter its posterior, and return those that pass."""
        original, real, missed = self.namespace[rubric.name], 0, []
        for source in mutants(self._sources[rubric.name + cells.ANSWER_SUFFIX]):
            namespace = dict(self.namespace)
            exec(source, namespace)
            mutant = namespace[rubric.name]
            if verdict_on(mutant, rubric).credit < 1:
                real += 1
            elif not all(same_posterior(original, mutant, data) for data in rubric.data):
                real += 1
                missed.append(source)
        return real, missed


def _seeded(function: Any, seed: int, /, *arguments: Any, **keywords: Any) -> Any:
    return function(*arguments, **keywords | {"seed": seed})
