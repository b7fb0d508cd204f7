import json
from pathlib import Path

import pytest

from garim.detect.scanner import FORMATTED, detect
from tests.detect.samples import MARKED, PLAIN, marked

CASES = Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("case", [json.loads(line) for line in CASES], ids=range(len(CASES)))
def test_default_settings_hide_the_values_and_keep_the_rest(case):
    text = case["text"]
    for start, end, _ in reversed(detect(text)):
        text = f"{text[:start]}█{text[end:]}"
    assert [value for value in case["hide"] if value in text] == []
    assert [words for words in case["keep"] if words not in text] == []


@pytest.mark.parametrize(
    ("text", "expected"), list(zip(PLAIN, MARKED, strict=True)), ids=range(len(PLAIN))
)
def test_exactly_the_marked_values_are_found(text, expected):
    assert marked(text, detect(text, FORMATTED | {"address"})) == expected
