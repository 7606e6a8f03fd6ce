"""Whatever the order in which marks arrive, only a marker who saw a mark replaces it."""

import random

import pytest

from autograder.record import counting
from autograder.record.events import Marked
from autograder.record.history import Numbered


@pytest.mark.parametrize("seed", range(20))
def test_the_marks_that_stand_are_those_that_nobody_built_on(seed):
    rng = random.Random(seed)
    for _ in range(50):
        given, parents, own = [], [], {}
        for step in range(1, rng.randint(2, 9)):
            sitting = rng.choice("abc")
            # A sitting builds on its own last mark, and on any others that it has been shown.
            shown = {at for at in range(len(given)) if rng.random() < 0.3}
            shown |= {own[sitting]} if sitting in own else set()
            seen = {
                name: max([0, *(given[at].seen.get(name, 0) for at in shown)]) for name in "abc"
            }
            own[sitting] = len(given)
            given.append(
                Marked(
                    "",
                    "q",
                    "h",
                    "a",
                    9,
                    step,
                    0,
                    "",
                    "",
                    sitting=sitting,
                    seen=seen | {sitting: step},
                )
            )
            parents.append(shown)
        wanted = {given[at].points for at in set(range(len(given))) - set().union(*parents)}
        given += rng.sample(given, 1)
        rng.shuffle(given)
        standing = counting.standing([Numbered(*both) for both in enumerate(given, start=1)])
        assert {mark.event.points for mark in standing} == wanted
