"""The layers of column rules, merged into one decision per column."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from garim.columns.matching import Matcher, Source, folded
from garim.errors import PolicyError
from garim.kinds import DERIVED, PERSONAL, VALUE
from garim.policy.fields import did_you_mean
from garim.policy.rules import Mode, Rule, Ruled, UnknownColumnAction

__all__ = ["Column", "Decision", "Layer", "RuleSet", "Source"]

STRICTNESS: tuple[Mode, ...] = ("pass", "regex", "partial", "token", "hash", "full", "null", "drop")
_OPAQUE = STRICTNESS.index("full")
_WARNINGS = 10
_COMPARISONS = 20_000
"""Of a rule that matches nothing with a column's name. Later rules get no "did you mean"."""
_UNKNOWN_MODE: dict[UnknownColumnAction, Mode] = {"pass": "pass", "mask": "full", "drop": "drop"}


@dataclass(frozen=True)
class Column:
    """One position in a result. With no sources it is a constant or a count, and passes.

    `derived` says that a cell is not simply the value of one of `sources`.
    """

    name: str
    sources: tuple[Source, ...]
    derived: bool = False


@dataclass(frozen=True)
class Decision:
    """What happens to a column's cells, and which layer and rule said so.

    `origin` is a layer's, `default` where no rule applies, or `computed` where no stored column
    is read. Where `needs` is set, each cell gets a fresh token, and restoring it takes the right
    to all of those kinds. `carries_passed` says that a passed column flows into such a cell too.
    """

    mode: Mode
    origin: str
    rule: Rule | None = None
    kind: str | None = None
    needs: frozenset[str] = frozenset()
    carries_passed: bool = False
    warnings: tuple[str, ...] = field(default=(), compare=False)

    @property
    def strictness(self) -> int:
        return STRICTNESS.index(self.mode)


@dataclass(frozen=True)
class Layer:
    """One source of rules. `origin` names it: `connection:crm`, `template:due` or `call`."""

    origin: str
    rules: tuple[Rule, ...] = ()
    unknown_column_action: UnknownColumnAction | None = None

    @classmethod
    def of(cls, origin: str, section: Ruled) -> Layer:
        return cls(origin, section.rules, section.unknown_column_action)

    @cached_property
    def _matchers(self) -> list[Matcher]:
        return list(map(Matcher, self.rules))

    @cached_property
    def _index(self) -> dict[str | None, dict[str | None, list[Matcher]]]:
        """The rules by column and then table. None stands for a wildcard or a regex."""
        index: dict[str | None, dict[str | None, list[Matcher]]] = defaultdict(dict)
        for each in self._matchers:
            index[each.column].setdefault(each.table, []).append(each)
        return dict(index)

    def candidates(self, name: str, table: str | None = None) -> list[Matcher]:
        """Return the rules that could match a column called `name`, of `table` if it is known."""
        _, dotted, column = folded(name).rpartition(".")
        return [
            each
            for tables in (self._index.get(column, {}), self._index.get(None, {}))
            for key in (tables if table is None or dotted else (folded(table), None))
            for each in tables.get(key, ())
        ]

    def matching(self, source: Source) -> list[Matcher]:
        return [m for m in self.candidates(source.column, source.table) if m.matches(source)]

    def unmatched(self, sources: Iterable[Source], names: Iterable[str] = ()) -> list[Rule]:
        """Return the rules that match none of `sources` and none of the output `names`."""
        sources = list(sources)
        places = {(folded(each.table), folded(each.column)) for each in sources if each.table}
        # Most rules are `table.column` as the schema has it, and need no search.
        others = [m.rule for m in self._matchers if not m.is_among(places)]
        if not others:
            return []
        rest = Layer(self.origin, tuple(others))
        used = {m for source in sources for m in rest.matching(source)}
        used |= {m for name in names for m in rest.candidates(name) if _masks_name(m, name)}
        return [each.rule for each in rest._matchers if each not in used]

    def missing(
        self, sources: Collection[Source], names: Collection[str] = ()
    ) -> Iterator[tuple[Rule, str]]:
        """Yield each of the `unmatched` rules with a message."""
        for number, rule in enumerate(self.unmatched(sources, names)):
            mend = ""
            if number * len(sources) < _COMPARISONS:
                choices = {str(s) if "." in rule.match else s.column for s in sources}
                mend = did_you_mean(rule.match, choices)
            if rule.on_missing != "skip":
                mend = mend or "; mend it, or set on_missing: skip"
            yield rule, f'rule "{rule.match}" matches no column{mend}'

    def check_missing(self, sources: Collection[Source], names: Collection[str] = ()) -> list[str]:
        """Apply `on_missing`: return the warnings, or raise for a rule that says `fail`.

        Pass a connection's layer the schema, and any other layer the result.
        """
        warnings = []
        for rule, message in self.missing(sources, names):
            if rule.on_missing == "fail":
                raise PolicyError(f"{self.origin}: {message}")
            if rule.on_missing == "warn":
                warnings.append(f"{self.origin}: {message}")
        if len(warnings) > _WARNINGS:
            rest = f"{len(warnings) - _WARNINGS:,} more rules match no column"
            warnings[_WARNINGS:] = [f"{self.origin}: {rest}; garim policy check lists them"]
        return warnings


