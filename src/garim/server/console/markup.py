"""Text with tokens as HTML. Markdown gives structure alone: no raw HTML, and no picture."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from garim.gate.conversations.transcript import Lock, Shown
from garim.tokens.syntax import TokenSyntax

type Chip = Callable[[str, Lock], Markup]

# While Markdown is read, a token is in private characters, so that its brackets mean nothing.
_OPEN, _CLOSE = "\ue000", "\ue001"
_PLACE = re.compile(rf"{_OPEN}(\d+){_CLOSE}")
_LINK = re.compile(r"(?i)(https?://|mailto:)(?!.*%EE%80%80)")
_KEPT_ATTRIBUTES = ("href", "start")


def plain(shown: Shown, chip: Chip) -> Markup:
    return Markup("".join(escape(p) if isinstance(p, str) else chip(*p) for p in shown.parts))


def token_chip(token: str, _: Lock = "unknown") -> Markup:
    """Pick a token out, where it cannot be opened."""
    return Markup('<span class="token">{}</span>').format(token)


def marked(syntax: TokenSyntax, text: str) -> Markup:
    return plain(Shown.of(text, syntax), token_chip)


def markdown(shown: Shown, chip: Chip) -> Markup:
    chips: list[Markup] = []
    source = []
    for part in shown.parts:
        if isinstance(part, str):
            source.append(part.replace(_OPEN, "\ufffd"))
        else:
            source.append(f"{_OPEN}{len(chips)}{_CLOSE}")
            chips.append(chip(*part))

    def placed(match: re.Match[str]) -> str:
        # A character reference can spell a place that we did not write.
        return chips[int(match[1])] if len(match[1]) < 9 and int(match[1]) < len(chips) else ""

    parser = _parser()
    blocks = parser.parse("".join(source))
    _tame(blocks)
    html = parser.renderer.render(blocks, parser.options, {})
    html = html.replace("<table>", '<div class="scroll"><table>').replace(
        "</table>", "</table></div>"
    )
    return Markup(_PLACE.sub(placed, html))


@cache
def _parser() -> Any:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table"]).disable(["image", "reference", "code"])
    parser.validateLink = lambda url: bool(_LINK.match(url))  # type: ignore[method-assign]
    return parser


def _tame(blocks: Sequence[Token]) -> None:
    """Leave no attribute that could hold a token or a style."""
    for block in blocks:
        right = block.attrs.get("style") == "text-align:right"
        block.attrs = {name: block.attrs[name] for name in _KEPT_ATTRIBUTES if name in block.attrs}
        block.info = ""
        if right:
            block.attrs["class"] = "number"
        if block.type == "link_open":
            block.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        _tame(block.children or ())
