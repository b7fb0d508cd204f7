"""Defog's questions under the policy that `garim init` writes, against the direct result.

python -m benchmarks.sql_defog --data DATA [--verbose]
"""

import argparse
import csv
import re
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import garim
from benchmarks.harness import verdict
from garim.gate.queries.starter import Starter, starter_policy
from garim.gate.queries.survey import survey
from garim.store.audit_search import Filter, page
from tests.servers import connect, new_database, postgresql_server


def questions(folder: Path, dialect: str) -> list[tuple[str, str]]:
    """Each question's database and its first reference query, with every optional column."""
    found = []
    for file in sorted(folder.glob(f"*_{dialect}.csv")):
        with file.open(encoding="utf-8", newline="") as rows:
            for row in csv.DictReader(rows):
                sql = row["query"].split(";")[0]
                if choices := re.search(r"\{([^}]+)\}", sql):
                    sql = sql.replace(choices[0], choices[1]).replace("{}", choices[1])
                found.append((row["db_name"], sql))
    return found


def outcome(gate: garim.Gate, name: str, url: str, sql: str) -> tuple[str, str]:
    with connect(url) as direct:
        expected = direct.execute(sql).fetchall()
    try:
        table = gate.session("me").query(name, sql)
    except garim.GarimError as refusal:
        return type(refusal).__name__, str(refusal)[:130]
    columns = page(gate.store.database, Filter(), 1)[0].event.detail["columns"]
    passed = [place for place, column in enumerate(columns) if column["mode"] == "pass"]
    ours, theirs = ([[row[i] for i in passed] for row in rows] for rows in (table.rows, expected))
    if ours == theirs:
        return "answered, equal", ""
    if sorted(map(repr, ours)) == sorted(map(repr, theirs)):
        return "answered, equal in another order", ""
    return "DIFFERENT", f"{ours[:2]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--server", help="a PostgreSQL URL to use instead of a new server")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    folder = options.data / "sql" / "defog"
    server = nullcontext(options.server) if options.server else postgresql_server()
    with server as server_url, tempfile.TemporaryDirectory() as scratch:
        scripts = sorted((folder / "db").glob("*.sql"))
        urls = {each.stem: new_database(server_url, each.read_text("utf-8")) for each in scripts}
        starters = [Starter(name, url, None, survey(url)) for name, url in urls.items()]
        policy = Path(scratch, "garim.yaml")
        policy.write_text(starter_policy("me", starters), "utf-8")
        masked = [c.match for s in starters for c in s.columns if c.proposal.mode != "pass"]
        print(f"{len(masked)} of {sum(len(s.columns) for s in starters)} columns are masked")
        tally: Counter[str] = Counter()
        with garim.Gate.open(policy) as gate:
            for name, sql in questions(folder, "postgres"):
                result, detail = outcome(gate, name, urls[name], sql)
                tally[result] += 1
                if options.verbose and detail:
                    print(f"{result}: {detail}\n    {sql}")
    if options.verbose:
        print("masked:", " ".join(masked))
    for result, count in tally.most_common():
        print(f"{count:>5}  {result}")
    answered = sum(count for result, count in tally.items() if result.startswith("answered"))
    verdict(f"share answered, of {tally.total()}", answered / tally.total(), at_least=0.95)


if __name__ == "__main__":
    main()
