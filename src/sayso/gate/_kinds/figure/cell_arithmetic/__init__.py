"""Arithmetic over the quantities that a figure's words name."""
