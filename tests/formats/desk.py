"""Files in and out of a gate, for a user who may see every kind."""

import io

from garim.gate.files import Stream


class Desk:
    """Takes and gives files as bytes, or as text if it was given text."""

    def __init__(self, open_gate):
        self._open_gate = open_gate
        self.outcome = None
        self.set_policy("")

    def set_policy(self, policy):
        self.gate = self._open_gate(policy)
        self.session = self.gate.session("sora", "c1")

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
