"""What can be checked in each page's HTML, with no browser."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from book import REPOSITORY

pytestmark = pytest.mark.slow


@cache
def parse(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(file):
    return {element["id"] for element in parse(file).select("[id]")}


def test_no_internal_link_is_dead(site, page_name):
    file = site / "book" / f"{page_name}.html"
    dead = []
    for element in parse(file).select("[href], [src]"):
        link = urlsplit(element.get("href") or element.get("src"))
        if link.scheme:
            continue
        target = (file.parent / unquote(link.path)).resolve() if link.path else file
        if not target.is_file() or (
            link.fragment and unquote(link.fragment) not in anchors(target)
        ):
            dead.append(link.geturl())
    assert dead == []


def test_a_link_to_a_chapter_gives_its_number(read_article, page_name):
    for link in read_article(page_name).select("a.reference.internal"):
        named = re.match(r"(?:[Cc]hapter )(\d+)|(\d+)\. ", link.text)
        target = re.match(r"(\d+)-", link["href"])
        if named and target:
            assert int(named[1] or named[2]) == int(target[1]), link


def test_every_figure_has_a_caption_and_alt_text(read_article, page_name):
    article = read_article(page_name)
    for picture in article.select("img, .book-chart"):
        assert picture.find_parent("figure").select_one(".caption-text").text.strip()
        alt = picture["alt"] if picture.name == "img" else picture.noscript.text
        assert len(alt.split()) >= 5, f"{alt!r} does not describe a figure"


def test_no_local_path_is_shown(site, page_name):
    text = (site / "book" / f"{page_name}.html").read_text(encoding="utf-8")
    assert not re.findall(rf"{re.escape(str(REPOSITORY))}/|site-packages|ipykernel_\d+", text)


def test_vega_is_loaded_only_for_an_interactive_figure(site, page_name):
    page = parse(site / "book" / f"{page_name}.html")
    assert bool(page.select("script[src*='vega']")) == bool(page.select(".book-chart"))


def test_a_chapter_has_four_to_six_exercises_with_folded_solutions(read_article, chapter_name):
    exercises = read_article(chapter_name).select("div.exercise")
    assert 4 <= len(exercises) <= 6
    for exercise in exercises:
        solution = exercise.find_next_sibling()
        assert {"solution", "dropdown"} <= set(solution["class"])
        assert solution.select_one(".admonition-title a")["href"] == f"#{exercise['id']}"
