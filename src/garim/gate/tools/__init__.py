"""Tools behind the gate: `gate.tool` and `session.tools`."""

from garim.gate.tools.approvals.decisions import Approval, Approvals, Preview
from garim.gate.tools.approvals.preview import Piece
from garim.gate.tools.decorator import ToolDecorator
from garim.gate.tools.executor import Tools
from garim.gate.tools.screening.attachments import Attachment
from garim.gate.tools.tool import ConnectorDown, Outside, ToolInfo, ToolResult
from garim.gate.tools.toolbox import Toolbox

__all__ = [
    "Approval",
    "Approvals",
    "Attachment",
    "ConnectorDown",
    "Outside",
    "Piece",
    "Preview",
    "ToolDecorator",
    "ToolInfo",
    "ToolResult",
    "Toolbox",
    "Tools",
]
