"""Replay the gate over logs, cross it with the user's reactions, and write the reports. It serves the command line."""
