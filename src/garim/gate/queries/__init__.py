"""Databases behind the gate: `session.sql`."""

from garim.gate.queries.queries import Description, Queries, TemplateInfo

__all__ = ["Description", "Queries", "TemplateInfo"]
