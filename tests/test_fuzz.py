"""Damaged input is refused or read; it never crashes a parser. `GARIM_FUZZ=2000` runs longer."""

import io
import os
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import garim
from garim.demo.data import create_demo
from garim.gate.entrance import Entrance
from garim.gate.files import rewrite_file
from garim.policy.parse import parse_policy
from tests.formats.documents import PACKAGES
from tests.formats.planting import Plants, parts

ROUNDS = int(os.environ.get("GARIM_FUZZ", 12))
TEXTS = {
    "a.json": r'{"a": [1, "010-2345-6789", {"b": "{\"x\": \"\u0041\"}"}]}',
    "a.html": "<p title='a@b.com'>010-<b>2345</b>-6789&amp;<script>x='a'</script><!-- c --></p>",
    "a.md": "---\na: b\n---\n|이름|b|\n|-|-|\n|김하늘|[x](http://a/b)|\n",
    "a.csv": '이름,b\n"김,""a",010-2345-6789\n',
    "a.xml": "<?xml version='1.0'?><a b='c'><![CDATA[a@b.com]]><d>e&#65;</d></a>",
    "a.eml": "To: =?utf-8?b?6rmA?= <a@b.com>\nContent-Transfer-Encoding: base64\n\nYUBiLmNvbQ==\n",
}
SQL = (
    "with k as (select customer_id, sum(premium) t from contract group by 1) "
    "select c.name, upper(c.email), rank() over (order by k.t desc) from customer c "
    "join k on k.customer_id = c.id where c.phone in ('[전화번호-1]', 'x') limit 3"
)


def damaged(data, draw):
    data = bytearray(data)
    for _ in range(draw.choice([1, 2, 6])):
        at = draw.randrange(len(data) + 1)
        copied = data[draw.randrange(len(data) + 1) :][: draw.choice([3, 30])]
        new = draw.choice([b"", copied, bytes([draw.choice(b"09-<>\"'\\/ \xff\0&[](),:*")])])
        data[at : at + draw.choice([0, 1, 4, 40])] = new
    return bytes(data)


def damaged_inside(package, draw):
    members, packed = parts(package), io.BytesIO()
    victim = draw.choice(list(members))
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, damaged(data, draw) if name == victim else data)
    return packed.getvalue()


@pytest.mark.parametrize("name", [*TEXTS, *PACKAGES])
def test_a_damaged_file(session, name):
    draw = random.Random(name)
    whole = TEXTS[name].encode() if name in TEXTS else PACKAGES[name](Plants())
    assert rewrite_file(Entrance(session.caller, "file"), name, whole)[1] != whole
    for _ in range(ROUNDS * (8 if name in TEXTS else 1)):
        data = damaged(whole, draw) if name in TEXTS else damaged_inside(whole, draw)
        with suppress(garim.FileRefused):
            rewrite_file(Entrance(session.caller, "file"), name, data)


def test_a_damaged_query_or_policy(tmp_path):
    draw, file = random.Random(1), create_demo(tmp_path)
    with garim.Gate.open(file) as gate:
        session = gate.session("mina")
        session.query("crm", "select phone from customer")
        assert len(session.query("crm", SQL).rows) == 1
        for _ in range(ROUNDS * 25):
            with suppress(garim.GarimError):
                table = session.query("crm", damaged(SQL.encode(), draw).decode(errors="replace"))
                assert "@example.com" not in table.text.lower()
    for _ in range(ROUNDS * 3):
        with suppress(garim.PolicyError):
            parse_policy(damaged(file.read_bytes(), draw).decode(errors="replace"), Path("a"), {})
