"""The notebook that formgrader shows: outputs, verdicts and rubrics, with no live HTML."""

import html
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode, v4

from autograder import cells
from autograder.record.results import Mark
from autograder.run.sandbox import CellRun

_MAX_OUTPUTS = 50
_MAX_TEXT, _MAX_PICTURE = 25_000, 2_000_000


def notebook(
    repaired: NotebookNode, runs: Sequence[CellRun], marks: Sequence[Mark], source: NotebookNode
) -> NotebookNode:
    by_question, remaining = {mark.question: mark for mark in marks}, iter(runs)
    model_answers = {cells.name(cell): cell.source for cell in source.cells}
    shown = []
    for cell in repaired.cells:
        shown.append(cell)
        if cell.cell_type == "code":
            cell.outputs = [_output(kind, content) for kind, content in outputs(next(remaining))]
        elif cells.is_answer(cell) or cells.name(cell) is None:
            cell.source = _inert(cell.source)
        if cells.is_check(cell):
            mark = by_question[str(cells.name(cell))]
            text = f"{mark.points:g} of {mark.maximum:g}. {mark.finding}. {mark.explanation}"
            cell.outputs = [_output("text", text)]
        elif cells.is_written(cell):
            answer, scheme = cells.split_scheme(model_answers[cells.name(cell)])
            text = f"**Rubric**\n\n{scheme}\n\n**A model answer**\n\n{answer}"
            shown.append(v4.new_markdown_cell(re.sub(r"(?m)^", "> ", text)))
    repaired.cells = shown
    return repaired


def _inert(markdown: str) -> str:
    """Render a student's Markdown with its tags, links and pictures left as text.

    The result is one line of HTML, which formgrader passes through. Its class keeps away the
    MathJax of a stock formgrader, in which a formula can make a link.
    """
    renderer = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    renderer.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)
    line = renderer.render(markdown).strip().replace("\n", "&#10;")
    return f'<div class="tex2jax_ignore">{line}</div>'


def _formula(source: str, options: dict[str, bool]) -> str:
    return html.escape(rf"\[{source}\]" if options["display_mode"] else rf"\({source}\)")


def outputs(run: CellRun) -> Iterator[tuple[str, str]]:
    """Yield what a cell showed, taking on trust nothing that the student's process sent."""
    for cause in run.stops.values():
        yield "error", f"Part of this cell was left out. {cause}"
    for item in run.outputs[:_MAX_OUTPUTS] if isinstance(run.outputs, list) else ():
        match item:
            case ["text" | "error" as kind, str(text)]:
                yield kind, text[:_MAX_TEXT].encode(errors="replace").decode()
            case ["png", str(picture)] if re.fullmatch(
                rf"[A-Za-z0-9+/=]{{1,{_MAX_PICTURE}}}", picture
            ):
                yield "png", picture


def _output(kind: str, content: str) -> NotebookNode:
    if kind == "png":
        return v4.new_output("display_data", data={"image/png": content})
    return v4.new_output("stream", name="stdout" if kind == "text" else "stderr", text=content)
