"""The editor for the policy's rules."""

from garim.server.console.routing import Page
from garim.server.console.rules import columns, overview, patterns, tools

PAGES = [
    Page("GET /rules", overview.show, "admin"),
    Page("GET /rules/check", overview.check, "admin"),
    Page("GET /rules/columns", columns.show, "admin"),
    Page("POST /rules/columns", columns.save, "admin"),
    Page("POST /rules/columns/preview", columns.preview, "admin"),
    Page("GET /rules/patterns", patterns.show, "admin"),
    Page("POST /rules/patterns", patterns.save, "admin"),
    Page("POST /rules/patterns/preview", patterns.preview, "admin"),
    Page("GET /rules/tools", tools.show, "admin"),
    Page("POST /rules/tools", tools.save, "admin"),
]
