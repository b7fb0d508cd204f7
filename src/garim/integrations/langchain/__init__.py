"""Garim for LangChain agents. Needs the `langchain` extra."""

from garim.integrations.langchain.middleware import GarimMiddleware
from garim.integrations.langchain.sql import sql_tools

__all__ = ["GarimMiddleware", "sql_tools"]
