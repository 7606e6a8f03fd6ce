"""What an instructor can ask: files, Jupyter notebooks, code marked by hand, and exams."""

import base64
import json
import random
import re

import nbformat
import pytest
from click.testing import CliRunner
from nbclient import NotebookClient
from nbformat import v4

from autograder import cells
from autograder.cli import main
from autograder.course import Course
from autograder.marking.work import Shown
from autograder.prepare.references import rubrics
from autograder.record.history import History
from tests.autograder.desk import Desk
from tests.autograder.downloads import write

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
SECRET_PICTURE = base64.b64encode(b"the solution, drawn").decode()
KEY = """\
from pathlib import Path
from autograder.keys import Function

extra = int((Path(__file__).parent / "files/extra.csv").read_text().split()[1])
QUESTIONS = [
    Function(
        name="mean_rate",
        reference=lambda k, n: (k + 1) / (n + extra),
        data=lambda rng: [{"k": rng.integers(5, 8), "n": 8}, {"k": rng.integers(100, 200), "n": 617}],
        reading="Chapter 3.",
        hint="Mind the prior.",
    )
]
"""
BESIDE = {
    "key.py": KEY,
    "files/extra.csv": "extra\n2\n",
    "files/my fig.png": base64.b64decode(PIXEL),
    "notes.txt": "private",
}
RIGHT = "def mean_rate(k, n):\n    return (k + 1) / (n + extra)"
PLOT = "plt.plot([0, extra])\nprint('plotted', extra)"
code, text = v4.new_code_cell, v4.new_markdown_cell


def authored():
    saved = [v4.new_output("stream", text="saved output")]
    return {
        "title": text("# Rates, from a file of data that comes with the assignment"),
        "imports": code(
            'import matplotlib.pyplot as plt\nimport pandas as pd\nextra = int(pd.read_csv("files/extra.csv").extra[0])',
            outputs=saved,
        ),
        "q1": text("Question 1. Return the posterior mean of a rate."),
        "mean_rate": code(
            "# answer: mean_rate, points: 4\ndef mean_rate(k, n):\n    ### BEGIN SOLUTION\n    return (k + 1) / (n + extra)\n    ### END SOLUTION"
        ),
        "use": code("print(mean_rate(1, 2))"),
        "q2": text("Question 2. Draw a line like this one.\n\n![a line](files/my%20fig.png)"),
        "line": code(
            "# answer: line, points: 3, marked: by hand\nplt.plot([0, 41])\n### BEGIN MARK SCHEME\n# - 3 points if it rises.\n### END MARK SCHEME",
            outputs=saved,
        ),
        "q3": text('Question 3. Why does it rise? <img src="files/my fig.png" width=9>'),
        "why": text(
            "<!-- answer: why, points: 2 -->\nSee ![](attachment:a.png)",
            attachments={"a.png": {"image/png": SECRET_PICTURE}},
        ),
    }


class Author:
    def __init__(self, course):
        self.course, self.folder = course, course.root.parent / "j1"
        self.cells, self.beside = authored(), dict(BESIDE)

    def add(self, *options, fails=False):
        notebook = nbformat.writes(v4.new_notebook(cells=list(self.cells.values())))
        write(self.folder, {"j1.ipynb": notebook, **self.beside})
        words = ["add", str(self.folder), "--course", str(self.course.root), *options]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    def released(self, *options):
        self.add(*options)
        (desk := Desk(self.course, "j1")).run("release")
        return desk


@pytest.fixture
def author(tmp_path):
    root = tmp_path / "course"
    assert CliRunner().invoke(main, ["init", str(root)]).exit_code == 0
    return Author(Course.open(root))


def hand_in(desk, without=(), after=None, ids=True, **answers):
    hers = []
    for cell in json.loads(desk.assignment.release.read_bytes())["cells"]:
        name = cell["id"]
        if name not in without:
            source = answers.get(name.removesuffix("-answer")) if cells.is_answer(cell) else None
            cell = cell if ids else {"cell_type": cell["cell_type"], "source": cell["source"]}
            hers.append(cell | {"source": source or cell["source"]})
        if name in (after or {}):
            hers.append({"cell_type": "code", "source": after[name]})
    return json.dumps({"cells": hers})


