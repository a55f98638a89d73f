"""Turns raw tables into a dataset: parses their cells, and joins the files."""
