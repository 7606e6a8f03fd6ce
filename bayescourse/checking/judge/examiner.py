"""Ask for the evidence about one answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayescourse.checking.findings import Finding
from bayescourse.checking.rubric import AnswerError, Rubric

Ask = Callable[[dict[str, Any]], Mapping[str, Any]]
"""Passes a request to `evidence.collect`, wherever the answer lives, and returns its reply."""

Found = Sequence[Mapping[str, Any]]
"""The evidence on each data set."""


@dataclass(frozen=True)
class Examiner:
    rubric: Rubric
    ask: Ask
    pictures: bool = False
    always: Mapping[str, Any] = field(default_factory=dict)  # is added to each request

    @property
    def cases(self) -> range:
        return range(len(self.rubric.data))

    def evidence(self, operation: str, case: int, **details: Any) -> Any:
        request = {"operation": operation, "name": self.rubric.name, "data": self.rubric.data[case]}
        reply = self.ask({**request, **self.always, **details})
        if "evidence" not in reply:
            text, line = str(reply["explanation"]), reply.get("line")
            if line and line not in text:
                text = f"{text.rstrip('.')}. See `{line}`."
            raise AnswerError(str(reply["finding"]), text, case)
        return reply["evidence"]

    def shapes(self, case: int) -> dict[str, list[int]]:
        expected = self.rubric.expected[case]
        return expected.get("posterior", expected)["shapes"]

    def draws(self, case: int, operation: str = "draws", **details: Any) -> dict[str, Any]:
        """Return the ``draws``, if there are any, with what else is known of them."""
        found = self.evidence(operation, case, shapes=self.shapes(case), **details)
        if "draws" in found or "fit" not in found:
            found["draws"] = {name: found["draws"][name] for name in self.shapes(case)}
            for name, values in found["draws"].items():
                if not (values.size and np.isfinite(values).all()):
                    text = f"The draws of {name} are empty, NaN or infinite."
                    raise AnswerError(Finding.NOT_NUMBERS, text, case)
        return found
