"""The kinds of value that the gate hides, one row each."""

from typing import NamedTuple


class Kind(NamedTuple):
    """`ko` and `en` are the labels inside a token. `reveal: all` leaves out a restricted kind."""

    name: str
    ko: str
    en: str
    restricted: bool = False


PERSONAL = (
    Kind("person", "이름", "PERSON"),
    Kind("phone", "전화번호", "PHONE"),
    Kind("email", "이메일", "EMAIL"),
    Kind("address", "주소", "ADDRESS"),
    Kind("birthdate", "생년월일", "BIRTHDATE"),
    Kind("rrn", "주민번호", "RRN", restricted=True),
    Kind("foreigner_id", "외국인번호", "FOREIGNER_ID", restricted=True),
    Kind("passport", "여권번호", "PASSPORT"),
    Kind("driver_license", "면허번호", "DRIVER_LICENSE"),
    Kind("account", "계좌번호", "ACCOUNT"),
    Kind("card", "카드번호", "CARD"),
    Kind("plate", "차량번호", "PLATE"),
    Kind("ip", "IP주소", "IP"),
    Kind("ssn", "사회보장번호", "SSN"),
    Kind("iban", "국제계좌", "IBAN"),
    Kind("secret", "비밀값", "SECRET", restricted=True),
)
"""The kinds that detectors find."""

VALUE = Kind("value", "값", "VALUE")
"""A cell under a token rule that names no kind."""

DERIVED = Kind("derived", "계산값", "DERIVED")
"""A cell computed from protected columns. Restoring it needs the right to each source's kind."""

LITERAL = Kind("literal", "원문", "LITERAL")
"""Text in the data that looked like a token. It restores to that text, for every reader."""

BUILT_IN = {kind.name: kind for kind in (*PERSONAL, VALUE, DERIVED, LITERAL)}

HASH = "hash"
"""What hashed cells are vaulted and counted as. It has no token and is never restored."""
