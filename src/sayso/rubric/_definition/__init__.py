"""Rubrics: what they hold, and how they are read or written."""
