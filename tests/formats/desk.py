"""A gate with an owner who may see everything and a colleague who may see nothing."""

import io

import garim
from garim.gate.files import Stream

POLICY = """
roles:
  owner: {reveal: [all, rrn, foreigner_id, secret]}
  manager: {reveal: all}
  staff: {reveal: []}
users:
  mina: {roles: [owner]}
  sora: {roles: [manager]}
  joon: {roles: [staff]}
"""


class Desk:
    """Takes and gives files as bytes, or as text if it was given text."""

    def __init__(self, folder, policy=""):
        self.folder = folder
        (folder / "garim.yaml").write_text(POLICY + policy, encoding="utf-8")
        self.gate = garim.Gate.open(folder / "garim.yaml")
        self.session = self.gate.session("mina", "c1")
        self.outcome = None

    def set_policy(self, policy):
        (self.folder / "garim.yaml").write_text(POLICY + policy, encoding="utf-8")
        assert self.gate.reload()

    def mask(self, name, data):
        return self._through(self.session.files.mask, name, data)

    def release(self, name, data, viewer=None):
        return self._through(self.session.files.release, name, data, viewer)

    def text(self, name, data):
        return self.session.files.text(Stream(io.BytesIO(_bytes(data)), name)).text

    def token(self, value, heading="이름"):
        """Return the token of any text at all, by putting it under a heading."""
        rules = [{"match": heading, "mode": "token"}]
        return self.session.mask_table([{heading: value}], rules).rows[0][0]

    def _through(self, call, name, data, *viewer):
        target = io.BytesIO()
        self.outcome = call(Stream(io.BytesIO(_bytes(data)), name), target, *viewer)
        return target.getvalue().decode() if isinstance(data, str) else target.getvalue()


def _bytes(data):
    return data.encode() if isinstance(data, str) else data
