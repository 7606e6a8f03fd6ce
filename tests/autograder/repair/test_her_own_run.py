"""Her notebook is run as she ran it, and her written answers are found or shown to a marker."""

import json
import subprocess
import sys

import jupytext
import nbformat
import pytest
from nbconvert import PythonExporter

from tests.autograder.downloads import notebook

WRONG = "def mean_rate(k, n):\n    return k * n"
HELPER = "def m(k, n):\n    return (k + 1) / (n + 2)"
USES_HELPER = "from helper import m\ndef mean_rate(k, n):\n    return m(k, n)"
PLACEHOLDER = "YOUR ANSWER HERE"


def test_a_draft_above_and_an_answer_in_the_set_up_cell(quick):
    assert quick.add(WRONG, after="q1-1").grade().score == 10
    quick.set("q1-1", f"{quick.source('q1-1')}\n{quick.source('mean_rate-answer')}")
    del quick.cells[quick.index("q1-1") + 1], quick.cells[quick.index("mean_rate-answer")]
    assert quick.grade().score == 10


def test_her_edit_of_a_given_cell_is_never_overridden(quick):
    quick.set("q1-1", "extra_trials = 1")
    quick.set(
        "mean_rate-answer", "def mean_rate(k, n):\n    return (k + 1) / (n + 2 * extra_trials)"
    )
    assert quick.grade().score == 10


@pytest.mark.parametrize(
    "spoiler",
    [
        "settings['a'] = 9",
        "math.log = abs",
        "import jax\njax.config.update('jax_disable_jit', True)",
    ],
)
def test_whatever_changes_after_a_self_check_changes_nothing(quick, spoiler):
    answer = "settings = {'a': 1}\ndef mean_rate(k, n):\n    return (k + settings['a']) / (n + 2)"
    assert quick.set("mean_rate-answer", answer).add(spoiler, after="log_odds").grade().score == 10


def test_modules_and_data_that_she_writes_or_hands_in(quick):
    quick.set("mean_rate-answer", USES_HELPER)
    result = quick.grade()
    assert result.score == 0
    assert "No module named 'helper'" in " ".join(result.attention)
    quick.beside = {
        "helper.py": HELPER.replace("2", "int(open('data/two.txt').read())"),
        "data/two.txt": "2",
    }
    assert quick.grade().score == 10
    quick.beside = {}
    assert quick.add(f"%%writefile helper.py\n{HELPER}", after="q1-1").grade().score == 10


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "np.trapz([1, 2]), float(np.array([1.0]))",
        "import pandas as pd\npd.Series([1], index=['a'])[0]",
        "import seaborn, sympy\nseaborn.histplot([1, 2])",
        "import statsmodels.api as sm\nsm.OLS([1, 2, 4], [1, 2, 3]).fit()",
        "from sklearn.linear_model import LinearRegression\nLinearRegression().fit([[1], [2]], [1, 2])",
        "import matplotlib.pyplot as plt\nplt.savefig('figures/a.png')",
        "import pickle\nclass Own: pass\npickle.dumps(Own())",
        "import os\nos.kill(os.getpid(), 9)",
        "from __future__ import annotations\ndef f(x: Undefined): pass",
        "import arviz as az, jax, numpyro, numpyro.distributions as d\nfrom numpyro.infer import MCMC, NUTS\n"
        "m = MCMC(NUTS(lambda: numpyro.sample('x', d.HalfNormal())), num_warmup=9, num_samples=9)\n"
        "m.run(jax.random.key(0))\naz.from_numpyro(m)",
    ],
    ids=range(10),
)
def test_what_runs_on_colab_runs_here(quick, code):
    result = quick.add(code, after="q1-1").grade()
    assert (result.score, result.errors) == (10, [])


@pytest.mark.slow
def test_preloading_hides_nothing_that_her_imports_give(quick):
    code = (
        "import sys, json, numpyro, arviz, jax, matplotlib.pyplot as plt, bayescourse\n"
        "lost = [name for name in list(sys.modules) if name.startswith(('numpyro.', 'jax.'))\n"
        "        and not hasattr(sys.modules[name.rpartition('.')[0]], name.rpartition('.')[2])]\n"
        "style = {k: str(v) for k, v in plt.rcParams.items() if 'backend' not in k and k != 'interactive'}\n"
        "import hashlib\nprint('SEEN', sorted(lost), jax.config.x64_enabled, hashlib.md5(repr(style).encode()).hexdigest())"
    )
    fresh = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    quick.add(code, after="q1-1").grade()
    assert fresh.stdout in quick.printed()


def test_a_passing_self_check_without_full_marks_is_reported(quick):
    outputs = [{"output_type": "stream", "text": ["✓ mean_rate is right on the practice data.\n"]}]
    quick.cells[quick.index("mean_rate")]["outputs"] = outputs
    assert quick.grade().attention == []
    assert (
        "passing self-check for mean_rate"
        in quick.set("mean_rate-answer", WRONG).grade().attention[0]
    )


