"""Scoring fitted methods on a task's test sets."""
