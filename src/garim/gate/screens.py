"""A policy, compiled into what scans text for it."""

from collections.abc import Sequence

from garim.detect.scanner import FORMATTED, Scanner
from garim.detect.span import Detector
from garim.gate.dictionaries import Dictionaries
from garim.gate.recent import Recent
from garim.policy.model import Policy
from garim.policy.rights import maskable
from garim.tokens.syntax import TokenSyntax


class Screens:
    """Replaced whole when the policy is, so that one call never sees two policies."""

    def __init__(self, policy: Policy, detectors: Sequence[Detector]) -> None:
        self.policy = policy
        self.detectors = tuple(detectors)
        self.syntax = TokenSyntax(policy.kinds.values(), policy.language)
        self.kinds = maskable(policy)
        detects = (policy.language, policy.guess_names, policy.patterns, policy.dictionaries)
        self.fingerprint = repr(detects)
        """Changes whenever what the policy detects does."""
        self.dictionaries = Dictionaries()
        self._scanners: Recent[tuple[frozenset[str], bool], Scanner] = Recent(256)

    def scanner(self, kinds: frozenset[str], guess_names: bool = False) -> Scanner:
        """Return a scanner for those of `kinds` that have a shape or a pattern."""
        guess = guess_names and self.policy.guess_names

        def compiled() -> Scanner:
            built_in = {*FORMATTED, "address", *(["person"] if guess else [])}
            patterns = {k: regex for k, regex in self.policy.regexes.items() if k in kinds}
            return Scanner(built_in & kinds, patterns)

        return self._scanners.get((kinds, guess), compiled)
