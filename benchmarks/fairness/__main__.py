"""Print the fairness tables of docs/judging.md: ``python -m benchmarks.fairness``."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from autograder import keys
from autograder.course import Assignment
from autograder.prepare import new_course, references, release
from autograder.prepare.references.rubrics import trial, verdict_on
from bayescourse.checking.rubric import Rubric
from benchmarks.fairness import simulated
from benchmarks.fairness.answers import ModelAnswer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", help="default: all")
    parser.add_argument("--questions", type=int, default=40_000, help="simulated right answers")
    parser.add_argument("--seeds", type=int, default=40, help="real seeds for each draws question")
    options = parser.parse_args()
    if options.questions:
        print(
            "| Simulated sampler | Questions | Failed | Closest call |\n| --- | --- | --- | --- |"
        )
        each = -(-options.questions // len(simulated.SAMPLERS))
        for seed, sampler in enumerate(simulated.SAMPLERS, start=100):
            found = simulated.judge_right_answers(sampler, each, seed)
            print(f"| {sampler} | {found.questions:,} | {found.failures} | {found.closest:.2f} |")
    if options.seeds:
        print("\n| | Question | Seeds passed | Other answers passed | Named | Changes caught |")
        print("| --- " * 6 + "|")
        with tempfile.TemporaryDirectory() as folder:
            course = new_course.init(Path(folder))
            for name in options.assignments or course.assignment_names():
                _report(course.assignment(name), options.seeds)


def _report(assignment: Assignment, seeds: int) -> None:
    rubrics = references.as_rubrics(
        references.hidden(assignment, lambda _: None), release.edition(assignment)
    )
    answer = ModelAnswer(assignment)
    questions = {question.name: question for question in keys.load(assignment.key)}
    for question, rubric in ((questions[rubric.name], rubric) for rubric in rubrics):
        if rubric.kind in ("model", "draws"):
            row = [assignment.name, f"`{rubric.name}`", *_row(question, rubric, answer, seeds)]
            print(f"| {' | '.join(row)} |", flush=True)


def _row(question: keys.Question, rubric: Rubric, answer: ModelAnswer, seeds: int) -> list[str]:
    rng = np.random.default_rng(0)
    right = [verdict_on(other, rubric).credit == 1 for other in question.alternatives]
    named = [trial(question, m.answer, rubric, rng).finding == m.name for m in question.mistakes]
    shared = [f"{sum(found)} of {len(found)}" if found else "" for found in (right, named)]
    if rubric.kind == "draws":
        return [f"{seeds - len(answer.failed_seeds(rubric, seeds))} of {seeds}", *shared, ""]
    real, missed = answer.changes(rubric)
    for source in missed:
        print(f"<!-- missed:\n{source}\n-->")
    return ["", *shared, f"{real - len(missed)} of {real}"]


if __name__ == "__main__":
    main()
