"""Files and folders through the entrance and the exit."""

from garim.gate.files.files import Files
from garim.gate.files.held import HeldFile, file_text, rewrite_file
from garim.gate.files.outcome import Outcome, Scan
from garim.gate.files.readers import Finding
from garim.gate.files.sources import Stream

__all__ = ["Files", "Finding", "HeldFile", "Outcome", "Scan", "Stream", "file_text", "rewrite_file"]
