"""Readers of in-memory Python objects: dicts, arrays and frames."""