@pytest.fixture
def blank(quick):
    return quick.set("why", PLACEHOLDER).set("when", PLACEHOLDER)


def test_only_an_untouched_place_with_no_text_elsewhere_is_a_zero(blank):
    assert blank.grade().unanswered == ["why", "when"]
    assert blank.set("why", "").grade().unanswered == ["when"]
    assert blank.set("why", "Shrinkage.").grade().unanswered == ["when"]
    result = blank.add("For question 4: near zero.", "q1-0", "markdown").grade()
    assert (result.unanswered, result.written["why"]) == ([], "Shrinkage.")
    assert "near zero" in result.written["when"]


@pytest.mark.parametrize("after", ["why", "q1-1", "hand-in"])
@pytest.mark.parametrize(
    "form", ["{}", "# {}", '"""{}"""', "print('{}')", "answer = '{}'", "x = 1\n# {}"]
)
def test_an_answer_typed_in_a_code_cell_reaches_the_marker(blank, after, form):
    text = "The prior pulls it towards a half"
    result = blank.add(form.format(text), after).grade()
    assert text in result.written["why"]
    assert "why" not in result.unanswered


@pytest.mark.parametrize(
    "form", ['"""{}"""', '"""\n    {}\n    """', "'''\n    {}'''", "# {}", "print('{}')"]
)
def test_an_answer_typed_inside_a_function_reaches_the_marker(blank, form):
    text = "The prior pulls it towards a half"
    source = f"def mean_rate(k, n):\n    {form.format(text)}\n    return (k + 1) / (n + 2)"
    result = blank.set("mean_rate-answer", source).grade()
    assert (result.score, result.unanswered) == (10, [])
    assert text in result.written["why"]


def test_a_pasted_copy_of_another_answers_cell_belongs_where_it_lies(blank):
    blank.set("why", "Shrinkage.")
    pasted = blank.cells[blank.index("why")] | {"id": "new", "source": "Near zero."}
    blank.cells.insert(blank.index("when"), pasted)
    assert blank.grade().written == {"why": "Shrinkage.", "when": "Near zero."}


@pytest.mark.parametrize("program", ["Jupyter", "VS Code"])
def test_a_script_from_jupyter_or_vs_code(quick, program):
    quick.set("why", "Shrinkage.\n\n- of course").set("when", PLACEHOLDER)
    saved = nbformat.reads(json.dumps(quick.notebook), 4)
    script = PythonExporter().from_notebook_node(saved)[0]
    if program == "VS Code":
        bare = nbformat.v4.new_notebook(cells=[c | {"metadata": {}} for c in saved.cells])
        script = jupytext.writes(nbformat.from_dict(bare), fmt="py:percent")
    result = quick.grade(script.encode(), "q1.py")
    assert (result.score, result.written["why"], result.unanswered) == (
        10,
        "Shrinkage.\n\n- of course",
        ["when"],
    )


@pytest.mark.parametrize(
    "source",
    [
        "![p](data:image/jpeg;base64,{})",
        '<img width=9 src="data:image/jpeg;base64,{}">',
        "![p](attachment:my%20photo.jpg)",
    ],
)
def test_a_large_photo_counts_against_no_limit_and_the_marker_sees_it(quick, source):
    photo = "A" * 2_100_000
    quick.cells[quick.index("why")]["attachments"] = {"my photo.jpg": {"image/jpeg": photo}}
    result = quick.set("why", source.format(photo)).grade()
    assert (result.score, len(result.written["why"]) < 50) == (10, True)
    assert (
        sum(f'<img src="data:image/jpeg;base64,{photo}"' in c.source for c in quick.marked.cells)
        == 1
    )


@pytest.mark.parametrize(
    ("content", "filename"),
    [(b"x = 1\n\n" * 500_000, "q1.py"), (b"[" + b"{}," * 3_000_000, "q1.ipynb")],
    ids=["script", "notebook"],
)
def test_a_huge_file_is_refused_before_it_is_parsed(quick, content, filename):
    assert "past the limit" in quick.grade(content, filename).cause


def test_a_fault_of_the_library_waits_for_a_marker(desk):
    broken = "__import__('bayescourse').LibraryError('JAX has changed')"
    desk.grade({"ada.ipynb": notebook(desk.course, f"fail({broken})", "", "def fail(e): raise e")})
    assert "mean_rate is not marked yet" in desk.run("export", fails=True)
    desk.mark("ada", "mean_rate", 4)
    assert desk.exported() == {"ada": "4"}


def test_what_follows_an_unanswered_stub_in_its_cell_overrides_nothing(quick):
    quick.add(
        f"def later():\n    raise NotImplementedError()\nlater()\n{WRONG}", "mean_rate-answer"
    )
    assert quick.grade().score == 10


