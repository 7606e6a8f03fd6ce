"""A stand-in for running notebooks, for the tests of what happens before and after that."""

import re

from autograder import grader
from autograder.judge import Judged
from autograder.run.sandbox import CellRun
from bayescourse.checking.judge import judge


def judge_work(work, folder, rubrics, setting):
    """Judge the formula that mean_rate returns, in this process. Other answers get nothing."""
    sources = [cell.source for cell in work.cells if cell.is_code]
    formula = re.findall(r"def mean_rate\(k, n\):\n    return (.*)", "\n".join(sources))[-1:]

    def ask(request):
        if request["name"] == "mean_rate" and formula:
            return {"evidence": eval(formula[0], dict(request["data"]))}
        return {"finding": "No answer", "explanation": ""}

    verdicts = {rubric.name: judge(rubric, ask) for rubric in rubrics}
    return Judged(verdicts, list(map(CellRun, sources)), [], [])


def install(monkeypatch):
    monkeypatch.setattr(grader, "judge_work", judge_work)
    monkeypatch.setattr(grader, "_run_model_answer", lambda *_: None)
