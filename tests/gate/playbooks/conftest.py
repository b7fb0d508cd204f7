import textwrap

import pytest

from garim.gate.caller import Caller
from garim.gate.playbooks import Playbooks
from tests.insurer import CRM, make_crm
from tests.provider import recording


@pytest.fixture
def provider():
    with recording() as recorded:
        yield recorded


@pytest.fixture
def office(open_gate, tmp_path):
    """Open a gate with the playbook `p`. `gate.sent` is what its `send` tool was given."""
    make_crm(tmp_path)

    def opened(playbook, more=""):
        steps = textwrap.indent(textwrap.dedent(playbook), "    ")
        gate = open_gate(f"{CRM}{more}\nplaybooks:\n  p:\n{steps}")
        gate.sent = []

        @gate.tool
        def send(to: str, body: str) -> str:
            gate.sent.append((to, body))
            return f"sent to {to}"

        gate.of = lambda user: Playbooks(Caller(gate, user, None, via="cli"))
        return gate

    return opened
