"""Reach a verdict on an answer from its evidence. None of the answer's code runs here."""

from bayescourse.checking.judge import draws, fits, models, predictions, values
from bayescourse.checking.judge.examiner import Ask, Examiner
from bayescourse.checking.rubric import AnswerError, Rubric, Verdict

_BY_KIND = {
    "value": values.verdict,
    "draws": draws.verdict,
    "model": models.verdict,
    "prediction": predictions.verdict,
}


def judge(rubric: Rubric, ask: Ask, pictures: bool = False) -> Verdict:
    """Judge one answer. With `pictures`, a wrong model is fitted so that it can be drawn."""
    method = fits.verdict if rubric.followed else _BY_KIND[rubric.kind]
    try:
        return method(Examiner(rubric, ask, pictures))
    except AnswerError as error:
        return Verdict(0.0, error.finding, error.explanation, case=error.case)
