"""A database's error as a class of error. Its own text, which may quote a cell, is never kept."""

import re

from garim.errors import QueryFailed

TIME_LIMIT = "the time limit was reached; filter, aggregate or join less"
_VALUE = "a value could not be converted or computed; check the casts, formats and JSON paths"
_ZERO = "division by zero; divide by NULLIF(divisor, 0)"
_RANGE = "a number or a date is out of range; cast to a wider type"
_TYPES = "no function or operator takes these types or this many arguments; check them, or cast"
_GROUPING = "grouping error; a selected column must be in GROUP BY or inside an aggregate"
_ONE_ROW = "a subquery used as a value returned more than one row; use IN, MAX or LIMIT 1"
_NAME = "a table or a column cannot be used at that place in the query"
_SYNTAX = "the database does not accept this syntax; check it against its dialect"
_RIGHTS = "the database account may not read that table or column"
_WRITE = "the connection is read-only"
_LOGIN = "the database refused the login; check the user, password and database in the url"
_REACH = "the database cannot be reached; check the connection's url"
_BUSY = "the database is busy or out of resources; try again"
_ENCODING = "a cell is not valid text in the database's encoding"

_BY_SQLSTATE = {
    "57014": TIME_LIMIT, "22012": _ZERO, "22003": _RANGE, "22008": _RANGE, "22021": _ENCODING,
    "42883": _TYPES, "42804": _TYPES, "42725": _TYPES, "42846": _TYPES, "42P18": _TYPES,
    "42809": _TYPES, "42803": _GROUPING, "42703": _NAME, "42P01": _NAME, "42501": _RIGHTS,
    "42P10": "ORDER BY must use selected expressions when the query has DISTINCT",
    "25006": _WRITE, "21": _ONE_ROW, "22": _VALUE, "42": _SYNTAX, "0A": _SYNTAX, "28": _LOGIN,
    "3D": _LOGIN, "08": _REACH, "57": _REACH, "53": _BUSY, "54": _BUSY, "55": _BUSY, "40": _BUSY,
}  # fmt: skip
_BY_NUMBER = {
    "mysql": {
        TIME_LIMIT: (1969, 3024, 1317),
        _VALUE: (1292, 1366, 1411, 1525, 3141, 3143), _RANGE: (1690,),
        _TYPES: (1305, 1582, 1241, 1267, 1271, 4078, 4079), _GROUPING: (1055, 1056, 1111, 1140),
        _ONE_ROW: (1242,), _NAME: (1054, 1146, 1356), _SYNTAX: (1064, 1235), _WRITE: (1792,),
        _RIGHTS: (1142, 1143), _LOGIN: (1044, 1045, 1049), _REACH: (2002, 2003, 2006, 2013),
        _BUSY: (1040, 1205, 1213),
    },
    "tsql": {
        TIME_LIMIT: (20003,), _VALUE: (241, 245, 8114), _ZERO: (8134,), _RANGE: (220, 517, 8115),
        _TYPES: (174, 195, 206, 402, 8116), _GROUPING: (8120, 8127), _ONE_ROW: (512,),
        _NAME: (207, 208, 4104), _SYNTAX: (102, 156), _RIGHTS: (229, 230), _LOGIN: (18456,),
        _REACH: (20002, 20009),
    },
    "oracle": {
        TIME_LIMIT: (1013, 3156), _VALUE: (1722, 1843, 1858, 1861), _ZERO: (1476,), _RANGE: (1426,),
        _TYPES: (909, 932), _GROUPING: (937, 979), _ONE_ROW: (1427,), _NAME: (904, 942),
        _SYNTAX: (907, 933, 936), _RIGHTS: (1031,), _WRITE: (1456,), _LOGIN: (1017,),
    },
}  # fmt: skip
# Where a driver gives no code, its text chooses among fixed messages.
_BY_TEXT = {
    r"^interrupted|^DPY-4024": TIME_LIMIT,
    r"^integer overflow": _RANGE,
    r"^(?:JSON|bad JSON|malformed JSON|datatype mismatch)": _VALUE,
    r"^wrong number of arguments|^no such function": _TYPES,
    r"^misuse of|^aggregate functions|GROUP BY clause": _GROUPING,
    r"^no such (?:table|column)": _NAME,
    r"^near |syntax error": _SYNTAX,
    r"^attempt to write": _WRITE,
    r"^unable to open|^disk I/O": "the database file is missing or cannot be read; check the url",
    r"^file is not a database|^database disk image": "the file is not a sound SQLite database",
    r"^database is locked|^string or blob too big": _BUSY,
    r"^Could not decode": _ENCODING,
    r"authentication failed|no password|(?:database|role) \".*\" does not exist": _LOGIN,
    r"^connection|^failed to resolve|^DPY-6|closed the connection": _REACH,
}


class NotGranted(QueryFailed):
    """The database account lacks a privilege."""


def failure(error: Exception, engine: str) -> QueryFailed:
    """Raise the result outside the handler, so that `error` does not become its context."""
    first = error.args[0] if error.args else None
    first = first[0] if isinstance(first, tuple) else first
    number = getattr(first, "code", first)
    state = getattr(error, "sqlstate", None) if engine == "postgres" else None
    if state:
        cause, code = _BY_SQLSTATE.get(state) or _BY_SQLSTATE.get(state[:2]), state
    elif isinstance(number, int) and number:
        numbers = _BY_NUMBER.get(engine, {})
        cause, code = next((c for c in numbers if number in numbers[c]), None), number
    else:
        cause = next((c for text, c in _BY_TEXT.items() if re.search(text, str(error))), None)
        code = type(error).__name__
    refusal = NotGranted if cause == _RIGHTS else QueryFailed
    return refusal(f"database error ({code}): {cause or 'the query could not be run'}")
