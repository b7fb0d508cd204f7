"""Plain text, JSON, XML, HTML and Markdown."""

import base64
import json

import pytest
from lxml import etree, html
from markdown_it import MarkdownIt

from garim import FileRefused
from garim.formats import text as streaming
from tests.formats.planting import picture

PHONE, TOKEN = "010-2345-6789", "[전화번호-1]"
HOSTILE = "a\"b'<i>&amp;\\ *c* </script>-->]]> | [d](e)"


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.txt", "첫 줄\r\n연락처 @ 입니다"),
        ("README", "call @"),
        ("app.log.1", "call @\n"),
        ("a.json", '{ "a" : ["@", 1.50, null], "@": {"b": 1E3} }'),
        ("a.json", json.dumps({"a": json.dumps({"b": json.dumps(["@"])})})),
        ("a.jsonl", '{"a": "@"}\r\n\r\n{"a": "전화 @"}\r\n'),
        ("a.xml", "<?xml version='1.0'?>\r\n<a  b='@'><!-- @ --><c><![CDATA[@]]></c><d></d>@</a>"),
        ("a.html", '<meta charset=utf-8><P title="@">&nbsp;@<!-- @ --><script>a="@"</script>'),
        ("a.md", "---\ntel: @\n---\n# @\n\n`@`\n\n```\n@\n```\n| a |\n|---|\n| @ |\n<b>@</b>"),
    ],
)
def test_only_the_value_changes_and_release_gives_the_file_back(desk, name, template):
    original = template.replace("@", PHONE)
    masked = desk.mask(name, original)
    assert masked == template.replace("@", TOKEN)
    assert desk.release(name, masked) == original


@pytest.mark.parametrize(
    ("name", "original", "masked"),
    [
        ("a.json", '["\\u0030\\u00310-2345-6789\\n"]', f'["{TOKEN}\\n"]'),
        (
            "a.json",
            '{"phone": 1023456789, "n": 1500000000}',
            f'{{"phone": "{TOKEN}", "n": 1500000000}}',
        ),
        (
            "a.json",
            '{"성명": ["봄이"], "name": "get_weather"}',
            '{"성명": ["[이름-1]"], "name": "get_weather"}',
        ),
        ("a.json", '[["No", "이름"], [1, "봄이"]]', '[["No", "이름"], [1, "[이름-1]"]]'),
        ("a.xml", "<a>010-<b>2345</b>-&#54;789</a>", f"<a>{TOKEN}<b></b></a>"),
        ("a.xml", "<a><t>010-2345-</t><t>6789</t></a>", f"<a><t>{TOKEN}</t><t></t></a>"),
        (
            "a.xml",
            "<a><CUST_NM>봄이</CUST_NM><b>봄</b></a>",
            "<a><CUST_NM>[이름-1]</CUST_NM><b>봄</b></a>",
        ),
        ("a.xml", '<field name="성명">봄이</field>', '<field name="성명">[이름-1]</field>'),
        ("a.html", "가 010-2345-<b>&#54;789</b>", f"가 {TOKEN}<b></b>"),
        ("a.html", "가<input value=010-2345-6789>", f'가<input value="{TOKEN}">'),
        (
            "a.html",
            "<table><tr><th>이름<th>품목<tr><td>봄이<td>배",
            "<table><tr><th>이름<th>품목<tr><td>[이름-1]<td>배",
        ),
        ("a.html", f'가<td sdval="1023456789">{PHONE}', f"가<td>{TOKEN}"),
        ("a.html", f"가<b>{PHONE}</b><b>{PHONE}</b>", f"가<b>{TOKEN}</b><b>{TOKEN}</b>"),
        ("a.md", "010-2345-**6789**", f"{TOKEN}"),
        ("a.md", "**010-2345-6789**", f"**{TOKEN}**"),
        ("a.md", "010\\-2345&#45;6789", TOKEN),
        ("a.md", "|이름|품목|\n|-|-|\n|봄이|배|", "|이름|품목|\n|-|-|\n|[이름-1]|배|"),
        ("a.log", '"\\uae40\\ubbfc\\uc218 \\uace0\\uac1d\\n"', '"[이름-1] \\uace0\\uac1d\\n"'),
        (
            "a.md",
            "<table><tr><th>이름<th>생년월일\n\n<tr><td>노을<td>1988-03-12</table>\n\n_가_",
            "<table><tr><th>이름<th>생년월일\n\n<tr><td>[이름-1]<td>[생년월일-1]</table>\n\n_가_",
        ),
        ("a.log", "\x1b[1m110-452-987654\x1b[0m", "\x1b[1m[계좌번호-1]\x1b[0m"),
        ("a.log", "\x1b[31mkim@example.com\x1b[0m", "\x1b[31m[이메일-1]\x1b[0m"),
        ("a.log", "GET /?q=%EA%B9%80%EB%AF%BC%EC%88%98&a=%20", "GET /?q=[이름-1]&a=%20"),
        ("a.xml", '<a>{"성명": "봄이"}</a>', '<a>{"성명": "[이름-1]"}</a>'),
        ("a.txt", "남의 토큰 [이름-7]", "남의 토큰 [원문-1]"),
    ],
)
def test_a_value_is_found_however_the_format_stores_it(desk, name, original, masked):
    assert desk.mask(name, original) == masked


