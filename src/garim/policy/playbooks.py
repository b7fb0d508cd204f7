"""The `playbooks:` section."""

from garim.policy.fields import Section


class Playbook(Section):
    """Steps that run as their owner."""
