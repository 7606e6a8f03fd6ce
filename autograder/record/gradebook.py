"""Enter results in nbgrader's gradebook, keeping the marks that a person gave."""

from nbgrader.api import Grade, Gradebook, MissingEntry, SubmittedNotebook

from autograder.record.results import Result


def record(
    gradebook: Gradebook, assignment: str, result: Result, earlier: Result | None
) -> list[str]:
    """Store one result, and say which hand marks it made void.

    Doing so twice changes nothing, so a killed run can be repeated.
    """
    gradebook.update_or_create_student(result.student)
    notebook = _notebook(gradebook, assignment, result)
    if notebook is None:
        return []
    withdrawn = _withdraw_outdated(notebook, result, earlier) if earlier else []
    comments = {comment.name: comment for comment in notebook.comments}
    points = {mark.question: mark.points for mark in result.marks}
    points |= dict.fromkeys(result.unanswered, 0)
    for grade in notebook.grades:
        grade.auto_score = points.get(grade.name)
        grade.needs_manual_grade = grade.auto_score is None and grade.manual_score is None
        if grade.name in result.written:
            blank = grade.name in result.unanswered
            comments[grade.name].auto_comment = "No response." if blank else None
    gradebook.db.commit()
    return withdrawn


def _notebook(gradebook: Gradebook, assignment: str, result: Result) -> SubmittedNotebook | None:
    try:
        submission = gradebook.find_submission(assignment, result.student)
    except MissingEntry:
        if result.status != "graded":
            return None
        # nbgrader links the new rows up before it adds them, which SQLAlchemy warns about.
        with gradebook.db.no_autoflush:
            submission = gradebook.add_submission(assignment, result.student)
    (notebook,) = submission.notebooks
    return notebook


def _withdraw_outdated(notebook: SubmittedNotebook, result: Result, earlier: Result) -> list[str]:
    """A hand mark goes when the student changes the work, and not when the key is corrected."""
    if result.digest == earlier.digest:
        return []
    rewritten = {name for name, text in result.written.items() if earlier.written.get(name) != text}
    recoded = result.code_digest != earlier.code_digest
    for comment in notebook.comments:
        if comment.name in rewritten or (recoded and comment.name not in result.written):
            comment.manual_comment = None
    return [
        _withdraw(grade)
        for grade in notebook.grades
        if grade.manual_score is not None or grade.extra_credit
        if grade.name in rewritten or (recoded and grade.name not in result.written)
    ]


def _withdraw(grade: Grade) -> str:
    note = f"The work changed, so the hand mark of {grade.score:g} for {grade.name} was withdrawn."
    grade.manual_score = grade.extra_credit = None
    return note