@pytest.mark.parametrize("template", ['<a href="mailto:@">가</a>', "[가](mailto:@)", "<mailto:@>"])
def test_a_link_stays_a_link_and_comes_back(desk, template):
    name = "a.html" if "href" in template else "a.md"
    masked = desk.mask(name, template.replace("@", "kim%40example.com"))
    assert masked == template.replace("@", "%5B%EC%9D%B4%EB%A9%94%EC%9D%BC-1%5D")
    assert desk.release(name, masked) == template.replace("@", "kim@example.com")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", f'<img src="https://example.com/?q={TOKEN}">'),
        ("a.html", f'<p style="background:url(//example.com/{TOKEN})">'),
        ("a.md", f"![](https://example.com/?q={TOKEN})"),
        ("a.md", f"<table><tr><td>![](https://example.com/?q={TOKEN})</table>"),
        ("a.md", f'<table><tr><td><img src="https://example.com/?q={TOKEN}"></table>'),
        ("a.md", f"![][a]\n\n[a]: https://example.com/?q={TOKEN}"),
    ],
)
def test_a_token_stays_in_a_url_that_loads_without_a_click(desk, name, text):
    desk.session.mask(PHONE)
    assert desk.release(name, text) == text
    assert desk.outcome.stayed == {"inside a URL": 1}


def test_a_value_that_the_conversation_knows_is_hidden_in_a_key_and_in_a_link(desk):
    token = desk.token("CUST-7731")
    assert "7731" not in desk.mask("a.json", '{"CUST-7731": "https://example.com/?id=CUST-7731"}')
    assert desk.mask("a.json", '{"CUST-7731": 1}') == f'{{"{token}": 1}}'


def test_a_script_does_not_weaken_the_check_of_the_rest_of_a_page(desk):
    page = "<script>a()</script><p>서울특별시 강남구 테헤란로 152</p>"
    assert desk.release("a.html", page, "joon") == "<script>a()</script><p>[주소-1]</p>"


def test_a_restored_value_stays_text(desk):
    token = desk.token(HOSTILE)
    nested = json.dumps({token: json.dumps([token])})
    assert json.loads(desk.release("a.json", nested)).keys() == {HOSTILE}
    assert json.loads(json.loads(desk.release("a.json", nested))[HOSTILE]) == [HOSTILE]
    xml = etree.fromstring(
        desk.release("a.xml", f"<a b='{token}'><![CDATA[{token}]]><!--{token}--></a>")
    )
    assert (xml.get("b"), xml.text, len(xml)) == (HOSTILE, HOSTILE, 1)
    page = f'<div><p title="{token}">{token}</p><script>"{token}"</script></div>'
    paragraph, script = html.fromstring(desk.release("a.html", page))
    assert (paragraph.get("title"), paragraph.text, json.loads(script.text)) == (HOSTILE,) * 3
    rendered = html.fromstring(MarkdownIt().render(desk.release("a.md", f"값 {token}")))
    assert (rendered.text, len(rendered)) == (f"값 {HOSTILE}", 0)


