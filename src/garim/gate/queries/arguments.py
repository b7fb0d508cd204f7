"""The values given for a query's parameters."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from garim.errors import QueryRefused
from garim.policy.connections import Parameter

MAX_LIST = 10_000


def _integer(value: object) -> int:
    return int(value) if isinstance(value, float) and value.is_integer() else int(str(value))


def _date(value: object) -> date:
    return value if isinstance(value, date) else date.fromisoformat(str(value).strip())


def _boolean(value: object) -> bool:
    return bool(["false", "true"].index(str(value).strip().lower()))


_READERS: dict[str, Callable[[object], object]] = {
    "text": str,
    "integer": _integer,
    "number": lambda value: float(str(value)),
    "date": _date,
    "boolean": _boolean,
}


def checked(
    wanted: set[str],
    declared: Mapping[str, Parameter],
    given: Mapping[str, object],
    holds_token: Callable[[str], bool],
) -> dict[str, object]:
    """A value of the declared type, or a list of such, for each parameter and for nothing else."""
    takes = f"the query takes: {', '.join(sorted(wanted)) or 'none'}"
    if given.keys() - wanted:
        raise QueryRefused(f"an argument names no parameter; {takes}")
    arguments: dict[str, object] = {}
    for name in wanted:
        value, parameter = given.get(name), declared.get(name)
        if name not in given and (parameter is None or parameter.required):
            raise QueryRefused(f"a parameter was given no value; {takes}")
        if isinstance(value, list | tuple | set | frozenset):
            if len(value) > MAX_LIST:
                raise QueryRefused(f":{name} has more than {MAX_LIST:,} values")
            arguments[name] = [_one(name, each, parameter, holds_token) for each in value]
        else:
            arguments[name] = _one(name, value, parameter, holds_token)
    return arguments


def _one(
    name: str, value: object, parameter: Parameter | None, holds_token: Callable[[str], bool]
) -> object:
    if value is None or (isinstance(value, str) and holds_token(value)):
        return value
    if isinstance(value, str | int | float | Decimal | date | datetime):
        with suppress(ValueError):  # Its text would quote the value.
            value = _READERS[parameter.type](value) if parameter else value
            if not (isinstance(value, float) and not math.isfinite(value)):
                return value
    expected = parameter.type if parameter else "text, a number or a date"
    raise QueryRefused(f":{name} must be {expected}{' (YYYY-MM-DD)' * (expected == 'date')}")
