"""Renders a reply's `View` for a terminal, a notebook or Markdown."""
