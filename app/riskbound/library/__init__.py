"""The Python interface: its arguments, and the functions that derive from each question."""
