"""Appendix A's BUGS, run in JAGS where that is installed. The book itself does not need it."""

import re
import shutil
import subprocess
from functools import cache

import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro.diagnostics import effective_sample_size

from bayescourse.data import load
from book import BOOK
from book.hooks.page import code_cells, read_page

pytestmark = pytest.mark.skipif(not shutil.which("jags"), reason="there is no JAGS on PATH")

PAGE = (BOOK / "a-from-bugs.md").read_text(encoding="utf-8")
LISTINGS = dict(re.findall(r"```\{code-block\} jags\n:name: bugs-(\S+)\n(.*?)```", PAGE, re.DOTALL))
TRANSLATIONS = re.findall(r"^\| `d(\w+)\((.*)\)` \| `(.*)` \|$", PAGE, re.MULTILINE)
STORED = load("jags_posteriors")
DRAWS = 50_000


@cache
def analyses():
    """The listing and the data for each analysis, from the page's own calls to `compare`."""
    found = {}

    def record(model, **datasets):
        listing = LISTINGS[model.__name__.replace("_", "-")]
        found.update({name: (listing, data) for name, data in datasets.items()})

    namespace = {"compare": record}
    for cell in code_cells(read_page(PAGE)):
        if "def compare" not in cell.source and "mystnb" not in cell.metadata:
            exec(cell.source.replace("plots.use_style()", ""), namespace)
    return found


def as_r(values):
    lines = []
    for name, value in values.items():
        array = np.asarray(value, float)
        text = f"c({', '.join(map(str, array.ravel(order='F')))})"
        if array.ndim > 1:
            text = f"structure({text}, .Dim = c{array.shape})"
        lines.append(f"`{name}` <- {text}\n")
    return "".join(lines)


def run_jags(folder, model, data, monitors, draws):
    (folder / "model.bug").write_text(model)
    (folder / "data.R").write_text(as_r(data))
    (folder / "seed.R").write_text('.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- 1\n')
    script = [
        "model in model.bug",
        "data in data.R",
        "compile",
        "parameters in seed.R",
        "initialize",
        "update 2000",
        *(f"monitor {name}" for name in monitors),
        f"update {draws}",
        "coda *",
    ]
    (folder / "script").write_text("\n".join([*script, "exit\n"]))
    run = subprocess.run(["jags", "script"], cwd=folder, capture_output=True, text=True)
    assert (folder / "CODAindex.txt").exists(), run.stdout + run.stderr
    values = np.loadtxt(folder / "CODAchain1.txt", usecols=1, ndmin=1)
    index = map(str.split, (folder / "CODAindex.txt").read_text().splitlines())
    return {name: values[int(first) - 1 : int(last)] for name, first, last in index}


@pytest.mark.slow
def test_every_listing_and_every_stored_run_is_used():
    assert set(analyses()) == set(STORED.analysis)
    assert {listing for listing, _ in analyses().values()} == set(LISTINGS.values())
    assert len(TRANSLATIONS) == PAGE.count("\n| `d")


@pytest.mark.parametrize("analysis", STORED.analysis.unique())
@pytest.mark.slow
def test_listing_gives_the_stored_posterior(analysis, tmp_path):
    listing, data = analyses()[analysis]
    if data.get("negative"):
        listing = listing.replace("delta ~ dt(0, 1, 1)", "delta ~ dt(0, 1, 1) T(, 0)")
    expected = STORED[STORED.analysis == analysis]
    posterior = run_jags(tmp_path, listing, data, expected.parameter, DRAWS)

    for row in expected.itertuples():
        draws = posterior[row.parameter]
        for values, target, stored_error in [
            (draws, row.mean, row.mcse),
            (draws < row.lower, 0.025, 0),
            (draws > row.upper, 0.025, 0),
        ]:
            error = values.std() / np.sqrt(effective_sample_size(values[None].astype(float)))
            assert abs(values.mean() - target) < 5 * np.hypot(error, stored_error), row.parameter


@pytest.mark.parametrize(("family", "arguments", "translation"), TRANSLATIONS)
def test_distribution_has_the_same_density_in_both(family, arguments, translation, tmp_path):
    numbers = {"mu": 0.3, "tau": 4.0, "nu": 5.0, "a": 0.5, "b": 3.0, "shape": 2.0, "rate": 1.5}
    numbers |= {"p": 0.3, "n": 7, "x": 1 if family in ("bern", "bin", "pois") else 0.8}
    model = f"model {{ height <- logdensity.{family}(x, {arguments}) }}"
    (theirs,) = run_jags(tmp_path, model, numbers, ["height"], 1)["height"]

    ours = eval(f"dist.{translation}", {"dist": dist, **numbers}).log_prob(numbers["x"])
    assert float(ours) == pytest.approx(theirs, abs=1e-4)