@pytest.mark.parametrize(
    "steps",
    [
        ["!mkdir -p lib", "%%writefile lib/h.py\n" + HELPER, "!cp lib/h.py helper.py"],
        ["%mkdir lib", "%%writefile lib/helper.py\n" + HELPER, "!mv lib/*.py ."],
        [
            "%load_ext autoreload\n%autoreload 2",
            "%%writefile helper.py\nm = max",
            "import helper",
            "import time; time.sleep(0.05)",
            "%%writefile helper.py\n" + HELPER,
        ],
        [
            "%pylab inline",
            "float(sqrt(4))",
            "assert _ == 2\nopen('helper.py', 'w').write(" + repr(HELPER) + ")",
        ],
    ],
    ids=["cp", "mv", "autoreload", "pylab"],
)
def test_the_usual_ways_to_put_a_module_in_place(quick, steps):
    for source in reversed(steps):
        quick.add(source, after="q1-1")
    result = quick.set("mean_rate-answer", USES_HELPER).grade()
    assert (result.score, result.errors) == (10, [])


def test_a_comment_at_the_margin_does_not_cut_a_scripts_function(quick):
    script = "def mean_rate(k, n):\n    a = 1\n\n#    a = 2\n\n    return (k + a) / (n + 2)\n"
    assert quick.grade(script.encode(), "q1.py").score == 4


def test_what_her_code_displays_under_a_question_is_part_of_the_answer(quick):
    quick.set("why", "See below.").add("Markdown(f'It is {x}')", after="why")
    saved = [{"data": {"text/markdown": "It is 0.67"}}, {"data": {"image/png": "AAAA"}}]
    quick.cells[quick.index("why") + 1]["outputs"] = saved
    assert "It is 0.67" in quick.grade().written["why"]
    assert any("data:image/png;base64,AAAA" in cell.source for cell in quick.marked.cells)


def test_short_comments_shared_cells_and_documents_go_to_the_marker(blank):
    blank.beside = {"answers.docx": ""}
    assert "answers.docx" in blank.grade().written["why"]
    blank.beside = {}
    assert "shrinks" in blank.set("when", "Q2: it shrinks. Q4: near zero.").grade().written["why"]
    blank.set("when", PLACEHOLDER).set("q1-1", blank.source("q1-1") + "\n# prior pulls")
    assert "prior pulls" in blank.grade().written["why"]


@pytest.mark.parametrize(
    "label", ["4.", "**4)**", "Frage 4:", "第4题", "### Question 4\n", "Questions 2 and 4,"]
)
def test_an_answer_under_another_question_is_found_by_its_label(blank, label):
    result = blank.set("why", f"Shrinkage.\n\n{label} near zero").grade()
    assert "near zero" in result.written["when"]


def test_a_line_of_the_prompt_that_she_repeats_is_hers(blank):
    prompt = blank.cells[blank.index("when") - 1]
    line = "".join(prompt["source"])
    prompt["source"] = f"{line}\n\n{line}\nSeldom."
    assert blank.grade().written["when"] == f"{line}\nSeldom."
    prompt["source"] = ""
    assert blank.grade().unanswered == ["why"]


def test_a_bar_inside_a_table_cuts_nothing(quick):
    quick.set("why", "| what | value |\n| --- | --- |\n| P(H|D) | 0.75 |").grade()
    assert any("0.75" in cell.source for cell in quick.marked.cells)


def test_a_module_in_a_folder_that_she_added_by_her_own_path(quick):
    quick.beside = {"lib/helper.py": HELPER}
    quick.set(
        "mean_rate-answer", f"import sys\nsys.path.append('/content/drive/lib')\n{USES_HELPER}"
    )
    assert quick.grade().score == 10


def test_a_mark_on_an_attached_file_goes_when_that_file_changes(quick):
    quick.set("why", "See why.txt").beside = {"why.txt": "One."}
    before = quick.grade().answers
    quick.beside = {"why.txt": "Two."}
    after = quick.grade().answers
    assert (before["why"] == after["why"], before["when"] == after["when"]) == (False, True)


def test_answers_cells_that_changed_places_answer_the_prompts_above_them(quick):
    quick.set("why", "Near zero.").set("when", "Shrinkage.")
    first, second = quick.index("why"), quick.index("when")
    quick.cells[first], quick.cells[second] = quick.cells[second], quick.cells[first]
    assert quick.grade().written == {"why": "Shrinkage.", "when": "Near zero."}


def test_a_pointer_brings_what_it_points_to_whole(quick):
    quick.set("why", "See above.").add('text = """It is pulled to a half\nP = 0.98"""', "q1-1")
    assert "P = 0.98" in quick.grade().written["why"]
