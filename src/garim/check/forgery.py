"""Ways of making a `Masked` that did not pass the entrance."""

from garim.check.values import GATED, Ref, Value, is_written_out, opened, refs, texts

_TYPES = frozenset({"garim.Masked", "garim.MaskedTable"})
_MEND = "get one from session.mask or session.query, or call garim.unchecked(text, reason=...)"
_FIELDS = frozenset({"_text", "_rows", "_columns"})


def by_call(path: str, arguments: list[Value], named: dict[str | None, Value]) -> str | None:
    """Return what is wrong with calling `path`, if anything is."""
    first = arguments[0] if arguments else named.get("text", frozenset())
    if path in _TYPES:
        return f"this forges a Masked by calling the class; {_MEND}"
    if path.endswith(".__new__") and _names_masked(first):
        return f"this forges a Masked with __new__; {_MEND}"
    if path.endswith(("builtins.setattr", ".__setattr__")) and len(arguments) == 3:
        return next(filter(None, (by_setting(first, name) for name in texts(arguments[1]))), None)
    if path == "garim.literal" and not is_written_out(first):
        return "garim.literal takes a string that is written out; pass data through session.mask"
    if path == "garim.unchecked":
        reason = named.get("reason", frozenset())
        if not (is_written_out(reason) and any(map(str.strip, texts(reason)))):
            return 'garim.unchecked needs a reason that is written out: reason="..."'
    return None


def by_name(path: str) -> str | None:
    if path.startswith("garim._vouch"):
        return f"this forges a Masked with a function that is the gate's alone; {_MEND}"
    return None


def by_cast(target: Value) -> str | None:
    if _names_masked(target) or Ref("garim.Prompt") in target:
        return f"this forges a Masked with cast; {_MEND}"
    return None


def by_subclass(bases: Value) -> str | None:
    return f"this forges a Masked with a subclass; {_MEND}" if _names_masked(bases) else None


def by_setting(owner: Value, name: str) -> str | None:
    if name in _FIELDS and GATED in opened(owner):
        return f"this forges a Masked by setting {name}; {_MEND}"
    return None


def _names_masked(value: Value) -> bool:
    return any(ref.path in _TYPES for ref in refs(value))
