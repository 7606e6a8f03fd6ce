"""The notebook that formgrader shows: her cells, verdicts and mark schemes, with no live HTML."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode, v4

from autograder import cells
from autograder.edition import Edition, Item
from autograder.pictures import NAME
from autograder.record.results import AutoMark
from autograder.repair import Work, code
from autograder.repair.reading import Cell, Picture
from autograder.run.sandbox import CellRun

_SHOWN_PICTURES = (
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "image/bmp",
    "image/svg+xml",
)


def compose(
    work: Work,
    runs: Sequence[CellRun],
    verdicts: Sequence[AutoMark],
    edition: Edition,
    model_answers: Mapping[str, str],
) -> NotebookNode:
    last = len(work.cells) - 1
    boxes: dict[int, list[NotebookNode]] = defaultdict(list)
    by_question = {verdict.question: verdict for verdict in verdicts}
    in_code = {cell.name for cell in edition.cells if cell.is_code}
    marked_in_place: dict[int, Item] = {}
    for item in edition.items:
        if item.is_written:
            answer = work.written[item.name]
            box = boxes[last if answer.place is None else answer.place]
            if answer.code:
                marked_in_place[answer.code[-1]] = item
            else:
                hers = v4.new_markdown_cell(_inert(answer.text, work.pictures))
                box.append(_to_mark(hers, item))
            box.append(_scheme(item, model_answers[item.name], item.name in in_code))
        else:
            places = [at for at, cell in enumerate(work.cells) if item.name in code.checks(cell)]
            boxes[max(places, default=last)] += _coded(item, by_question[item.name])
    given = {cell.source for cell in edition.cells if cell.role == "given"}
    answers, remaining = [answer.text for answer in work.written.values()], iter(runs)
    shown: list[NotebookNode] = []
    for at, cell in enumerate(work.cells):
        if at in marked_in_place:
            shown += _code_to_mark(cell, next(remaining), marked_in_place[at], work.pictures)
        elif cell.is_code:
            shown += _code(cell, next(remaining))
        elif cell.source in given:
            shown.append(v4.new_markdown_cell(_with_pictures(cell.source, work.pictures)))
        elif cell.source.strip() not in (*answers, cells.PLACEHOLDER):
            shown.append(v4.new_markdown_cell(_inert(cell.source, work.pictures)))
        shown += boxes[at]
    return v4.new_notebook(cells=shown, metadata={"kernelspec": cells.KERNEL})


def _code(cell: Cell, run: CellRun) -> Iterator[NotebookNode]:
    shown = _as_run(cell, run)
    if shown.outputs or not re.fullmatch(r'\s*self_check\("\w+"\)\s*', cell.source):
        yield shown


def _as_run(cell: Cell, run: CellRun) -> NotebookNode:
    stops = [("error", f"Part of this cell was left out. {cause}") for cause in run.stops.values()]
    outputs = [_output(kind, content) for kind, content in (*stops, *run.shown())]
    return v4.new_code_cell(cell.source, outputs=outputs)


def _code_to_mark(
    cell: Cell, run: CellRun, item: Item, pictures: Mapping[str, Picture]
) -> Iterator[NotebookNode]:
    yield _to_mark(_as_run(cell, run), item)
    if cell.displayed and all(kind != "png" for kind, _ in run.shown()):
        saved = (
            f"[Grading did not show this, but the notebook was saved with it:]\n\n{cell.displayed}"
        )
        yield v4.new_markdown_cell(_inert(saved, pictures))


def _coded(item: Item, verdict: AutoMark) -> Iterator[NotebookNode]:
    points = (
        "No points yet" if verdict.is_for_the_marker else f"{verdict.points:g} of {item.maximum:g}"
    )
    text = f"{points}. {verdict.finding}. {verdict.explanation}"
    if verdict.evidence:
        text += f"\n\nNot shown to the student. {verdict.evidence}"
    check = v4.new_code_cell(f'self_check("{item.name}")', outputs=[_output("text", text)])
    yield cells.tagged(check, item.name, grade=True, points=item.maximum)
    comment = v4.new_markdown_cell(f"Your comment on `{item.name}`:")
    yield cells.tagged(comment, item.name + cells.ANSWER_SUFFIX, solution=True)


def _to_mark(hers: NotebookNode, item: Item) -> NotebookNode:
    return cells.tagged(hers, item.name, solution=True, grade=True, points=item.maximum)


def _scheme(item: Item, model_answer: str, is_code: bool) -> NotebookNode:
    answer, scheme = cells.split_scheme(model_answer)
    if is_code:
        answer, scheme = f"~~~~python\n{answer}\n~~~~", re.sub(r"(?m)^ *#+ ?", "", scheme)
    text = f"**Mark scheme for `{item.name}`**\n\n{scheme}\n\n**A model answer**\n\n{answer}"
    return v4.new_markdown_cell(re.sub(r"(?m)^", "> ", text))


def _inert(markdown: str, pictures: Mapping[str, Picture]) -> str:
    """Render a student's Markdown with its tags and links left as text, and only her own pictures.

    The result is one line of HTML, which formgrader passes through. Its class keeps away the
    MathJax of a stock formgrader, in which a formula can make a link.
    """
    renderer = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    # A table drops whatever a bar, as in P(H|D), pushes past its last column.
    for table in re.findall(r"(?m)(?:^.*\|.*\n?)+", markdown):
        if len({row.strip().strip("|").count("|") for row in table.splitlines()}) > 1:
            renderer.disable("table").options["breaks"] = True
    renderer.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)
    line = renderer.render(markdown).strip().replace("\n", "&#10;")
    return f'<div class="tex2jax_ignore">{_with_pictures(line, pictures)}</div>'


def _with_pictures(text: str, pictures: Mapping[str, Picture]) -> str:
    unshown = dict(pictures)

    def tag(found: re.Match[str]) -> str:
        picture = unshown.pop(found[1] or found[2], None)
        return _image(picture) if picture else found[0]

    return re.sub(rf"!\[[^\[\]<>]*\]\(({NAME})\)|({NAME})", tag, text)


def _image(picture: Picture) -> str:
    if picture.kind not in _SHOWN_PICTURES:
        return f"[A picture that cannot be shown here ({html.escape(picture.kind)})]"
    address = html.escape(f"data:{picture.kind};base64,{picture.base64}")
    return f'<img src="{address}" alt="A picture" style="max-width: 100%">'


def _formula(source: str, options: dict[str, Any]) -> str:
    return html.escape(rf"\[{source}\]" if options["display_mode"] else rf"\({source}\)")


def _output(kind: str, content: str) -> NotebookNode:
    if kind == "png":
        return v4.new_output("display_data", data={"image/png": content})
    return v4.new_output("stream", name="stdout" if kind == "text" else "stderr", text=content)
