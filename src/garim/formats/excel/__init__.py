"""The parts of an XLSX that grow with its rows, streamed: sheets and shared strings."""
