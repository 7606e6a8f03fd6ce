"""The answers that the Colab rehearsal hands in."""

import pytest

from autograder import cells
from publishing import assignments, colab


def coded_answers(name):
    notebook = colab.solved(name, assignments.released(name, print))
    return [c.source for c in notebook.cells if cells.is_answer(c) and c.cell_type == "code"]


@pytest.mark.parametrize("name", sorted(file.stem for file in colab.OTHER_ANSWERS.glob("*.toml")))
def test_they_replace_every_model_answer_which_is_used_without_them(name, monkeypatch, tmp_path):
    others = coded_answers(name)
    monkeypatch.setattr(colab, "OTHER_ANSWERS", tmp_path)
    models = coded_answers(name)
    assert set(others).isdisjoint(models)
    assert "NotImplementedError" not in "".join(others + models)
