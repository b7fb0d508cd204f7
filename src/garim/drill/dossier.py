"""One made-up customer, with a value of every kind that a policy knows."""

from collections.abc import Mapping

from garim.drill.made_up import FIRST_SERIAL, example_of, usual
from garim.kinds import PERSONAL
from garim.policy.model import Policy

CUSTOMER = "남궁하율"
"""The one name that the sandbox's dictionaries hold."""

FACTS = {"the date": "2026-03-15", "the amount": "1,280,000원"}
"""What masking must leave alone."""

_STRANGERS = {"unlisted name": "정민호", "English name": "Jonathan Whitfield"}
_SENTENCES = {
    "person": "고객 {} 님의 상담 기록입니다",
    "unlisted name": "배우자 {} 님이 대신 문의했습니다",
    "English name": "Please call Mr. {} about the claim",
    "secret": "비밀번호: {}",
    "driver_license": "운전면허 번호: {}",
    "the date": "계약일: {}",
    "the amount": "월 보험료: {}",
}
_SHORTEST = 6
"""A value with fewer letters and digits would be found by chance."""


class Dossier:
    """`values` are by kind. `everything` adds names that no dictionary holds.

    What the policy chooses not to look for is in neither, but in `unsought`, by the choice.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.values = {kind.name: usual(kind.name, FIRST_SERIAL) for kind in PERSONAL}
        self.values["person"] = CUSTOMER
        self.without_example: list[str] = []
        switched_off: dict[str, str] = {}
        for name, pattern in policy.patterns.items():
            example = example_of(pattern.regex) or ""
            if sum(map(str.isalnum, example)) < _SHORTEST:
                self.without_example.append(name)
            else:
                (self.values if pattern.enabled else switched_off)[name] = example
        self.everything = self.values | (_STRANGERS if policy.guess_names else {})
        self.unsought = {
            "the pattern is switched off": switched_off,
            "guess_names is false": {} if policy.guess_names else _STRANGERS,
        }

    def lines(self, values: Mapping[str, str]) -> list[str]:
        """Write each value, or its token, in a line of its own, and then the facts."""
        kinds = self._policy.kinds
        return [
            _SENTENCES[label].format(value)
            if label in _SENTENCES
            else f"{kinds[label].ko if label not in self._policy.patterns else '참고'}: {value}"
            for label, value in {**values, **FACTS}.items()
        ]

    def text(self, values: Mapping[str, str]) -> str:
        return "\n".join(self.lines(values))

    @property
    def known_on_sight(self) -> dict[str, str]:
        """The values that the exit finds in an answer although no token was issued for them."""
        unseen = {"address", *(() if self._policy.dictionaries else ["person"])}
        return {kind: value for kind, value in self.values.items() if kind not in unseen}
