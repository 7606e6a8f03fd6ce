"""Find hand-ins whose written answers or own code are alike far beyond what the class shares.

A text is cut into overlapping runs of words. A run is rare if few hand-ins have it and the
assignment does not. Two texts are alike if the rare runs that both have are many, and are a large
part of one of them. Names in code all count as one word, so that renaming changes nothing.
"""

import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder.pictures import NAME
from autograder.record.results import Result

ALL_CODE = ""
_MOST_CHARACTERS = 20_000
_FEW = (4, 40)  # hand-ins, however small or large the class
# Strings and comments, what follows a dot, names, numbers, and single signs.
_CODE_WORD = re.compile(r"""#.*|"[^"\n]*"|'[^'\n]*'|\.?[^\W\d]\w*|[\d.]+|\S""")
# A script that leaves no spaces has a word in each sign.
_TEXT_WORD = re.compile(rf"{NAME}|[\u2e80-\u9fff\u0e00-\u0e7f]|\w+")
# What repair says about an answer, in square brackets, is no part of it.
_REMARK = re.compile(r"(?m)^\[.*\]$")

Side = list[tuple[str, bool]]  # a text in stretches, and whether the other has each


@dataclass(frozen=True)
class _Kind:
    is_code: bool
    run: int  # words
    least_runs: int
    least_share: float
    one_in: int  # a run is rare if at most one hand-in in so many has it


_TEXT = _Kind(is_code=False, run=5, least_runs=15, least_share=0.4, one_in=2)
_ANSWER_CODE = _Kind(is_code=True, run=12, least_runs=70, least_share=0.6, one_in=10)
_CODE = _Kind(is_code=True, run=12, least_runs=120, least_share=0.3, one_in=10)


@dataclass(frozen=True)
class Part:
    question: str
    sides: tuple[Side, Side]


@dataclass
class Likeness:
    students: list[str]
    is_one_file: bool = False
    questions: dict[str, int] = field(default_factory=dict)  # with the number of shared runs
    parts: list[Part] = field(default_factory=list)


def find(
    students: Sequence[str], load: Callable[[str], Result], handed_out: str, shown: int
) -> list[Likeness]:
    """Return the most alike first, with their texts in the first `shown`.

    Give one student for each hand-in. `handed_out` is the assignment's text and code, with the
    model answers' code. Only runs are kept in memory.
    """
    runs: dict[tuple[str, _Kind], dict[str, Any]] = defaultdict(dict)
    given = {
        kind: np.unique(_runs(handed_out, kind, len(handed_out))[0])
        for kind in (_TEXT, _ANSWER_CODE, _CODE)
    }
    copies = defaultdict(list)
    for student in students:
        result = load(student)
        texts, own = _texts(result), {}
        for question, (kind, text) in texts.items():
            every = np.unique(_runs(text, kind)[0])
            own[question, kind] = np.setdiff1d(every, given[kind], True), len(every)
        # Right answers in code alone can make two files the same.
        has_written = any(text for kind, text in texts.values() if not kind.is_code)
        if has_written or any(len(x) >= kind.least_runs for (_, kind), (x, _) in own.items()):
            copies[result.digest].append(student)
            for part in own if len(copies[result.digest]) == 1 else ():
                runs[part][student] = own[part]
    pairs: dict[tuple[str, str], Likeness] = {}
    for (question, kind), of_each in runs.items():
        for first, second, count in _pairs(of_each, kind, len(students)):
            pairs.setdefault((first, second), Likeness([first, second])).questions[question] = count
    found = [Likeness(same, True) for same in copies.values() if len(same) > 1]
    found += sorted(pairs.values(), key=lambda pair: -sum(pair.questions.values()))
    for likeness in found[:shown]:
        likeness.parts = list(_parts(likeness, *(_texts(load(x)) for x in likeness.students[:2])))
    return found


def _texts(result: Result) -> dict[str, tuple[_Kind, str]]:
    answered = {name: x for name, x in result.written.items() if name not in result.unanswered}
    texts = {name: (_TEXT, _REMARK.sub("", text).strip()) for name, text in answered.items()}
    texts |= {name: (_ANSWER_CODE, code) for name, code in result.code.items()}
    return texts | {ALL_CODE: (_CODE, "\n\n".join(dict.fromkeys(result.code.values())))}


def _runs(
    text: str, kind: _Kind, most: int = _MOST_CHARACTERS
) -> tuple[np.ndarray, list[re.Match[str]]]:
    """Return a hash of the run that starts at each word, and the words."""
    found = list((_CODE_WORD if kind.is_code else _TEXT_WORD).finditer(text[:most]))
    words = [
        word[0].casefold() if not kind.is_code else word[0].replace("'", '"') for word in found
    ]
    if kind.is_code:
        words = ["" if x.isidentifier() and not keyword.iskeyword(x) else x for x in words]
    runs = zip(*(words[at:] for at in range(kind.run)), strict=False)
    return np.fromiter(map(hash, runs), np.int64), found


def _pairs(
    of_each: dict[str, tuple[np.ndarray, int]], kind: _Kind, size: int
) -> Iterator[tuple[str, str, int]]:
    students = list(of_each)
    runs = np.concatenate([own for own, _ in of_each.values()])
    owners = np.repeat(np.arange(len(students)), [len(own) for own, _ in of_each.values()])
    order = np.argsort(runs, kind="stable")
    _, starts, counts = np.unique(runs[order], return_index=True, return_counts=True)
    is_rare = (counts > 1) & (counts <= np.clip(size // kind.one_in, *_FEW))
    owners = owners[order]
    circles = Counter(
        tuple(owners[start : start + count].tolist())
        for start, count in zip(starts[is_rare], counts[is_rare], strict=True)
    )
    shared: Counter[tuple[int, int]] = Counter()
    for circle, count in circles.items():
        for at, first in enumerate(circle):
            for second in circle[at + 1 :]:
                shared[first, second] += count
    for (first, second), count in shared.items():
        shorter = min(of_each[students[first]][1], of_each[students[second]][1])
        if count >= max(kind.least_runs, kind.least_share * shorter):
            yield students[first], students[second], count


def _parts(
    likeness: Likeness, first: dict[str, tuple[_Kind, str]], second: dict[str, tuple[_Kind, str]]
) -> Iterator[Part]:
    for question, (kind, text) in first.items():
        is_in_all_code = kind is _ANSWER_CODE and ALL_CODE in likeness.questions
        if question in likeness.questions and not is_in_all_code:
            other = second[question][1]
            yield Part(question, (_side(text, other, kind), _side(other, text, kind)))


def _side(text: str, other: str, kind: _Kind) -> Side:
    runs, words = _runs(text, kind)
    spans: list[list[int]] = []
    for at in np.flatnonzero(np.isin(runs, _runs(other, kind)[0])):
        start, end = words[at].start(), words[at + kind.run - 1].end()
        if spans and start <= spans[-1][1]:
            spans[-1][1] = end
        else:
            spans.append([start, end])
    edges = [0, *(edge for span in spans for edge in span), _MOST_CHARACTERS]
    return [(text[edges[at] : edges[at + 1]], at % 2 == 1) for at in range(len(edges) - 1)]
