"""One customer's record at the entrance, in allow-list form."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import orjson

from garim.columns.cells import cell_text
from garim.columns.suggest import suggest_kind
from garim.errors import InputRefused
from garim.formats.json_values import leaves
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.files.unfiled import rewrite_value
from garim.masked import Masked
from garim.policy.fields import did_you_mean

_THIS_CUSTOMER = {"ko": "이 고객", "en": "this customer"}


def mask_record(
    caller: Caller, record: Mapping[str, Any], allow: Collection[str], person: str | None
) -> Masked:
    """Describe the record by its `allow` fields alone. See `Session.mask_record`."""
    if not isinstance(record, Mapping) or isinstance(allow, str):
        raise InputRefused("mask_record takes a dict, and a list of the fields that may go")
    for field in (*allow, *([person] if person else [])):
        if field not in record:
            raise InputRefused(f'the record has no field "{field}"{did_you_mean(field, record)}')
    entrance = Entrance(caller, "record", action="read")
    kinds = {field: suggest_kind(str(field)) for field in record}
    person = person or next((field for field, kind in kinds.items() if kind == "person"), None)
    values: dict[str, list[str]] = defaultdict(list)
    for field, kind in kinds.items():
        if kind := "person" if field == person else kind:
            values[kind] += (leaf.text for leaf in leaves(record[field]) if leaf.key is None)
    # Once they are in the vault, the fields that stay behind are found in those that go.
    tokens = entrance.issue(values, from_database=True)

    shown = {
        field: entrance.cells(kind, [record[field]])[0]
        if (kind := kinds[field])
        else rewrite_value(entrance, {field: record[field]}).popitem()[1]
        for field in allow
        if field != person
    }
    name = tokens["person"].get(cell_text(record[person])) if person else None
    return admit_record(entrance, shown, name)


def admit_record(entrance: Entrance, shown: Mapping[str, object], name: str | None) -> Masked:
    """List fields that are masked already, with "이 고객" for the person's masked `name`."""
    alias = _THIS_CUSTOMER[entrance.screens.policy.language]
    text = "\n".join([f"{alias}:", *(f"- {field}: {_spelled(v)}" for field, v in shown.items())])
    return entrance.admit(text.replace(name, alias) if name else text, fields=list(shown))


def _spelled(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()
    return "" if value is None else cell_text(value)
