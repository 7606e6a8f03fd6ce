"""A hand-in as it ran in grading, as a notebook with nbgrader's cells and no live HTML."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from nbformat import NotebookNode, v4

from autograder import cells
from autograder.edition import Edition, Item
from autograder.marking.work import OURS
from autograder.pages import markup
from autograder.pictures import Picture
from autograder.record.results import AutoMark, Result
from autograder.repair import Work, code
from autograder.repair.reading import Cell, normal
from autograder.run.sandbox import CellRun


def own_code(work: Work, editions: Sequence[Edition]) -> dict[str, str]:
    """Return her code by the question that it answers, and the rest under an empty name."""
    found = defaultdict(list)
    for at, questions in _own_cells(work, editions).items():
        for question in questions or [""]:
            found[question].append(work.cells[at].source.strip("\n"))
    return {question: "\n\n".join(sources) for question, sources in found.items()}


def compose(
    work: Work, runs: Sequence[CellRun], result: Result, editions: Sequence[Edition]
) -> NotebookNode:
    last, own = len(work.cells) - 1, _own_cells(work, editions)
    boxes: dict[int, list[NotebookNode]] = defaultdict(list)
    verdicts = {verdict.question: verdict for verdict in result.marks}
    marked_in_place: dict[int, Item] = {}
    for item in editions[-1].items:
        if not item.is_written:
            places = [at for at, cell in enumerate(work.cells) if item.name in code.checks(cell)]
            boxes[max(places, default=last)].append(_verdict(item, verdicts[item.name]))
        elif (answer := work.written[item.name]).code:
            marked_in_place[answer.code[-1]] = item
            if answer.prose:
                boxes[answer.place or last].append(_text(answer.prose, work.pictures, [item.name]))
        else:
            hers = _to_mark(_text(answer.text, work.pictures, [item.name]), item)
            boxes[last if answer.place is None else answer.place].append(hers)
    answers = [text for answer in work.written.values() for text in (answer.text, answer.prose)]
    remaining = iter(runs)
    shown: list[NotebookNode] = []
    for at, cell in enumerate(work.cells):
        if cell.is_code:
            shown += _code(cell, next(remaining), own.get(at), marked_in_place.get(at), work)
        elif cell.source.strip() not in (*answers, cells.PLACEHOLDER):
            shown.append(_text(cell.source, work.pictures, []))
        shown += boxes[at]
    metadata = {"kernelspec": cells.KERNEL, OURS: {"answers": result.answers}}
    return v4.new_notebook(cells=shown, metadata=metadata)


def _own_cells(work: Work, editions: Sequence[Edition]) -> dict[int, list[str]]:
    """For each code cell that was not handed out as it is, the questions that it answers."""
    handed_out = (cell for edition in editions for cell in edition.cells)
    given = {normal(cell.source) for cell in handed_out if cell.role in ("given", "check")}
    return {
        at: [name for name in editions[-1].names("check") if code.defines(cell, name)]
        + [name for name, answer in work.written.items() if at in answer.code]
        for at, cell in enumerate(work.cells)
        if cell.is_code and not cell.is_supplied and normal(cell.source) not in given
    }


def _code(
    cell: Cell, run: CellRun, questions: list[str] | None, item: Item | None, work: Work
) -> Iterator[NotebookNode]:
    stops = [("error", f"Part of this cell was left out. {cause}") for cause in run.stops.values()]
    outputs = [_output(kind, content) for kind, content in (*stops, *run.shown())]
    shown = v4.new_code_cell(cell.source, outputs=outputs)
    shown.metadata[OURS] = {"answers": questions or [], "is_own": questions is not None}
    if item:
        yield _to_mark(shown, item)
    elif outputs or questions is not None or not code.checks(cell):
        yield shown
    if item and cell.displayed and all(kind != "png" for kind, _ in run.shown()):
        saved = "[Grading did not show this, but the notebook was saved with it:]"
        yield _text(f"{saved}\n\n{cell.displayed}", work.pictures, [item.name])


def _verdict(item: Item, verdict: AutoMark) -> NotebookNode:
    points = "" if verdict.is_for_the_marker else f" {verdict.points:g} of {item.maximum:g}."
    text = f"The judge on {item.name}:{points} {verdict.finding}. {verdict.explanation}".strip()
    check = v4.new_code_cell(f'self_check("{item.name}")', outputs=[_output("text", text)])
    return cells.tagged(check, item.name, grade=True, points=item.maximum)


def _to_mark(hers: NotebookNode, item: Item) -> NotebookNode:
    return cells.tagged(hers, item.name, solution=True, grade=True, points=item.maximum)


def _text(markdown: str, pictures: Mapping[str, Picture], questions: list[str]) -> NotebookNode:
    """One line of HTML, which no viewer reads as Markdown or as maths again."""
    line = str(markup.markdown(markdown, pictures)).replace("\n", "&#10;")
    source = f'<div class="text tex2jax_ignore">{line}</div>'
    return v4.new_markdown_cell(source, metadata={OURS: {"answers": questions}})


def _output(kind: str, content: str) -> NotebookNode:
    if kind in ("html", "markdown"):
        page = markup.cleaned(content) if kind == "html" else markup.markdown(content)
        box = f'<div class="text output tex2jax_ignore" tabindex="0">{page}</div>'
        return v4.new_output("display_data", data={"text/html": box})
    if kind == "png":
        return v4.new_output("display_data", data={"image/png": content})
    return v4.new_output("stream", name="stdout" if kind == "text" else "stderr", text=content)
