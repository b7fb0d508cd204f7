"""A count of erasures, and one index of the audit by user, kind, path and action."""

import orjson
from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary, column, table, text

revision = "0001a"
down_revision = "0001"


def upgrade() -> None:
    op.add_column(
        "token_series", Column("erasures", BigInteger, nullable=False, server_default="0")
    )
    for name in ("user_id", "path", "action"):
        op.drop_index(f"audit_{name}", "audit")
    store, tags = op.get_bind(), table("audit_tags", column("tag", LargeBinary), column("seq"))
    rows = store.execute(text("SELECT seq, user_id, path, action, counts, detail FROM audit"))
    for seq, user, path, action, counts, detail in rows:
        kinds = {*orjson.loads(counts), *orjson.loads(detail).get("masked", ())}
        old = [f"kind:{kind}".encode() for kind in kinds]
        store.execute(tags.delete().where(tags.c.seq == seq, tags.c.tag.in_(old)))
        new = {f"facet\0{u}\0{k}\0{path}\0{action}\0" for u in ("", user) for k in ("", *kinds)}
        store.execute(tags.insert(), [{"tag": tag.encode(), "seq": seq} for tag in new])
