"""Recognises the derivations that a rule may let pass with `coarse: [...]`."""

import re
from collections.abc import Sequence

from garim.sql.values import Form, Value

# Calls are matched as text, with X for the column as it is stored and TODAY for the clock.
_SPELLINGS = {
    "year": (
        "year(X)", "extract(year,X)", "date_part('year',X)", "datepart(year,X)",
        "date_trunc('year',X)", "strftime('%Y',X)", "date_format(X,'%Y')", "to_char(X,'YYYY')",
    ),
    "month": (
        "month(X)", "extract(month,X)", "date_part('month',X)", "datepart(month,X)",
        "strftime('%m',X)", "date_format(X,'%m')", "to_char(X,'MM')",
    ),
    "age": (
        "extract(year,age(X))", "extract(year,age(TODAY,X))", "date_part('year',age(X))",
        "date_part('year',age(TODAY,X))", "timestampdiff(year,X,TODAY)", "datediff(year,X,TODAY)",
    ),
    "decade": ("extract(decade,X)", "date_part('decade',X)", "date_trunc('decade',X)"),
    "length": ("length(X)", "char_length(X)", "len(X)"),
    "domain": (
        "split_part(X,'@',2)", "substring_index(X,'@',-1)", "substr(X,instr(X,'@')+1)",
        "substring(X,instr(X,'@')+1)",
    ),
}  # fmt: skip
_BY_SPELLING = {spelling: name for name, each in _SPELLINGS.items() for spelling in each}
_OF_A_DATE_AS_TEXT = {
    spelling.format(digits): name
    for spelling in ("substr(X,1,{})", "substring(X,1,{})", "left(X,{})")
    for name, digits in (("year", 4), ("decade", 3))
}
_DECADE = re.compile(r"(?:floor|trunc)\(\((.+)/10\)\)")
_TODAY = re.compile(r"CURRENT_DATE|CURRENT_TIMESTAMP|(?:now|curdate|getdate)\(\)")
_COLUMN = re.compile(r'garim_t\d+\.(?:garim_\w+|"[^"]*"|`[^`]*`|\[[^]]*])')
_STRING_OR_CODE = re.compile(r"'[^']*'|[^']+")
_WRAPPED = re.compile(r"\((instr\(X,'@'\)\+1)\)")
_EXTRACT = re.compile(r"EXTRACT\((\w+)FROM")
_UNIT = re.compile(r"^(\w+\('?)(year|month|decade)\b", re.IGNORECASE)


def derivation(
    name: str, arguments: Sequence[Value], result: Value, stored: set[str]
) -> str | None:
    """The SQL to send, if the call is a coarse derivation that every rule concerned names.

    `stored` holds the SQL of the references known to be a protected column as it is stored.
    """
    if result.form is not Form.PART or not all(guard.coarse for guard in result.guards):
        return None
    call = f"{name}({','.join(argument.sql for argument in arguments)})"
    columns = set(_COLUMN.findall(call))
    if len(call) > 400 or len(columns) != 1 or not columns <= stored:
        return None
    call = _STRING_OR_CODE.sub(_outlined, call)
    call = _EXTRACT.sub(r"extract(\1,", _WRAPPED.sub(r"\1", call))
    found = _named(call)
    if all(guard.kind == "birthdate" for guard in result.guards):
        found = found or _OF_A_DATE_AS_TEXT.get(call)
    if not all(found in guard.coarse for guard in result.guards):
        return None
    # With no @ in it, these functions return the whole cell.
    guarded = f"CASE WHEN {columns.pop()} LIKE '%@%' THEN {result.sql} END"
    return guarded if found == "domain" else result.sql


def _outlined(piece: re.Match[str]) -> str:
    if piece[0].startswith("'"):
        return piece[0]
    code = _COLUMN.sub("X", piece[0]).replace("pg_catalog.", "").replace(" ", "")
    return _TODAY.sub("TODAY", code)


def _named(call: str) -> str | None:
    if tenth := _DECADE.fullmatch(call):
        return "decade" if _named(tenth[1]) == "year" else None
    return _BY_SPELLING.get(_UNIT.sub(lambda unit: unit[0].lower(), call))
