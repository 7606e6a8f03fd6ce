"""Each assignment passes `autograder verify` under a new secret."""

import pytest

from autograder import pipeline
from publishing import assignments
from tests.autograder.desk import Desk


@pytest.mark.slow
@pytest.mark.parametrize("name", assignments.names())
def test_verify(name, tmp_path):
    printed = Desk(pipeline.init(tmp_path / "course"), name).run("verify")
    assert "The model answer gets" in printed
