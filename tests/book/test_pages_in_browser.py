"""Each page as a reader meets it. `open_page` itself fails on errors and foreign requests."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from book.browser import PHONE, unfold

pytestmark = pytest.mark.slow

CHAPTER = "01-what-is-a-model"


def serious_findings(page, **options):
    # Axe's preloading asks for the theme's imported stylesheets at the wrong address.
    options = {"resultTypes": ["violations"], "preload": False, **options}
    results = Axe().run(page, "article.bd-article", options)
    return [
        f"{violation['id']}: {node['html'][:150]} {node['failureSummary']}"
        for violation in results.response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]


def test_page_on_a_phone(open_page, page_name):
    """One test for several things, because loading the page is most of the cost."""
    page = open_page(page_name, viewport=PHONE)
    unfold(page)

    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    broken_maths = page.locator("mjx-merror, mjx-mtext[style*='color: red']")
    assert broken_maths.count() == 0, "MathJax could not read an equation"
    assert page.locator(".book-chart:not(:has(svg))").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    overflow = "article => article.scrollWidth - article.clientWidth"
    assert page.locator("article.bd-article").evaluate(overflow) <= 1, "a line is too wide"

    clipped = """tables => tables.filter(table => {
      const box = table.closest(".text_html");
      box.scrollLeft = box.scrollWidth;
      return table.getBoundingClientRect().right > box.getBoundingClientRect().right + 1;
    }).length"""
    assert page.locator(".cell_output table").evaluate_all(clipped) == 0, "a table cannot scroll"

    assert serious_findings(page) == []
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    assert serious_findings(page, runOnly=["color-contrast", "link-in-text-block"]) == []


def test_search_finds_a_chapter(open_page):
    page = open_page(CHAPTER)
    page.locator(".search-button-field:visible").click()
    page.keyboard.type("Galton")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html*")
    page.locator("#search-results a", has_text="What is a model?").first.click()
    page.wait_for_url(f"**/{CHAPTER}.html*")


def test_the_sidebar_opens_on_a_phone(open_page):
    page = open_page(CHAPTER, viewport=PHONE)
    page.locator(".primary-toggle:visible").click()
    page.locator(".bd-sidenav a:visible", has_text="Glossary").click()
    page.wait_for_url("**/glossary.html")


def test_the_sidebar_closes_on_a_desktop(open_page):
    page = open_page(CHAPTER)
    page.locator(".primary-toggle:visible").click()
    page.locator(".bd-sidenav a", has_text="Glossary").wait_for(state="hidden")


def test_a_solution_unfolds_from_the_keyboard(open_page):
    solution = open_page(CHAPTER).locator("div.solution").first
    answer = solution.locator("section p").first
    assert not answer.is_visible()
    solution.locator("button.toggle-button").press("Enter")
    answer.wait_for(state="visible")


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_figures_follow_the_readers_colour_scheme(open_page, scheme, is_dark):
    figure = open_page(CHAPTER, scheme=scheme).locator("figure img").first
    assert ("invert" in figure.evaluate("image => getComputedStyle(image).filter")) == is_dark


@pytest.mark.parametrize(("name", "file"), [(CHAPTER, CHAPTER), ("assignments", "a1")])
def test_the_download_button_saves_the_notebook(open_page, site, name, file):
    page = open_page(name)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download notebook").first.click()
    assert download.value.suggested_filename == f"{file}.ipynb"
    assert download.value.path().read_bytes() == (site / f"notebooks/{file}.ipynb").read_bytes()


def test_the_sites_address_leads_to_the_front_page(open_page, address):
    page = open_page(CHAPTER)
    page.goto(address + "/", wait_until="commit")
    page.wait_for_url("**/book/index.html")
