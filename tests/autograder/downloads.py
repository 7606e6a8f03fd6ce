"""Made-up students, and their files as each LMS names them."""

import io
import json
import zipfile
from typing import NamedTuple

SYSTEMS = ("Canvas", "Moodle", "Blackboard", "Brightspace")
ON_TIME, LATE = (
    ("2030-02-03-17-10-00", "Feb 3, 2030 510 PM"),
    ("2030-02-05-09-00-00", "Feb 5, 2030 900 AM"),
)
EARLY = ("2030-02-01-23-00-00", "Feb 1, 2030 1100 PM")


class Student(NamedTuple):
    first: str
    last: str
    username: str
    number: int


ADA = Student("Ada", "Quill", "aquill", 4101)
BO = Student("Bo", "Marsh, Jr", "b_marsh", 4102)
CY = Student("Cý", "Vance", "cvance", 4103)
DEE = Student("Dee", "Novak", "dnovak", 4104)
ED = Student("Ed", "O'Hare", "eohare", 4105)
FAY = Student("Fay", "Lund", "flund", 4106)
STRANGER = Student("Gus", "Webb", "gwebb", 4999)
CLASS = (ADA, BO, CY, DEE, ED, FAY)


def entry(system, who, filename, when=ON_TIME, upload=880011):
    name = f"{who.first} {who.last}"
    sortable = "".join(filter(str.isalnum, who.last + who.first)).lower()
    return {
        "Canvas": f"{sortable}{'_LATE' * (when == LATE)}_{who.number}_{upload}_{filename}",
        "Moodle": f"{name}_{who.number + 3000}_assignsubmission_file_/{filename}",
        "Blackboard": f"Week_1 work_{who.username}_attempt_{when[0]}_{filename}",
        "Brightspace": f"{who.number}-62002 - {name} - {when[1]}/{filename}",
    }[system]


def sheet(system, students=CLASS, grades=None, title="t1", maximum=15):
    """Return the bytes of a grade sheet, with `grades` by username."""
    head, row = {
        "Canvas": (
            f"Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5500),{title} (5501)\r\n"
            f"    Points Possible,,,,,5.00,{maximum}.00",
            '"{s.last}, {s.first}",{s.number},00{s.number}7,{s.username},Section A,4.50,{grade}',
        ),
        "Moodle": (
            '\ufeffIdentifier,"Full name","Email address",Grade,"Maximum Grade",Feedback',
            '"Participant {moodle}","{s.first} {s.last}",{s.username}@example.edu,{grade},'
            f'{maximum}.00,"Two\nlines, ""quoted"""',
        ),
        "Blackboard": (
            f'\ufeff"Last Name"\t"First Name"\t"Username"\t"{title} [Total Pts: {maximum}] |66"',
            '"{s.last}"\t"{s.first}"\t"{s.username}"\t"{grade}"',
        ),
        "Brightspace": (
            f"OrgDefinedId,Username,Last Name,First Name,{title} Points Grade "
            f"<Numeric MaxPoints:{maximum}>,End-of-Line Indicator",
            '#00{s.number}7,#{s.username},"{s.last}",{s.first},{grade},#',
        ),
    }[system]
    rows = [
        row.format(s=s, moodle=s.number + 3000, grade=(grades or {}).get(s.username, ""))
        for s in students
    ]
    encoding = "utf-16-le" if system == "Blackboard" else "utf-8"
    return "\r\n".join([head, *rows, ""]).encode(encoding)


# Moodle's worksheet: its headings, its word for a participant, and 21:15 on 5 February 2030.
WORKSHEETS = {
    "en": (
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments",
        "Participant ",
        "Tuesday, 5 February 2030, 9:15 PM",
    ),
    "de": (
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Änderbar,"
        "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar",
        "Teilnehmer/in",
        "Dienstag, 5. Februar 2030, 21:15",
    ),
    "fr": (
        "Identifiant,Nom complet,Adresse de courriel,Statut,Groupe,Note,Note maximale,Modifiable,"
        "Dernière modification (travail remis),Dernière modification (note),Commentaires",
        "Participant",
        "mardi 5 février 2030, 21:15",
    ),
    "pt": (
        "Identificador,Nome completo,E-mail,Estado,Grupo,Avaliação,Nota máxima,Alterável,"
        "Última modificação (envio),Última modificação (nota),Comentários",
        "Participante",
        "terça-feira, 5 de fevereiro de 2030 às 21:15",
    ),
    "ja": (
        "ID,姓名,メールアドレス,状態,組,評点,最大評点,変更可,提出日時,評定日時,コメント",
        "参加者",
        "2030年 02月 5日(火曜日) 21:15",
    ),
}


def worksheet(language, students=CLASS, late=(), groups=None, maximum="15,00", status="x"):
    head, word, time = WORKSHEETS[language]
    rows = [
        f'{word}{s.number + 3000},"{s.first} {s.last}",{s.username}@example.edu,{status},'
        f'{(groups or {}).get(s.username, "")},,"{maximum}",y,"{time if s.username in late else "-"}",-,'
        for s in students
    ]
    return "\n".join([head, *rows, ""])


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def write(path, files):
    """Write a zip or a folder, as the path's name says."""
    if path.suffix == ".zip":
        files, folder = {path.name: zipped(files)}, path.parent
    else:
        folder = path
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


RIGHT, NO_PRIOR = "(k + 1) / (n + 2)", "k / n"  # worth 4 points and 1


def notebook(course, formula=RIGHT, why="The prior pulls it in.", more="", name="t1"):
    """Answer mean_rate and why, which is quick to grade."""
    content = json.loads(course.assignment(name).release.read_bytes())
    answers = {
        "mean_rate-answer": f"def mean_rate(k, n):\n    return {formula}\n{more}",
        "why": why,
    }
    for cell in content["cells"]:
        cell["source"] = answers.get(cell["id"]) or cell["source"]
    return json.dumps(content)
