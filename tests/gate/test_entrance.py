import logging
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import garim
from garim.gate.entrance import Entrance
from garim.gate.files.unfiled import rewrite_value


def test_typed_text_keeps_the_tokens_issued_here_and_no_others(gate, session):
    session.mask("010-2345-6789")
    assert session.mask("[전화번호-1]과 전화번호-1").text == "[전화번호-1]과 전화번호-1"
    masked = session.mask("[전화번호-2]는?")
    session.mask("010-1111-2222")
    assert session.release(masked) == "[전화번호-2]는?"


@pytest.mark.parametrize(
    "memo",
    [
        "[전화번호-1]",
        "[PHONE 1] 확인",
        "전화번호-1",
        r"\[전화번호-1\]",
        "전화번호-1,010-7777-8888",
        "010-7777-8888전화번호-1",
    ],
)
@pytest.mark.parametrize("rule", [{"mode": "pass"}, {"mode": "regex"}])
def test_a_cell_cannot_name_someone_elses_token(session, memo, rule):
    session.mask("010-2345-6789")
    [(cell,)] = session.mask_table([{"memo": memo}], [{"match": "memo", **rule}]).rows
    assert session.release(cell) == memo


def test_a_value_written_like_a_token_is_not_shown_to_everyone(session):
    masked = session.mask("생년월일-19900101")
    assert "19900101" not in masked.text + session.release(masked, viewer="joon")


def test_a_pattern_never_matches_inside_a_token_or_a_hash(open_gate):
    session = open_gate("patterns: {code: {regex: '[a-p]{6}|\\d+'}}").session("mina")
    [(hashed,)] = session.mask_table([{"id": 1}], [{"match": "id", "mode": "hash"}]).rows
    masked = session.mask(f"010-2345-6789 {hashed}").text
    assert masked == f"[전화번호-1] {hashed}" == session.mask(masked).text
    assert session.release(masked, viewer="joon") == masked


def test_the_policys_patterns_use_their_label_in_either_language(open_gate):
    policy = "patterns: {policy_no: {regex: 'PL-\\d{8}', label: 증권번호}}\n"
    assert open_gate(policy).session("mina").mask("PL-12345678로").text == "[증권번호-1]로"
    english = open_gate(policy + "language: en").session("mina")
    assert english.mask("PL-12345678 010-2345-6789").text == "[POLICY_NO-1] [PHONE-1]"
    assert english.release("[증권번호-1] [POLICY_NO-1]") == "PL-12345678 PL-12345678"


def test_a_value_known_by_its_context_is_hidden_where_it_stands_bare(session):
    assert "1990" not in session.mask("생년월일 1990.01.01\n\n그 날은 1990.01.01 이다").text
    assert "1990" not in session.mask("다시 1990.01.01").text


def test_a_typed_name_and_the_same_name_from_a_column_get_one_token(open_gate):
    session = open_gate("guess_names: false").session("mina")
    rule = {"match": "name", "mode": "token", "kind": "person"}
    [(token,)] = session.mask_table([{"name": "하늘바다"}], [rule]).rows
    assert session.mask("하늘바다님께 전화").text == f"{token}님께 전화"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
def test_a_dictionary_is_read_as_saved_and_again_when_it_changes(open_gate, tmp_path, encoding):
    file = tmp_path / "names.txt"
    file.write_bytes('하늘바다 \r\n\r\n"구름마루",\r\n'.encode(encoding))
    session = open_gate("guess_names: false\ndictionaries: {a: {file: names.txt}}").session("mina")
    assert session.mask("하늘바다와 구름마루, 바람누리").text == "[이름-1]와 [이름-2], 바람누리"
    file.write_text("바람누리")
    assert session.mask("바람누리").text == "[이름-3]"


@pytest.mark.parametrize("content", [None, b"", b"\xff\xfe\x00", "김하늘,010-2345-6789".encode()])
def test_nothing_is_masked_without_a_configured_dictionary(open_gate, tmp_path, content):
    file = tmp_path / "names.txt"
    file.write_text("김하늘")
    session = open_gate("dictionaries: {customers: {file: names.txt}}").session("mina")
    session.mask("안녕")
    file.unlink() if content is None else file.write_bytes(content)
    for call in (session.mask, lambda text: session.release(text, viewer="joon")):
        with pytest.raises(garim.DetectorError, match="customers") as refusal:
            call("안녕")
        assert "김하늘" not in str(refusal.value)


