import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import garim
from garim.gate.exit import Exit
from garim.gate.stream import ReleaseStream
from garim.store.audit_verify import verify

PHONE, RRN = "010-2345-6789", "900101-1234568"


@pytest.fixture
def session(session):
    kinds = {"person": "김하늘", "phone": PHONE, "rrn": RRN, "address": "새싹로 12길 34"}
    session.mask_table([kinds], [{"match": k, "mode": "token", "kind": k} for k in kinds])
    return session


def test_each_viewer_gets_what_their_role_reveals(session):
    answer = "[이름-1]님 [전화번호-1] [주민번호-1]"
    assert session.release(answer) == f"김하늘님 {PHONE} [주민번호-1]"
    assert session.release(answer, viewer="sora") == f"김하늘님 {PHONE} {RRN}"
    assert session.release(answer, viewer="joon") == answer == session.release(answer, "root")
    with pytest.raises(garim.AccessDenied):
        session.release(answer, viewer="nobody")


def test_raw_values_are_masked_for_a_viewer_without_the_right_and_nothing_else_changes(session):
    answer = (
        f"김하늘님 01023456789, 010-7777-8888, {RRN}, 새싹로 12길 34, 강남지점 박도윤 128,000원"
    )
    assert session.release(answer, viewer="joon") == (
        "[이름-1]님 [전화번호-1], [전화번호-2], [주민번호-1], [주소-1], 강남지점 박도윤 128,000원"
    )
    assert session.release(answer) == answer.replace(RRN, "[주민번호-1]")


def test_a_damaged_token_restores_and_an_unknown_one_is_never_guessed(session):
    exit = Exit(session.caller, "answer")
    [text] = exit.texts([r"전화번호-1 \[전화번호-1\] [전화번호 1] [전화번호] [전화번호-11]"])
    assert text == f"{PHONE} {PHONE} {PHONE} [전화번호] [전화번호-11]"
    assert exit.stayed["unknown"].total() == 1


LINKS = [
    "https://example.com/?p=@",
    "![](https://example.com/a(b)@.png)",
    "![](//example.com/@)",
    "[a](<https://example.com/a b/@>)",
    "[a](h&#116;tps&#58;//example.com/@)",
    "[a]( /search?q=@)",
    "[ref]: https://example.com/@",
    '<img src="https://example.com/a b\n@">',
    "<img src='/x @'>",
    "<a href=/x?@>",
    "background: url( /x/ @)",
    "www.example.com?@",
    "example.com/@",
    "@.example.com",
    "https://@.example.com",
    "mailto:a?body=@",
    "https://example.com/[이름-1]/[이름-9]/@",
]
PLAIN = [
    "[이름-9](@)",
    "[이름-9](연락처:@)",
    "https://example.com 그리고 @",
    "[안내](https://example.com) @",
    '{"url":"https://example.com","phone":"@"}',
    "Tel:@",
    "@.xlsx",
    "[이름-9]: @",
    "이름/@",
]


@pytest.mark.parametrize("shape", LINKS)
def test_a_token_inside_a_url_stays_a_token(session, shape):
    answer = shape.replace("@", "[전화번호-1]")
    assert session.release(answer) == answer == "".join(session.release_stream(answer))


@pytest.mark.parametrize("shape", PLAIN)
def test_a_token_beside_a_url_is_restored(session, shape):
    assert session.release(shape.replace("@", "[전화번호-1]")) == shape.replace("@", PHONE)


def test_earlier_text_goes_at_once_and_no_piece_of_a_value_goes_unchecked(session):
    stream = ReleaseStream(Exit(session.caller, "answer", viewer="joon", answer=True))
    assert stream.feed("안내를 보냈습니다. 주소는 min").startswith("안내를 보냈습니다.")
    rest = stream.feed("su@example.com") + stream.feed(" 입니다") + stream.close()
    assert rest.endswith("[이메일-1] 입니다")
    assert "min" not in rest


def test_a_stream_audits_each_restoration_before_it_goes(gate, session):
    before = verify(gate.store.audit).rows
    stream = ReleaseStream(Exit(session.caller, "answer", answer=True))
    for piece in ("안녕하세요. ", "고객님께 ", "연락해 ", "주세요. "):
        stream.feed(piece)
    assert verify(gate.store.audit).rows == before + 1
    assert stream.try_feed("[전화번호-1]로 연락 바랍니다. ") is None
    assert PHONE in stream.feed("")
    assert verify(gate.store.audit).rows == before + 2


PARTS = [
    *(
        "[전화번호-1]",
        "전화번호-1",
        r"\[이름-1\]",
        "[PHONE 1]",
        "[주민번호-1]",
        "[전화",
        "번호",
        "-1",
    ),
    *(PHONE, RRN, "minsu@example.com", "김하늘", "새싹로 12길 34", "생년월일 ", "1990.01.01"),
    *("https://a.kr/", "](", ".example.com", "h_" + "ab" * 12, "token=", "IP주소-1", "\u200b"),
    *' \n.,1[]\\"가님x',
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=120)
@given(st.lists(st.sampled_from(PARTS), max_size=9).map("".join), st.sampled_from(["mina", "joon"]))
def test_a_stream_equals_the_whole_for_every_cut(session, answer, viewer):
    session.release(answer, viewer)  # from here on the vault knows the answer's raw values
    whole = session.release(answer, viewer)
    assert "".join(session.release_stream(answer, viewer)) == whole
    for cut in range(1, len(answer), 5):
        assert "".join(session.release_stream([answer[:cut], answer[cut:]], viewer)) == whole


def test_a_long_stream_equals_the_whole(session):
    answer = (
        f"김하늘님께 [전화번호-1]로 안내드렸고, {PHONE} 도 확인했습니다. " * 60 + "x" * 9000 + " 끝"
    )
    pieces = [answer[i : i + 7] for i in range(0, len(answer), 7)]
    for viewer in ("mina", "joon"):
        assert "".join(session.release_stream(pieces, viewer)) == session.release(answer, viewer)
