"""The drill, from a policy file to a report."""

import hashlib
import os
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from garim.drill.checks.assistants import drill_assistants
from garim.drill.checks.breakage import drill_breakage
from garim.drill.checks.dictionaries import drill_dictionaries
from garim.drill.checks.files import drill_files
from garim.drill.checks.playbooks import drill_playbooks
from garim.drill.checks.records import drill_records, kept_log
from garim.drill.checks.server import drill_gateway, drill_proxy
from garim.drill.checks.tables import drill_connections
from garim.drill.checks.texts import drill_answers, drill_typed_text
from garim.drill.checks.tools import drill_tools
from garim.drill.report import Report
from garim.drill.sandbox import sandbox
from garim.gate.gate import POLICY_FILE, read_policy
from garim.policy.parse import parse_policy

DRILLS = (
    drill_typed_text,
    drill_dictionaries,
    drill_connections,
    drill_answers,
    drill_files,
    drill_tools,
    drill_proxy,
    drill_gateway,
    drill_assistants,
    drill_playbooks,
    drill_breakage,
)


def run_drill(path: str | os.PathLike[str] = POLICY_FILE, accept: Collection[str] = ()) -> Report:
    """Drill a policy. Its store, key, models and connectors are never opened.

    `accept` names columns that look personal and are meant to pass. The drill takes over the
    process's log and two of its environment variables meanwhile, so do not run it in a server.
    """
    file = Path(path).absolute()
    text = read_policy(file)
    policy = parse_policy(text, file, os.environ)
    report = Report(file, hashlib.sha256(text.encode()).hexdigest(), datetime.now().astimezone())
    with kept_log() as log, sandbox(policy, report, accept) as box:
        for drill in DRILLS:
            drill(box)
        drill_records(box, log)
    return report
