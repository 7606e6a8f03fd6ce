"""Colab's versions: one list, pinned in the public tree, and held against Colab's own."""

import tomllib

import pytest
from click.testing import CliRunner
from packaging.specifiers import SpecifierSet

from publishing import tree, versions
from publishing.__main__ import main

OURS = versions.by_name("\n".join(versions.colab()))


def compared(tmp_path, **lines):
    freeze = {name: f"{name}=={version}" for name, version in OURS.items()} | lines
    (tmp_path / "freeze.txt").write_text("\n".join(["# Generated", *freeze.values()]))
    return CliRunner().invoke(main, ["versions", str(tmp_path / "freeze.txt")])


def test_no_package_is_listed_twice():
    assert len(OURS) == len(versions.colab())


def test_other_spellings_of_the_same_versions_have_not_moved(tmp_path):
    wheel = f"https://example.invalid/jaxlib-{OURS['jaxlib']}%2Bcuda12-cp313-none-any.whl"
    spellings = {"jaxlib": f"jaxlib @ {wheel}", "ml-dtypes": f"ML_dtypes=={OURS['ml-dtypes']}"}
    assert compared(tmp_path, torch="torch==9", **spellings).exit_code == 0


def test_those_that_moved_or_went_are_named(tmp_path):
    result = compared(tmp_path, jax="jax==9.1", ipython="ipython==99", seaborn="")
    assert result.exit_code == 1
    assert result.output.splitlines()[1:-1] == [
        f"ipython: we have {OURS['ipython']}, Colab has 99",
        f"jax: we have {OURS['jax']}, Colab has 9.1",
        f"seaborn: we have {OURS['seaborn']}, Colab has none",
    ]


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published") / "public"
    tree.assemble(tmp_path_factory.mktemp("site"), folder)
    return folder


def test_uv_and_pip_get_the_same_pinned_packages(public):
    settings = tomllib.loads((public / "pyproject.toml").read_text())
    constraints = (public / "constraints.txt").read_text().splitlines()
    assert settings["tool"]["uv"]["constraint-dependencies"] == constraints
    assert set(versions.shared()) <= set(constraints)
    wanted = {*versions.shared(), "ipywidgets"}
    assert wanted <= set(settings["dependency-groups"]["dev"])
    assert wanted | {"-c constraints.txt"} <= set(
        (public / "requirements.txt").read_text().split("\n")
    )
    python = (public / ".python-version").read_text().split()[0]
    assert (public / "runtime.txt").read_text() == f"python-{python}\n"


def test_the_library_would_install_on_a_later_colab(public):
    project = tomllib.loads((public / "pyproject.toml").read_text())["project"]
    assert "3.20" in SpecifierSet(project["requires-python"])
    assert "3.11" not in SpecifierSet(project["requires-python"])
    assert [line for line in project["dependencies"] if "==" in line] == []
