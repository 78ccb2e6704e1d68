"""Hooks for Claude Code and Codex. The interface is the `sayso hooks` command; nothing here is public."""
