"""JSON parsing, for request bodies and for files."""
