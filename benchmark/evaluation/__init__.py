"""Scoring solutions on a task's test sets."""
