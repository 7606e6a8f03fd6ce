"""Run all, in a real kernel, on a notebook with answers missing."""

from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from bayescourse.checking import evidence
from bayescourse.checking.self_check import pack
from book.hooks.kernel import kernel_manager
from publishing import assignments

START = f"from bayescourse.checking import SelfCheck\nself_check = SelfCheck({pack([])!r})"
NO_STUB = "Skipped: stub is not answered yet.\n"
# Each cell with what it prints, or else the kind of error that stops the run there.
STORY = [
    ("get_ipython().set_custom_exc((ImportError,), lambda *_, **__: print('Colab'))", ""),
    (START, ""),
    (START, ""),
    ("import bayescourse as bc, pandas as pd\ndef stub():\n    raise NotImplementedError()", ""),
    ("old, table = [], {}", ""),
    ("\nbefore = 1\nx = stub()\nold = [x]\ntable['new'] = x\ndef later(): pass", NO_STUB),
    ("y = x + 1", "Skipped: this cell needs x, from a cell that was skipped.\n"),
    ("def f(): return y\nf()", "Skipped: this cell needs y, from a cell that was skipped.\n"),
    ("bc.fit(f)", "Skipped: this cell needs y, from a cell that was skipped.\n"),
    ("later()", "Skipped: this cell needs later, from a cell that was skipped.\n"),
    ("old[0]", "Skipped: this cell needs old, from a cell that was skipped.\n"),
    ("table['new']", "Skipped: this cell needs table, from a cell that was skipped.\n"),
    ("bc.fit(stub)", NO_STUB),
    ("before / 0", ZeroDivisionError),
    ("typo + x", NameError),
    ("x = 1\nx / 0", ZeroDivisionError),
    ("old = []", ""),
    ("old[0]", IndexError),
    ("for y in [0]: 1 / y", ZeroDivisionError),
    ("pd.api.extensions.ExtensionArray().__setitem__(0, 0)", NotImplementedError),
    ("try: stub()\nexcept NotImplementedError: 1 / 0", ZeroDivisionError),
    ("def (", SyntaxError),
]


def run_all(notebook, **options):
    with TemporaryDirectory() as folder:
        NotebookClient(notebook, km=kernel_manager(folder), **options).execute(cleanup_kc=True)


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@pytest.mark.slow
def test_only_what_a_stub_causes_is_passed_over():
    cells = [new_code_cell(source) for source, _ in STORY]
    cells.append(new_code_cell("import absent"))
    statuses = []

    def note(execute_reply, **_):
        statuses.append(execute_reply["content"]["status"])

    run_all(new_notebook(cells=cells), allow_errors=True, on_cell_executed=note)
    for cell, status, (source, expected) in zip(cells, statuses, STORY, strict=False):
        shown = [output.ename for output in cell.outputs if output.output_type == "error"]
        if isinstance(expected, str):
            assert (status, shown, printed(cell)) == ("ok", [], expected), source
        else:
            assert (status, shown) == ("error", [expected.__name__]), source
    assert (statuses[-1], printed(cells[-1])) == ("error", "Colab\n")


@pytest.mark.slow
@pytest.mark.parametrize("name", assignments.names())
def test_a_blank_assignment_reaches_the_list_of_what_is_left(name):
    notebook = assignments.released(name, print)
    run_all(notebook, force_raise_errors=True)
    assert "\n0 of " in printed(notebook.cells[-1])


def test_a_library_that_lacks_a_feature_is_not_an_empty_answer():
    def answer():
        pd.api.extensions.ExtensionArray()[0] = 0

    reply = evidence.collect(answer, {"operation": "value", "name": "answer", "data": {}})
    assert reply["finding"] == "Error"
