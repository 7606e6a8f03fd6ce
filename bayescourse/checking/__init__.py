"""Judge an answer to an assignment question, for a student's self-check and for grading alike.

`evidence` runs the student's code and returns plain data. `judge` asks for that evidence, and
reaches a verdict from a `rubric` that the student's code never sees.
"""

from bayescourse.checking.self_check import SelfCheck

__all__ = ["SelfCheck"]
