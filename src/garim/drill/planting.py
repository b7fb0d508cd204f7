"""What is planted in a column. Its name and samples decide too, since its rule may be wrong."""

from dataclasses import dataclass, field

from garim.columns.rules import Decision, Source
from garim.columns.suggest.rules import Proposal
from garim.drill import made_up

ROWS = 2
_IN_FREE_TEXT = ("phone", "email", "address", "rrn")


@dataclass(frozen=True)
class Planting:
    """A stand-in column. `values` are the personal ones in its `cells`, by label.

    `allowed` says, by label, why one may arrive. Cells that are `kept` must arrive as they are.
    `kinds` says, by label, whose right restores it, if any does.
    """

    source: Source
    cells: tuple[object, object]
    values: dict[str, str] = field(default_factory=dict)
    allowed: dict[str, str] = field(default_factory=dict)
    kept: bool = False
    kinds: dict[str, str | None] = field(default_factory=dict)


def is_plain(proposal: Proposal, decision: Decision) -> bool:
    """Say whether neither the survey nor a rule takes the column for personal."""
    return proposal.mode == "pass" and (decision.rule is None or decision.mode == "pass")


def plain(source: Source, decision: Decision, serial: int) -> Planting:
    return Planting(source, made_up.day_and_amount(serial), kept=decision.mode == "pass")


def personal(
    source: Source, proposal: Proposal, decision: Decision, serial: int, guess_names: bool
) -> Planting:
    """Plant a value in its usual spelling and in an unusual one, or else free text."""
    one_value = proposal.sure and proposal.mode not in ("pass", "regex")
    if proposal.mode == "regex" or (decision.mode == "regex" and not one_value):
        planting = _free_text(source, decision, serial, guess_names)
    else:
        kind = proposal.kind or decision.kind
        cells = made_up.usual(kind, serial), made_up.unusual(kind, serial)
        labels = str(source), f"{source} (unusual spelling)"
        restored_as = {"token": decision.kind, "regex": kind}.get(decision.mode)
        values = dict(zip(labels, cells, strict=True))
        planting = Planting(source, cells, values, kinds=dict.fromkeys(labels, restored_as))
    # A guess does not overrule an administrator, nor count against a column of no known kind.
    if decision.mode == "pass" and not proposal.sure and (decision.rule or not proposal.kind):
        reason = f"it passes, and may be personal ({proposal.reason})"
        planting.allowed.update(dict.fromkeys(planting.values, reason))
    return planting


def _free_text(source: Source, decision: Decision, serial: int, guess_names: bool) -> Planting:
    by_kind = {"person": made_up.common_name(serial)}
    by_kind |= {kind: made_up.usual(kind, serial) for kind in _IN_FREE_TEXT}
    cells = (
        "배우자 {person} 님이 {phone} 또는 {email} 으로 연락 요청".format(**by_kind),
        "주소: {address} / 주민번호: {rrn}".format(**by_kind),
    )
    labels = {kind: f"{kind} in {source}" for kind in by_kind}
    allowed = {} if guess_names else {labels["person"]: "guess_names is false"}
    if decision.rule and (only := decision.rule.patterns):
        reason = f"its rule looks for {', '.join(only)} alone"
        allowed |= {label: reason for kind, label in labels.items() if kind not in only}
    values = {labels[kind]: by_kind[kind] for kind in by_kind}
    whole = decision.kind if decision.mode == "token" else None
    return Planting(source, cells, values, allowed, kinds={labels[k]: whole or k for k in labels})