class Finds:
    def __init__(self, find):
        self.detect = find


def test_a_users_detector_runs_and_one_that_fails_stops_the_call(open_gate):
    def session(find):
        return open_gate(detectors=[Finds(find)]).session("mina")

    assert session(lambda text: [garim.Span(0, 3, "person")]).mask("zzz 끝").text == "[이름-1] 끝"
    for find in (lambda text: [int(text)], lambda text: [garim.Span(0, 1, "pet")]):
        with pytest.raises(garim.DetectorError) as refusal:
            session(find).mask("qqq")
        assert "qqq" not in repr(refusal.value.__context__)


def test_json_is_masked_in_keys_numbers_and_at_any_depth(session):
    value = {"a@example.com": [{"생년월일": "1990-01-01", "card": 4111111111111111, "n": 1280000}]}
    assert rewrite_value(Entrance(session.caller, "tool_result"), value) == {
        "[이메일-1]": [{"생년월일": "[생년월일-1]", "card": "[카드번호-1]", "n": 1280000}]
    }


def test_a_record_gives_only_its_listed_fields_and_the_person_is_this_customer(session):
    record = {"고객명": "김하늘", "연락처": "010-7391-8264", "등급": "A", "소득": 9000}
    record["메모"] = "김하늘 님이 010-7391-8264 로 회신 요청"
    assert session.mask_record(record, ["고객명", "등급", "메모"]).text == (
        "이 고객:\n- 등급: A\n- 메모: 이 고객 님이 [전화번호-1] 로 회신 요청"
    )
    with pytest.raises(garim.InputRefused, match="no field"):
        session.mask_record(record, ["등굽"])


def test_no_planted_value_is_in_the_stores_files_or_the_log(gate, session, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    planted = ["010-7391-8264", "01073918264", "minsu@example.com", "900101-1234568", "김하늘"]
    session.release(session.mask(", ".join(planted)), viewer="sora")
    rules = [{"match": "a", "mode": "hash"}, {"match": "010-7391-826", "mode": "full"}]
    session.mask_table([{"a": value, planted[0]: 1} for value in planted], rules)
    stored = b"".join(f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
    assert len(stored) > 10_000
    assert not [value for value in planted if value.encode() in stored or value in caplog.text]


def test_a_store_that_was_deleted_under_the_gate_stops_it(gate, session, tmp_path):
    session.mask("a")
    os.replace(tmp_path / ".garim", tmp_path / "gone")  # noqa: PTH105
    with pytest.raises(garim.StoreError):
        session.mask("a")


@pytest.mark.parametrize("text", [None, b"010-2345-6789", 7, ["a"]])
def test_what_is_not_text_is_refused(session, text):
    for call in (session.mask, session.release):
        with pytest.raises(garim.InputRefused):
            call(text)


WORDS = ["010-2345-6789", "a@example.com", "[이름-1]", "[원문-1]", "이름-2", "\ud800", "\0", "\n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.lists(st.sampled_from(WORDS) | st.text("[]-가나 \\*", max_size=4), max_size=8))
def test_masking_then_releasing_gives_data_back_whole(gate, words):
    session, text = gate.session("sora"), " ".join(words)
    assert session.release(Entrance(session.caller, "file").texts([text])[0]) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("tel \x1b[31m010\x1b[0m-2345-6789 ok", "tel \x1b[31m[전화번호-1] ok"),
        ("5% q=%EA%B9%80%ED%95%98%EB%8A%98 고객님 a@b.com", "5% q=[이름-1] 고객님 [이메일-1]"),
        (r"\uae40\ud558\ub298 \uace0\uac1d\ub2d8", r"[이름-1] \uace0\uac1d\ub2d8"),
    ],
)
def test_a_pasted_log_is_read_through_its_escapes_and_comes_back_as_written(session, text, masked):
    assert session.mask(text).text == masked
    assert session.release(masked) == text
    memo = session.mask_table([{"memo": text}], [{"match": "memo", "mode": "regex"}])
    assert memo.rows == [(masked,)]
