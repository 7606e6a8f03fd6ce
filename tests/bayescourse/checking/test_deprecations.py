"""The self-check shows what is deprecated in her code, and nothing else."""

import warnings

import numpy as np
import pandas as pd
import pytest

from bayescourse.checking import SelfCheck, evidence
from bayescourse.checking.rubric import Rubric
from bayescourse.checking.self_check import pack

CASES = [{"x": 1.0}, {"x": 2.0}]
RUBRIC = Rubric("same", "value", "", "", CASES, [{"value": case["x"]} for case in CASES])


def old_call():
    warnings.warn("old_call is going", DeprecationWarning, stacklevel=2)


def same(x):
    for _ in range(3):
        old_call()
    warnings.warn("only a remark", UserWarning, stacklevel=1)
    warnings.warn_explicit("the library's own", FutureWarning, np.__file__, 1)
    return pd.Series([x], index=["a"])[0]


@pytest.mark.parametrize(
    ("call", "first"),
    [
        (lambda check: check("same"), "✓ same is right on the practice data."),
        (lambda check: check.hand_in(), "✓ same: Correct"),
    ],
)
def test_each_is_shown_once_with_her_line(capsys, recwarn, call, first):
    call(SelfCheck(pack([RUBRIC])))
    printed = capsys.readouterr().out
    assert printed.splitlines()[0] == first
    notes = [line.partition(": ")[2] for line in printed.splitlines() if line.startswith("!")]
    assert notes == ["old_call()", 'return pd.Series([x], index=["a"])[0]']
    assert "FutureWarning: Series.__getitem__" in printed
    assert not recwarn.list


def test_grading_hears_of_none(recwarn):
    request = {"operation": "value", "name": "same", "data": {"x": 1.0}}
    assert evidence.collect(same, request) == {"evidence": 1.0}
    assert not recwarn.list