def run_all(desk, folder):
    folder.mkdir(exist_ok=True)
    notebook = nbformat.read(desk.assignment.release, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", ()))


def for_the_marker(desk, student):
    return nbformat.read(desk.assignment.autograded(student), as_version=4).cells


@pytest.mark.slow
def test_the_release_alone_has_the_files_and_nothing_private(author, tmp_path):
    desk = author.released()
    assert "FAIL" not in desk.run("verify")
    released = desk.assignment.release.read_text()
    assert released.count(f"data:image/png;base64,{PIXEL}") == 2
    for private in (SECRET_PICTURE, "saved output", "[0, 41]", "it rises", "answer: "):
        assert private not in released
    home = write(tmp_path / "home", {"files/my fig.png": "hers"})
    assert "Your own files/my fig.png is kept" in run_all(desk, home)
    found = {path.name: path.read_text() for path in home.rglob("*.*")}
    assert found == {"extra.csv": "extra\n2\n", "my fig.png": "hers"}


def test_grading_supplies_the_files_as_they_now_are_but_hers_come_first(author):
    desk = author.released()
    work = hand_in(desk, mean_rate=RIGHT)
    desk.grade(
        {
            "ada/j1.ipynb": work,
            "bo/j1.ipynb": hand_in(desk, [cells.FILES], mean_rate=RIGHT),
            "cy/w/j1.ipynb": work,
            "cy/w/files/extra.csv": "extra\n3\n",
            "dee/j1.ipynb": work,
            "dee/files/my fig.png": BESIDE["files/my fig.png"],
        }
    )
    assert desk.column("mean_rate") == {"ada": "4", "bo": "4", "cy": "0", "dee": "4"}
    # Neither the prompts' images nor the files that she was given pass for an answer.
    assert (desk.column("total")["ada"], desk.column("total")["dee"]) == ("4", "4")
    assert sum(PIXEL in cell.source for cell in for_the_marker(desk, "ada")) == 2
    (desk.assignment.key.parent / "files/extra.csv").write_text("extra\n3\n")
    assert "newer than the last grading" in desk.run("export", fails=True)
    desk.run("grade")
    assert set(desk.column("mean_rate").values()) == {"4"}


def test_files_do_not_count_as_her_text_and_have_a_limit(author):
    author.beside["files/big.bin"] = random.Random(0).randbytes(6 * 2**20)
    assert re.search(r"6.0 MB when zipped.*files/big.bin", author.add(fails=True))
    author.beside["files/big.bin"] = author.beside["files/big.bin"][: 4 * 2**20]
    desk = author.released()
    desk.grade({"ada.ipynb": hand_in(desk, mean_rate=RIGHT)})
    assert desk.column("total") == {"ada": "4"}
    del author.beside["files/big.bin"]
    (author.folder / "files/big.bin").unlink()
    assert author.released("--replace").assignment.release.stat().st_size < 2**20


def test_a_folder_called_files_beside_an_earlier_key_stays_private(desk):
    desk = Desk(desk.course, "q1")
    write(desk.assignment.key.parent, {"files/answers.csv": "42"})
    desk.run("release")
    assert cells.UNPACK not in desk.assignment.release.read_text()
    desk.grade({"ada.ipynb": hand_in(desk, after={"why": "open('files/answers.csv')"})})
    assert "FileNotFoundError" in desk.assignment.feedback("ada").read_text()


def test_code_marked_by_hand(author):
    desk = author.released()
    desk.grade(
        {
            "own.ipynb": hand_in(desk, line=PLOT),
            "bare.ipynb": hand_in(desk, ids=False, line=PLOT),
            "under.ipynb": hand_in(desk, after={"line": PLOT}),
            "replaced.ipynb": hand_in(desk, ["line"], {"line": PLOT}),
            "elsewhere.ipynb": hand_in(desk, after={cells.HAND_IN: PLOT}),
            "deleted.ipynb": hand_in(desk, ["line"]),
            "blank.ipynb": hand_in(desk, mean_rate=RIGHT, why="Because."),
            "bareblank.ipynb": hand_in(desk, ids=False),
        }
    )
    assert {who for who, x in desk.column("line").items() if x == "0"} == {"blank", "bareblank"}
    assert {who for who, x in desk.column("why").items() if x != "0"} == {"blank"}
    for student in ("own", "bare", "under", "replaced"):
        shown = for_the_marker(desk, student)
        at = list(map(cells.name, shown)).index("line")
        assert shown[at].source == PLOT
        assert shown[at].outputs[0].text == "plotted 2\n"
        assert "image/png" in shown[at].outputs[1].data
    (line,) = History(desk.assignment, print).lines["line"].values()
    assert (line.text, line.points) == ("if it rises.", 3)
    assert "own: line is not marked yet" in desk.run("export", fails=True)
    assert "41" not in re.sub(r"(?s).*<main>", "", desk.assignment.feedback("own").read_text())

    desk.mark("own", "line", 2.5)
    for changes, wanted in (
        ({"mean_rate": RIGHT, "line": PLOT}, "2.5"),
        ({"line": PLOT + "\nplt.grid()"}, ""),
        ({"line": PLOT, "after": {"mean_rate": "extra = 9"}}, ""),
    ):
        desk.run("grade", desk.file("new.ipynb", hand_in(desk, **changes)), "--student", "own")
        assert desk.column("line")["own"] == wanted


def test_the_marker_sees_all_that_stands_under_a_question_for_code(author):
    desk = author.released()
    shows = (
        "import pandas as pd\nfrom IPython.display import Markdown, display\n"
        "frame = pd.DataFrame({f'column_{n}': [12345.6789] for n in range(12)})\n"
        "display(Markdown('**so** $x^2$'), frame.style.set_caption('Mine<script>1</script>'))\nframe"
    )
    content = json.loads(hand_in(desk, line=shows))
    at = [cell["id"] for cell in content["cells"]].index("line")
    content["cells"].insert(at + 1, {"cell_type": "markdown", "source": "It *rises*."})
    desk.grade({"ada.ipynb": json.dumps(content)})
    answer = "".join(Shown.load(desk.assignment, "ada").answer("line"))
    assert answer.count(">column_6</th>") == 2
    assert all(x in answer for x in ("<strong>so", "<msup>", "<caption>Mine<", "<em>rises"))
    feedback = desk.assignment.feedback("ada").read_text()
    assert ("<em>rises" in feedback, "column_6" in feedback) == (True, False)
    desk.mark("ada", "line", 2)
    desk.run("grade", "--force")
    assert desk.column("line") == {"ada": "2"}


def test_an_assignment_that_is_all_marked_by_hand_needs_no_key(author):
    del author.beside["key.py"]
    assert "no key.py, which is needed for mean_rate" in author.add(fails=True)
    for name in ("q1", "mean_rate", "use"):
        del author.cells[name]
    desk = author.released()
    assert "FAIL" not in desk.run("verify")
    desk.grade({"ada.ipynb": hand_in(desk, line=PLOT)})
    desk.mark("ada", "line", 3)
    assert desk.exported() == {"ada": "3"}


@pytest.mark.slow
def test_an_exam_stays_without_self_checks(author, tmp_path):
    author.released("--exam")
    desk = author.released("--replace")
    assert "gets 4 of 4" in desk.run("verify")
    assert not re.search("(?i)self.?check|practice", desk.assignment.release.read_text())
    assert "mean_rate is not answered yet" in run_all(desk, tmp_path / "home")
    desk.grade({"ada.ipynb": hand_in(desk, mean_rate=RIGHT), "bo.ipynb": hand_in(desk)})
    assert desk.exported() == {"ada": "4", "bo": "0"}
    assert "SelfCheck" in author.released("--replace", "--no-exam").assignment.release.read_text()
    author.cells["use"] = code('self_check("mean_rate")')
    assert "remove “self_check(" in author.add("--replace", "--exam", fails=True)


def test_cells_marked_with_nbgraders_toolbar(author):
    author.cells |= {
        "mean_rate": cells.tagged(code(RIGHT), "cell-1a", solution=True),
        "use": cells.tagged(code("assert mean_rate(0, 0) == 0.5"), "cell-2b", grade=True, points=7),
        "line": cells.tagged(code(PLOT), "cell-3c", solution=True, grade=True, points=1),
    }
    assert "cell-2b is left out" in author.add()
    desk = author.released("--replace")
    assert not re.search(r"k \+ 1|assert|plotted", desk.assignment.release.read_text())
    desk.grade({"ada.ipynb": hand_in(desk, mean_rate=RIGHT)})
    assert desk.rows()["ada"].items() >= {"mean_rate": "7", "cell-3c": "0"}.items()


SLIPS = {
    "shows files/gone.png": text("![](files/gone.png)"),
    "shows notes.png": text("Quoted `![](no.png)`, and <img src='notes.png'>"),
    "shows attachment:lost.png": text("![](attachment:lost.png)"),
    "shows files/b.jpg": text("![a][b]\n\n[b]: files/b.jpg"),
    "Only a model answer shows files/s.png": text(
        "<!-- answer: s, points: 1 -->\n![](files/s.png)"
    ),
    "“# answer: s” is not": code("# answer: s\nx = 1"),
    "“# Answer: s, points: 1” is not": code("import os\n# Answer: s, points: 1\nx = 1"),
    "but not 'manually'": code("# answer: s, points: 1, marked: manually\nx = 1"),
    "do not pair up": code(
        "# answer: s, points: 1, marked: by hand\n# BEGIN SOLUTION\na = 1\n# END SOLUTION\n# BEGIN SOLUTON\nb = 2\n# END SOLUTION"
    ),
    "“### begin solution”": code("### begin solution\nb = 2\n### end solution"),
    "non-solution cell": code("### BEGIN SOLUTION\nb = 2\n### END SOLUTION"),
    "asks for extra_one": code("# answer: extra_one, points: 1\nx = 1"),
    "2 answers called why": text("<!-- answer: why, points: 1 -->\nAgain."),
    "Manually graded task": cells.tagged(text("Do it."), "t", task=True, points=1),
    "has no points": cells.tagged(code("def f(): ..."), "f", solution=True),
    "no “Autograded answer” above": cells.tagged(code("assert True"), "t", grade=True, points=1),
}


def test_a_slip_is_refused_by_name_and_nothing_is_added(author):
    author.beside |= {"notes.png": "private", "files/s.png": "public"}
    for message, cell in SLIPS.items():
        author.cells["slip"] = cell
        assert message in author.add(fails=True)
    del author.cells["slip"], author.cells["mean_rate"]
    assert "The key has mean_rate" in author.add(fails=True)
    author.beside["j1.ipynb"] = "{"
    assert "cannot be read as a notebook" in author.add(fails=True)
    author.beside["j1.md"] = ""
    assert "has both" in author.add(fails=True)
    assert "j1" not in author.course.assignment_names()


def test_a_mismatch_is_refused_before_references_are_made(desk, monkeypatch):
    desk = Desk(desk.course, "q1")
    monkeypatch.setattr(rubrics, "make_rubric", lambda *_: pytest.fail("The long work began."))
    key = desk.assignment.key.read_text()
    desk.edit(desk.assignment.key, '"log_odds"', '"logit"')
    for words in (["release"], ["verify"], ["grade", desk.assignment.solutions]):
        assert "asks for log_odds" in desk.run(*words, fails=True)
    desk.assignment.key.write_text(key)
    source = nbformat.read(desk.assignment.source, as_version=4)
    source.cells = [cell for cell in source.cells if not cell.id.startswith("log_odds")]
    nbformat.write(source, desk.assignment.source)
    for words in (["release"], ["verify", "--renew"]):
        assert "The key has log_odds" in desk.run(*words, fails=True)
    assert "4/4" in desk.run("grade")
