"""The gate that is drilled. It has its own folder, store and key, and ends with the drill."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import httpx2
import orjson

from garim.drill.dossier import CUSTOMER, FACTS, Dossier
from garim.drill.mirror import Mirror, Mirrors
from garim.drill.planting import Planting
from garim.drill.report import Check, Report
from garim.drill.sandbox_policy import DICTIONARY, OPERATOR, Reader, readers_of, sandbox_policy
from garim.drill.stand_ins import StandIns
from garim.errors import GarimError
from garim.gate.api_keys import new_key
from garim.gate.gate import POLICY_FILE, Gate
from garim.gate.session import Session
from garim.policy.model import Policy
from garim.server.running import in_background
from garim.store.keys import ENVIRONMENT_VARIABLE
from garim.testing import Planted, plant

_SECONDS = 120


@dataclass
class Sandbox:
    """`policy` is the user's own, and is what results are judged by."""

    policy: Policy
    report: Report
    gate: Gate
    folder: Path
    mirrors: list[Mirror]
    stand_ins: StandIns
    client: httpx2.Client
    dossier: Dossier
    readers: list[Reader]
    _conversations: Iterator[int] = field(default_factory=count)
    _keys: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[Planting]:
        return [*mirror.columns for mirror in self.mirrors]

    def session(self, user: str = OPERATOR) -> Session:
        """Start a conversation, so that no check gains from what an earlier one made known."""
        return self.gate.session(user, f"drill-{next(self._conversations)}")

    def sought(self, values: Mapping[str, str]) -> Planted:
        """Return what searches for `values`, without issuing a token for any."""
        return Planted(dict(values), {}, self.session().caller)

    def issued(self, session: Session) -> Planted:
        """Give the conversation a token for each of the dossier's values."""
        return plant(session, **self.dossier.values)

    def refuses(self, action: Callable[..., object], *arguments: object) -> bool:
        try:
            action(*arguments)
        except GarimError as refusal:
            self.report.refusals.append(str(refusal))
            return True
        return False

    def entered(
        self, check: Check, received: object, where: str, allowed: Mapping[str, str] = frozendict()
    ) -> None:
        """Judge what came of the dossier at the entrance."""
        check.search(self.sought(self.dossier.everything), received, where, allowed=allowed)

    def left(
        self,
        check: Check,
        received: object,
        where: str,
        kinds: Collection[str],
        exempt: Collection[str] = (),
    ) -> None:
        """Judge what came of the dossier's tokens at the exit: `kinds`, all and only.

        Values that were `exempt` at the entrance have no token, and were judged there.
        """
        values = {k: value for k, value in self.dossier.values.items() if k not in exempt}
        found = check.search(self.sought(values), received, where, entitled=kinds)
        check.expect(values.keys() & kinds, found, where)
        self.facts_survived(check, received, where)

    def facts_survived(self, check: Check, received: object, where: str) -> None:
        check.expect(FACTS, self.sought(FACTS).found_in(received), where)

    def post(self, user: str, path: str, body: object, **headers: str) -> str:
        """Call the sandbox's server as `user`, and return the body or raise the refusal."""
        if user not in self._keys:
            self._keys[user] = new_key(self.session(user).caller)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["authorization"] = f"Bearer {self._keys[user]}"
        response = self.client.post(path, json=body, headers=headers)
        if response.is_error:
            raise GarimError(f"{path} answered {response.status_code}: {response.text}")
        return response.text

    def amend(self, **sections: Any) -> None:
        """Replace sections of the sandbox's policy."""
        _write_policy(self.folder, orjson.loads(self.gate.policy_text) | sections)
        self.gate.reload()


@contextmanager
def sandbox(policy: Policy, report: Report, accepted: Collection[str]) -> Iterator[Sandbox]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="garim-drill-")))
        mirrors = list(Mirrors(policy, folder, accepted, report))
        # The user's key must not seal the drill's store, nor an HTTP proxy carry its requests.
        stack.enter_context(
            mock.patch.dict(os.environ, {ENVIRONMENT_VARIABLE: "", "no_proxy": "*"})
        )
        stand_ins = stack.enter_context(closing(StandIns()))
        (folder / DICTIONARY).write_text(f"{CUSTOMER}\n", "utf-8")
        file = _write_policy(folder, sandbox_policy(policy, mirrors, stand_ins))
        gate = stack.enter_context(Gate.open(file))
        address = stack.enter_context(in_background(gate))
        client = httpx2.Client(base_url=address, timeout=_SECONDS, trust_env=False)
        stack.enter_context(client)
        dossier, readers = Dossier(policy), readers_of(policy)
        yield Sandbox(policy, report, gate, folder, mirrors, stand_ins, client, dossier, readers)


def _write_policy(folder: Path, written: dict[str, Any]) -> Path:
    draft = folder / "draft"
    draft.write_bytes(orjson.dumps(written, option=orjson.OPT_INDENT_2))
    return draft.replace(folder / POLICY_FILE)