class RuleSet:
    """Layers from the highest down. A lower layer may add masking and can never lift it.

    The highest layer's `unknown_column_action` is `mask` unless it says otherwise. `patterns`
    names the policy's patterns that are switched on.
    """

    def __init__(self, layers: Sequence[Layer], patterns: Collection[str] = ()) -> None:
        self.layers = tuple(layers)
        self._findable = {*patterns, *(kind.name for kind in PERSONAL)}
        actions = [layer.unknown_column_action for layer in layers] or [None]
        self._defaults = [_UNKNOWN_MODE[actions[0] or "mask"]]
        self._defaults += [_UNKNOWN_MODE[action or "pass"] for action in actions[1:]]
        self._unknown = Decision(max(self._defaults, key=STRICTNESS.index), "default")
        self._decided: dict[Source, Decision] = {}

    def for_source(self, source: Source) -> Decision:
        """Return how a stored column is masked when it is selected as it is."""
        if source not in self._decided:
            self._decided[source] = self._for_source(source)
        return self._decided[source]

    def decide(self, column: Column) -> Decision:
        """Return how an output column is masked, from its sources and its own name."""
        decision = _combined([self.for_source(s) for s in column.sources], column.derived)
        if {folded(source.column) for source in column.sources} == {folded(column.name)}:
            return decision
        for layer in self.layers:
            named = [m for m in layer.candidates(column.name) if _masks_name(m, column.name)]
            if named:
                # An alias is the query writer's choice, so it must not loosen what a source gets.
                by_name = self._decision(layer, named)
                if decision.mode == "pass" or _hides_more(by_name, decision):
                    return by_name
                break
        return decision

    def pattern_problem(self, rule: Rule) -> str | None:
        """Say why a regex rule cannot be applied as it is written, if it cannot."""
        absent = [name for name in rule.patterns or () if name not in self._findable]
        if not absent and rule.patterns != ():
            return None
        return (
            f'rule "{rule.match}" needs patterns that are missing or switched off '
            f"({', '.join(absent) or 'none listed'}), so the whole column is masked"
        )

    def _for_source(self, source: Source) -> Decision:
        verdicts = []
        for depth, layer in enumerate(self.layers):
            if matched := layer.matching(source):
                verdicts.append((depth, self._decision(layer, matched)))
        if not verdicts:
            return self._unknown
        masking = [decision for _, decision in verdicts if decision.mode != "pass"]
        winner = masking[0] if masking else verdicts[0][1]
        hidden_above = any(mode != "pass" for mode in self._defaults[: verdicts[0][0]])
        if hidden_above and not _hides_more(winner, self._unknown, or_as_much=True):
            winner = self._unknown
        ignored = [
            f'{lower.origin}: rule "{lower.rule.match}" is not applied to {source}, '
            f"which a higher layer masks ({winner.mode}, from {winner.origin})"
            for _, lower in verdicts
            if lower.rule
            and lower.mode != winner.mode
            and (lower.mode != "pass" or lower is not verdicts[0][1] or winner is self._unknown)
        ]
        return replace(winner, warnings=(*winner.warnings, *ignored))

    def _decision(self, layer: Layer, matched: Sequence[Matcher]) -> Decision:
        rule = max(
            matched,
            key=lambda m: (m.rule.mode != "pass", m.specificity, STRICTNESS.index(m.rule.mode)),
        ).rule
        if problem := self.pattern_problem(rule):
            return Decision("full", layer.origin, rule, warnings=(f"{layer.origin}: {problem}",))
        kind = (rule.kind or VALUE.name) if rule.mode == "token" else rule.kind
        return Decision(rule.mode, layer.origin, rule, kind)


def _masks_name(candidate: Matcher, name: str) -> bool:
    return candidate.rule.mode != "pass" and candidate.matches_name(name)


def _hides_more(one: Decision, other: Decision, or_as_much: bool = False) -> bool:
    """Only opaque modes compare: a token shows a model less than `partial`, and a person more."""
    return one.strictness >= max(_OPAQUE, other.strictness + (not or_as_much))


def _combined(decisions: Sequence[Decision], derived: bool) -> Decision:
    if not decisions:
        return Decision("pass", "computed")
    if len(decisions) == 1 and not derived:
        return decisions[0]
    warnings = tuple(warning for decision in decisions for warning in decision.warnings)
    strictest = replace(max(decisions, key=lambda d: d.strictness), warnings=warnings)
    if strictest.mode == "pass" or strictest.strictness >= _OPAQUE:
        return strictest
    if not derived and len({_effect(decision) for decision in decisions}) == 1:
        return strictest
    protected = [decision for decision in decisions if decision.mode != "pass"]
    if all(decision.mode == "token" for decision in protected):
        needs = frozenset(decision.kind for decision in protected if decision.kind)
        mixed = len(protected) < len(decisions)
        return replace(strictest, kind=DERIVED.name, needs=needs, carries_passed=mixed)
    # A piece of a value escapes `partial` and the detectors, and a hash of it can be counted.
    return replace(strictest, mode="full", kind=None)


def _effect(decision: Decision) -> object:
    rule = decision.rule
    return decision.mode, decision.kind, rule and (rule.keep_head, rule.keep_tail, rule.patterns)
