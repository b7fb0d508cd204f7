import ast
import re
from pathlib import Path

import pytest

import garim
from garim.server.console.refusals import in_korean, phrases


@pytest.mark.parametrize(
    ("english", "korean"),
    [
        (
            "a: {0}.xlsx is encrypted; remove the password",
            "a: {0}.xlsx: 암호가 걸려 있습니다. 암호를 풀고 다시 저장해 주세요.",
        ),
        (
            "garim.yaml:3: rles: unknown key; did you mean rules?\nsomething new; and more",
            "garim.yaml:3: rles: 알 수 없는 키입니다. 혹시 rules인가요?\nsomething new; and more",
        ),
        ("something new; try again", "something new; 다시 해 주세요."),
        ("", ""),
    ],
)
def test_a_refusal_is_translated_clause_by_clause_and_nothing_is_dropped(english, korean):
    assert in_korean(english) == korean


def test_every_phrase_is_still_one_that_the_gate_says():
    said = "\0".join(
        node.value
        for file in Path(garim.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    # These end in a word that the code chooses.
    chosen = r"(?<=so it is) \w+$|(?<=that finds) .*| missing$"
    for english, korean in phrases().items():
        assert all(part.strip() in said for part in re.sub(chosen, "", english).split("{}")), (
            english
        )
        assert in_korean(english.replace("{}", "7")) == korean.format(*"777"), english


def test_a_refusal_is_in_the_readers_language(office):
    mina, picture = office.client("mina"), ("사진.png", b"\x89PNG\r\n\x1a\n" + bytes(64))

    def refusal():
        return mina.submit("/chat", {"assistant": "default"}, files={"file": picture}).text

    assert "사진.png: 그림 속의 개인정보는 검사할 수 없습니다." in refusal()
    office.provider.raw({}, 429)
    url = office.ask(mina, "안녕")
    assert "main 모델이 오류(429)로 응답했습니다. 잠시 뒤에" in mina.get(url).text
    mina.submit("/language", {"language": "en"})
    assert "사진.png is a picture" in refusal() and "answered 429; try" in mina.get(url).text
