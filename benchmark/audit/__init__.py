"""Auditing a task: its contract with the suite, and whether its levels are a progression."""
