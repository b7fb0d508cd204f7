import re

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from garim.gate.conversations.transcript import Shown
from garim.kinds import BUILT_IN
from garim.server.console.markup import markdown
from garim.tokens.syntax import TokenSyntax

SYNTAX = TokenSyntax(BUILT_IN.values(), "ko")


def rendered(text):
    shown = Shown.of(text, SYNTAX, lambda _, written: (written, "openable"))
    return markdown(shown, lambda token, _: Markup('<b class="t">{}</b>').format(token))


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**[이름-1]**님", '<p><strong><b class="t">[이름-1]</b></strong>님</p>'),
        ("[이름-1](VIP)", '<p><b class="t">[이름-1]</b>(VIP)</p>'),
        ("[이름-1]: 완료", '<p><b class="t">[이름-1]</b>: 완료</p>'),
        ("<b>x</b>", "<p>&lt;b&gt;x&lt;/b&gt;</p>"),
        ("[a](javascript:b)", "<p>[a](javascript:b)</p>"),
        ("[a](https://b/[이름-1])", '<p>[a](https://b/<b class="t">[이름-1]</b>)</p>'),
    ],
)
def test_markdown_gives_structure_and_never_swallows_a_token(text, html):
    assert rendered(text).strip() == html


PIECES = [
    *"\n\n |[]()<>\"'!*`#&\ue000\ue0010",
    *("[이름-1]", "```", "https://a.b/", "javascript:x", "<script>", "<img src=x>", "&#xE000;"),
    *("|a|b|\n|--:|:-:|\n", '[a](https://a.b "', "![a](https://a.b)", "1. "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_answer_becomes_a_script_a_picture_or_a_token_in_an_attribute(text):
    for element in lxml.html.fromstring(f"<div>{rendered(text)}</div>").iter():
        assert element.tag not in ("script", "img", "iframe", "style")
        assert set(element.attrib) <= {"class", "href", "target", "rel", "start"}
        assert re.fullmatch(r"(?:https?://|mailto:)[^<이]*", element.get("href", "http://"))
