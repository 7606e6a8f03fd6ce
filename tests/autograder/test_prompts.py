import pytest

from autograder import prompts
from autograder.edition import Edition, Given
from autograder.prepare import authoring, new_course, release


@pytest.mark.parametrize("name", ["a1", "a2", "a3", "a4", "a5"])
def test_the_courses_questions_are_numbered_and_name_their_reading(name):
    source = authoring.source_notebook(new_course.bundled() / name / f"{name}.md")
    found = list(prompts.of(release.as_edition(source)).values())
    assert [prompt.number for prompt in found] == [str(n + 1) for n in range(len(found))]
    assert all(
        p.reading.startswith("Chapter") and p.text and "points" not in p.title for p in found
    )


@pytest.mark.parametrize(
    ("above", "title", "text"),
    [
        ("## Part 2\nIntro\n### Exercise 2b: Why? [3 marks]\nSay.", "Exercise 2b: Why?", "Say."),
        (
            "**Question 7.** Say why, as in\nQuestion 3 above.",
            "Question 7",
            "Say why, as in\nQuestion 3 above.",
        ),
        ("## 4. Priors (2 points)\nSay.", "4. Priors", "Say."),
        ("Say why.", "name", "Say why."),
    ],
)
def test_an_authors_own_numbering(above, title, text):
    cells = [Given("", "given", False, above), Given("name", "written", False, "")]
    found = prompts.of(Edition("", cells))["name"]
    assert (found.title, found.text) == (title, text)
