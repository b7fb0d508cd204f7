"""Generating the insurer's database and policy."""

import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path

CUSTOMERS = 60

_SCHEMA = """
CREATE TABLE customer (
    id INTEGER PRIMARY KEY, name TEXT, phone TEXT, email TEXT, address TEXT, birth_date TEXT,
    rrn TEXT, grade TEXT, branch TEXT, memo TEXT
);
CREATE TABLE contract (
    id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer, policy_no TEXT,
    product TEXT, premium INTEGER, renewal_date TEXT, account TEXT
);
"""
_SURNAMES = "김이박최정강조윤장임"
_GIVEN = ("하늘", "도윤", "서준", "지우", "수아", "현우", "영숙", "상철", "은지", "태호", "미경")
_BRANCHES = {
    "강남지점": "서울특별시 강남구",
    "마포지점": "서울특별시 마포구",
    "수원지점": "경기도 수원시 영통구",
    "해운대지점": "부산광역시 해운대구",
}
_PRODUCTS = ("든든 실손보험", "평생 종신보험", "안심 운전자보험", "튼튼 어린이보험")
_MEMOS = (
    "오후 통화 선호",
    "배우자 {name} 님 {phone} 으로 연락 요청",
    "보험료 35,000원 인상 안내 완료",
    None,
)


def create_demo(folder: Path) -> Path:
    """Write `crm.db` and `garim.yaml` into `folder`, and return the policy's path."""
    draw = random.Random(2027)
    names = draw.sample([s + given for s in _SURNAMES for given in _GIVEN], CUSTOMERS + 20)

    def phone() -> str:
        return f"010-{draw.randint(2000, 9999)}-{draw.randint(1000, 9999)}"

    with closing(sqlite3.connect(folder / "crm.db")) as database, database:
        database.executescript(_SCHEMA)
        for id, name in enumerate(names[:CUSTOMERS], 1):
            born = date(1960, 1, 1) + timedelta(draw.randrange(14_000))
            branch, district = draw.choice(list(_BRANCHES.items()))
            memo = _MEMOS[id % len(_MEMOS)]
            customer = (
                id,
                name,
                phone(),
                f"customer{id:02}@example.com",
                f"{district} 새싹로 {draw.randint(1, 200)}, 101동 {draw.randint(1, 20)}03호",
                born.isoformat(),
                f"{born:%y%m%d}-{draw.randint(1_000_000, 2_999_999)}",
                draw.choice(("VIP", "우수", "일반", "일반")),
                branch,
                memo and memo.format(name=draw.choice(names[CUSTOMERS:]), phone=phone()),
            )
            database.execute("INSERT INTO customer VALUES (?,?,?,?,?,?,?,?,?,?)", customer)
            for product in draw.sample(_PRODUCTS, draw.randint(1, 2)):
                contract = (
                    id,
                    f"PL-{draw.randrange(10**7, 10**8)}",
                    product,
                    draw.randrange(18, 240) * 1000,
                    (date.today() + timedelta(draw.randrange(3, 365))).isoformat(),
                    f"110-{draw.randint(100, 999)}-{draw.randint(100_000, 999_999)}",
                )
                database.execute("INSERT INTO contract VALUES (NULL,?,?,?,?,?,?)", contract)
    policy = folder / "garim.yaml"
    policy.write_bytes(files("garim.demo").joinpath("garim.yaml").read_bytes())
    return policy
