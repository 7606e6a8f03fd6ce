"""Turn Markdown, maths and code into HTML that runs nothing and fetches nothing."""

import functools
import html
import re
from collections.abc import Mapping
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from autograder.pictures import NAME, Picture

_TAGS = (
    "b i u s em strong del sub sup small code pre br hr p div span center font blockquote ul ol li "
    "h1 h2 h3 h4 h5 h6 table caption thead tbody tr th td"
)
_MATHML = (
    "math semantics annotation mi mn mo mtext mspace mrow mfrac msqrt mroot mstyle mpadded msub "
    "mphantom msup msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd"
)
_ATTRIBUTES = (
    "display displaystyle scriptlevel mathvariant stretchy symmetric largeop movablelimits form "
    "lspace rspace minsize maxsize accent accentunder linethickness width encoding columnspan "
    "style colspan rowspan start"
)
_CLEANER = nh3.Cleaner(
    tags={*_TAGS.split(), *_MATHML.split(), "img"},
    attributes={"*": set(_ATTRIBUTES.split()), "img": {"src", "alt"}},
    url_schemes={"data"},
    url_relative="deny",
    filter_style_properties={
        *("text-align", "justify-items", "padding-left", "padding-right", "width", "border"),
        *(f"border-{side}" for side in ("top", "right", "bottom", "left")),
    },
)
# In "a <b and c> d" there is no tag.
_TAG = re.compile(
    rf"(?i)<(/?(?:{_TAGS.replace(' ', '|')}))"
    r"""(?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+))*\s*/?>"""
)
_SPAN = re.compile(r"""(?i)\s(colspan|rowspan)\s*=\s*["']?(\d\d?)""")
# As in Jupyter, maths is set aside first, so that its bars and stars are not read as Markdown.
_CODE_OR_MATHS = re.compile(
    r"""(?msx)
    ^[ ]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n.*?(?:^[ ]*(?P=fence)|\Z)
    | (?<!`)(?P<ticks>`++)(?:[^\n]|\n(?!\n)){0,2000}?(?P=ticks) | \\[$`]
    | \$\$(?P<block>.{1,4000}?)\$\$ | \\\\\[(?P<bracketed>.{1,4000}?)\\\\\]
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.{0,4000}?\\end\{(?P=name)\})
    | \$(?P<inline>(?:\\.|[^$\\\n]|\n(?!\n)){1,2000})(?:(?<=\S)\$|\$(?!\d))
    | \\\\\((?P<parenthesised>.{1,2000}?)\\\\\)
    """
)
_CONDITIONAL = re.compile(r"(\([^()|`\\]{1,40})\|(?=[^()|`]{1,40}\))")  # P(H|D) in a table
_KEPT = re.compile("\ue000(\\d+)\ue001")
# The converter recurses in compiled code, where going too deep would end the process.
_MOST_NESTING, _DEFINITION = 400, re.compile(r"\\\w*(def|let|command|Operator)\b")
_MOST_STYLED = 100_000  # characters. A longer text is shown plain, which is quick.
_SHOWN_PICTURE = re.compile(r"image/(png|jpeg|gif|webp|bmp|svg\+xml)")


def markdown(
    text: str, pictures: Mapping[str, Picture] | None = None, is_comment: bool = False
) -> str:
    """Links, and tags that do more than style, stay text. In a comment all tags do."""
    unshown = dict(pictures or {})

    def shown(found: re.Match[str]) -> str:
        # Once each, so that a picture that is named many times cannot fill the disk.
        if (picture := unshown.pop(found[1] or found[2], None)) is None:
            return "[A picture]"
        if not _SHOWN_PICTURE.fullmatch(picture.kind):
            return f"[A picture that cannot be shown here ({html.escape(picture.kind)})]"
        return image(picture)

    page = _rendered(text, is_comment) if len(text) <= _MOST_STYLED else plain(text)
    return Markup(re.sub(rf"!\[[^\[\]<>]*\]\(({NAME})\)|({NAME})", shown, page))


