import copy
import subprocess
import sys

import pytest
from mypy import api

import garim


@pytest.mark.parametrize("raw", ["010-2345-6789", b"x", {"a": 1}, [("a",)], None, 7])
def test_raw_data_is_refused_in_every_position(session, raw):
    masked = session.mask("안녕")
    for build in (
        lambda: garim.build_prompt(masked, raw),
        lambda: garim.build_prompt(masked, system=[raw]),
        lambda: garim.build_prompt(masked, history=[("user", raw)]),
        lambda: garim.build_prompt(masked, history=[(raw, masked)]),
    ):
        with pytest.raises(garim.InputRefused) as refusal:
            build()
        assert "2345" not in str(refusal.value)


def test_raw_data_fails_mypy(tmp_path):
    program = (
        "import garim\n"
        "def ask(raw: str, masked: garim.Masked, table: garim.MaskedTable) -> None:\n"
        "    garim.build_prompt(garim.literal('Summarise'), masked, table)\n"
        "    garim.build_prompt(raw)\n"
        "    garim.build_prompt(masked.text)\n"
        "    garim.Masked(raw)\n"
    )
    skipping = tmp_path / "mypy.ini"
    skipping.write_text(
        "[mypy]\n[mypy-garim.gate.*,garim.policy.*,garim.detect.*]\nfollow_imports=skip"
    )
    options = ["--cache-dir", str(tmp_path), "--config-file", str(skipping)]
    report = api.run([*options, "--follow-imports=silent", "-c", program])[0]
    assert [line.split(":")[1] for line in report.splitlines() if "error:" in line] == list("456")


def test_a_literal_must_be_written_where_it_is_used():
    name = "".join(["김", "하늘"])
    assert garim.literal("요약해 주세요").text == "요약해 주세요"
    for computed in (name, f"{name} 요약", "{} 요약".format(name)):  # noqa: UP032
        with pytest.raises(garim.InputRefused):
            garim.literal(computed)


def test_a_masked_cannot_be_made_or_changed_without_a_reason(session):
    masked = session.mask("010-2345-6789")
    assert not isinstance(masked, str)
    assert copy.deepcopy(masked) == masked
    for forge in (
        lambda: garim.Masked("raw"),
        lambda: type("Fake", (garim.Masked,), {}),
        lambda: garim.unchecked("raw", reason=" "),
    ):
        with pytest.raises(garim.InputRefused):
            forge()
    with pytest.raises(AttributeError):
        masked.text = "raw"
    table = session.mask_table([{"a": 1}])
    table.rows.append(("raw",))
    assert "raw" not in garim.build_prompt(table).text


def test_a_prompt_converts_to_either_sdks_messages(session):
    history = [("user", session.mask("010-2345-6789")), ("assistant", session.mask("네"))]
    prompt = garim.build_prompt(
        garim.literal("요약"), system=garim.literal("상담원"), history=history
    )
    system, *turns = prompt.to_openai()
    assert system["content"].startswith("상담원\n\n")
    assert [tuple(turn.values()) for turn in turns] == [
        ("user", "[전화번호-1]"),
        ("assistant", "네"),
        ("user", "요약"),
    ]
    assert prompt.to_anthropic() == {"system": system["content"], "messages": turns}


def test_importing_garim_loads_neither_the_server_nor_the_store():
    code = "import sys, garim; garim.detect('a'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"starlette", "sqlalchemy", "pydantic", "garim.server"} & set(loaded)
