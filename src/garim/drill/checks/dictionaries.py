"""The user's own dictionaries. The sandbox has stand-ins, which say nothing of these."""

from contextlib import closing

from garim.drill.report import Verdict
from garim.drill.sandbox import Sandbox
from garim.errors import GarimError
from garim.gate.queries.link import Link
from garim.gate.screens import Screens
from garim.sources.dictionaries import read_names


def drill_dictionaries(box: Sandbox) -> None:
    for name, dictionary in box.policy.dictionaries.items():
        with box.report.check("dictionary", name) as check:
            check.observed = True
            try:
                if dictionary.file:
                    count = sum(1 for _ in read_names(dictionary.file))
                    check.note(Verdict.PASS, f"its file holds {count:,} names")
                    continue
                link = Link(str(dictionary.connection), Screens(box.policy, ()))
                with closing(link.database):
                    plan = link.snapshot().plan(str(dictionary.query), None, False)
                check.require(len(plan.columns) == 1, "its query selects several columns")
                check.note(Verdict.PASS, "its query fits the database")
            except (GarimError, OSError, ValueError) as error:
                cause = "its file is not text" if isinstance(error, UnicodeError) else error
                check.note(Verdict.FAULT, f"it cannot be loaded, so the gate stays closed: {cause}")
