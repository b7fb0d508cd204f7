"""`garim scan --jsonl`: spans for each line's text, for scoring or for another program."""

import json
import sys
from pathlib import Path
from typing import Any

from garim.cli.options import open_operator
from garim.detect.scanner import Scanner
from garim.errors import InputRefused
lazy from garim.gate.files.readers import Finder

_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def add_spans(data: bytes, config: Path | None, user: str | None) -> None:
    """Print each record with its `spans` replaced. Without a policy, no store is opened."""
    lines = enumerate(data.split(b"\n"), 1)
    records = [_record(line, number) for number, line in lines if line.strip()]
    texts = [record["text"] for record in records]
    if config is None and not Path("garim.yaml").exists():
        found = Scanner().scan_many(texts)
    else:
        with open_operator(config, user) as caller:
            found = Finder(caller).spans(texts, {})
    for index, record in enumerate(records):
        record["spans"] = [span._asdict() for span in found.get(index, ())]
        # A reader that splits on every Unicode line end must still see one record a line.
        line = json.dumps(record, ensure_ascii=False).translate(_LINE_ENDS)
        sys.stdout.write(line + "\n")


def _record(line: bytes, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError:
        record = None
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise InputRefused(f'line {number} is not a JSON object in UTF-8 with a "text" string')
    return record