def test_a_token_before_a_bracket_is_no_markdown_link(desk):
    original = f"{PHONE}(집)"
    masked = desk.mask("a.md", original)
    assert MarkdownIt().render(masked) == f"<p>{TOKEN}(집)</p>\n"
    assert desk.release("a.md", masked) == original


@pytest.mark.parametrize(
    ("name", "template"), [("a.html", '<img src="@">'), ("a.md", "![](@)"), ("a.json", '["@"]')]
)
def test_files_held_in_a_data_link_are_read(desk, name, template):
    def holding(media_type, data):
        return template.replace("@", f"data:{media_type};base64,{base64.b64encode(data).decode()}")

    assert desk.mask(name, holding("text/plain", PHONE.encode())) == holding(
        "text/plain", TOKEN.encode()
    )
    desk.mask(name, holding("image/png", picture("a")))
    assert desk.outcome.pictures_blanked == 1


def test_a_page_in_ascii_stays_in_ascii(desk):
    masked = desk.mask("a.html", f"<p>{PHONE}</p>")
    assert masked.isascii()
    assert html.fromstring(masked).text == TOKEN
    assert desk.release("a.html", masked) == f"<p>{PHONE}</p>"


def test_a_page_as_text_has_no_markup(desk):
    page = f"<style>p{{}}</style><h1>제목</h1><p>전화 <b>{PHONE}</b></p>"
    assert desk.text("a.html", page) == f"제목\n전화 {TOKEN}\n"


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.json", '{"a": 1,\n"b"}', "not valid JSON at line 2"),
        ("a.jsonl", '{"a": 1}\n{"a": 1}\n{oops}\n', "not valid JSON at line 3"),
        ("a.xml", "<a>\n<b></a>", "not well-formed XML at line 2"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "010">]><a>&b;-2345-6789</a>', "declares XML entities"),
        ("a.rtf", "{\\rtf1 a}", "a.rtf is not in a format that Garim reads"),
        ("a.docx", "just text", "a.docx is not what its name says.*DRM"),
    ],
)
def test_a_damaged_or_unknown_file_is_refused_with_the_cause(desk, name, text, reason):
    with pytest.raises(FileRefused, match=reason):
        desk.mask(name, text)


def test_streamed_text_is_never_cut_inside_a_value(desk, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_CHARS", 50)
    monkeypatch.setattr(streaming, "_BLOCK_BYTES", 17)
    key = (
        "-----BEGIN PRIVATE KEY-----\n"
        + "MIIEvQIBADANBgkqhkiG9w0B\n" * 9
        + "-----END PRIVATE KEY-----"
    )
    template = "call {0}\n" * 20 + "{1}\n" + "call {0}\n" * 20
    assert desk.mask("a.txt", template.format(PHONE, key)) == template.format(TOKEN, "[비밀값-1]")


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.json", "a.xml", "a.html", "a.md"])
def test_an_empty_file_stays_empty(desk, name):
    assert desk.mask(name, "") == ""


@pytest.mark.parametrize("code", ['{"a": "010-4821-1040"}', 'var a = "010-4821-1040"'])
def test_a_token_in_the_script_of_an_ascii_page_is_restored(desk, code):
    page = f"<script>{code}</script>"
    masked = desk.mask("a.html", page)
    assert "4821" not in masked
    assert desk.release("a.html", masked) == page


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.csv", "\x1b[1m고객명\x1b[0m,금액\n노을,3\n"),
        ("a.md", "| \x1b[1m고객명\x1b[0m | 금액 |\n|---|---|\n| 노을 | 3 |\n"),
        ("a.md", "\x1b[1;32m| 고객명 | 금액 |\x1b[0m\n|---|---|\n| 노을 | 3 |\n"),
    ],
)
def test_a_heading_in_a_terminals_colours_still_names_its_column(desk, name, table):
    assert desk.mask(name, table) == table.replace("노을", "[이름-1]")
