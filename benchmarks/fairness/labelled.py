"""Judge the model-labelled answers in ``labelled-answers/`` under several secrets.

Run ``python -m benchmarks.fairness.labelled [NAME ...]``. An answer is labelled right, slip or
wrong. ``parts`` names where a wrong one goes wrong, in the words of `Verdict.parts`.
"""

import argparse
import contextlib
import io
import linecache
import tempfile
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autograder import cells
from autograder.course import Assignment, Course
from autograder.prepare import new_course, references, release
from bayescourse.checking import evidence
from bayescourse.checking.judge import judge
from bayescourse.checking.rubric import Rubric, Verdict
from benchmarks.fairness.answers import ModelAnswer

LABELLED = Path(__file__).with_name("labelled-answers")
SECRETS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", help="default: all")
    parser.add_argument("--secrets", type=int, default=SECRETS)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the courses")
    parser.add_argument("--question", help="only this one")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        roots = [(options.keep or Path(scratch)) / str(n) for n in range(options.secrets)]
        courses = [Course.open(root) if root.exists() else new_course.init(root) for root in roots]
        for name in options.assignments or courses[0].assignment_names():
            tally = _tally([course.assignment(name) for course in courses], options.question)
            print(f"{name}: {', '.join(f'{what} {n}' for what, n in sorted(tally.items()))}")


def _tally(assignments: list[Assignment], only: str | None) -> Counter[str]:
    name, tally = assignments[0].name, Counter[str]()
    keyed = [
        references.as_rubrics(references.hidden(one, lambda _: None), release.edition(one))
        for one in assignments
    ]
    solved, source = ModelAnswer(assignments[0]).namespace, release.read_source(assignments[0])
    models = [c.source for c in source.cells if cells.is_answer(c) and not cells.is_written(c)]
    answers = tomllib.loads((LABELLED / f"{name}.toml").read_text(encoding="utf-8"))["answer"]
    for answer in (answer for answer in answers if only in (None, answer["question"])):
        notebook = dict(solved)
        for code in (*models, answer["code"]):
            _run(code, notebook)
        tally["answers"] += 1
        for rubrics in keyed:
            verdict = _verdict(next(r for r in rubrics if r.name == answer["question"]), notebook)
            for what, is_fair in _outcomes(answer, verdict):
                tally[what] += 1
                if not is_fair:
                    print(f"{name} {answer['question']}, {answer['note']}: {what}.", end=" ")
                    print(f"{verdict.credit:.2f} {verdict.finding} {verdict.parts}", flush=True)
    return tally


def _run(code: str, notebook: dict[str, Any]) -> None:
    filename = f"<cell {hash(code)}>"
    linecache.cache[filename] = (len(code), None, code.splitlines(True), filename)
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(code, filename, "exec"), notebook)


def _verdict(rubric: Rubric, notebook: dict[str, Any]) -> Verdict:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return judge(rubric, lambda asked: evidence.collect(notebook.get(asked["name"]), asked))


def _outcomes(answer: dict[str, Any], verdict: Verdict) -> Iterator[tuple[str, bool]]:
    label = answer["label"]
    yield label, True
    if verdict.is_for_the_marker:
        yield "for the marker", False
    elif label == "right" and verdict.credit < 1:
        yield "right and lost points", False
    elif label == "slip" and verdict.credit < 0.75:
        yield "slip and lost over a quarter", False
    elif label == "wrong" and verdict.credit == 1:
        yield "wrong and got full marks", False
    if label == "wrong" and "parts" in answer:
        yield "single mistake", True
        # The key may call the data by another name than the student's copy does.
        found = {"the likelihood" if "likelihood" in part else part for part in verdict.parts}
        if found != set(answer["parts"]):
            yield "misplaced", False


if __name__ == "__main__":
    main()