def cleaned(page: str) -> str:
    """Keep the text, tables and pictures of HTML that her code displayed."""
    return Markup(_CLEANER.clean(page).strip())


def image(picture: Picture) -> str:
    address = f"data:{picture.kind};base64,{picture.base64}"
    return Markup('<img src="{}" alt="A picture">').format(address)


def plain(text: str, kind: str = "output") -> str:
    return Markup('<pre class="{}" tabindex="0">{}</pre>').format(kind, text)


def code(source: str, *faulty: str) -> str:
    """Colour Python, and mark the lines that hold any of the `faulty` statements."""
    if len(source) > _MOST_STYLED:
        return plain(source, "code")
    marked: set[int] = set()
    for words in filter(None, map(str.split, faulty)):
        for found in re.finditer(r"\s+".join(map(re.escape, words)), source):
            first = source.count("\n", 0, found.start())
            marked.update(range(first, first + found[0].count("\n") + 1))
    lines = (f"<mark>{x}</mark>" if at in marked else x for at, x in enumerate(_coloured(source)))
    return plain(Markup("\n".join(lines).strip("\n")), "code")


@functools.lru_cache(maxsize=256)
def _coloured(source: str) -> list[str]:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    return highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)).split("\n")


@functools.lru_cache(maxsize=256)
def _rendered(text: str, is_comment: bool) -> str:
    formulas: list[re.Match[str]] = []

    def set_aside(found: re.Match[str]) -> str:
        if found.lastgroup in (None, "fence", "ticks"):
            return found[0]
        formulas.append(found)
        return f"\ue000{len(formulas) - 1}\ue001"

    text = _CODE_OR_MATHS.sub(set_aside, text.replace("\ue000", ""))
    text = re.sub(r"(?m)^ *\|.*", lambda row: _CONDITIONAL.sub(r"\1\\|", row[0]), text)
    page = _parser(is_comment, _tables_are_whole(text)).render(text)
    return _CLEANER.clean(_KEPT.sub(lambda kept: _formula(formulas, int(kept[1])), page)).strip()


def _tables_are_whole(text: str) -> bool:
    """A table drops whatever a bar, as in |x|, pushes past its last column."""
    rows = re.sub(r"\\\|", "", text).splitlines()
    width = 0
    for row in (row.strip() for row in rows):
        columns = row.strip("|").count("|") + 1
        width = columns if "|" in row and set(row) <= set("|:- ") else width * bool(row)
        if 0 < width < columns:
            return False
    return True


@functools.cache
def _parser(is_comment: bool, tables: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": not is_comment, "breaks": is_comment or not tables})
    parser.disable(["link", "image", "autolink", "reference", "html_block"])
    parser.add_render_rule("html_inline", _tag)
    return parser if tables else parser.disable("table")


def _tag(renderer: Any, tokens: Any, at: int, *_: Any) -> str:
    if not (found := _TAG.fullmatch(tokens[at].content)):
        return html.escape(tokens[at].content)
    return f"<{found[1]}{''.join(f' {name}={n}' for name, n in _SPAN.findall(found[0]))}>"


def _formula(formulas: list[re.Match[str]], number: int) -> str:
    if number >= len(formulas):
        return ""
    found = formulas[number]
    source = re.sub(r"(?<!\\)%", r"\\%", found[str(found.lastgroup)])
    is_block = found.lastgroup not in ("inline", "parenthesised")
    source = source.replace("{eqnarray", "{align").replace("\\mbox", "\\text")
    if is_block and "\\\\" in source and "\\begin" not in source:
        kind = "aligned" if "&" in source else "gathered"
        source = rf"\begin{{{kind}}}{source}\end{{{kind}}}"
    if sum(map(source.count, "{\\^_")) <= _MOST_NESTING and not _DEFINITION.search(source):
        try:
            converter = LatexToMathML(annotation=True, allow_unreliable_rendering=True)
            return converter.convert_with_local_state(source, displaystyle=is_block)
        except LatexError:
            pass
    return f"<code>{html.escape(found[0])}</code>"
