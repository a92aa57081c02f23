"""Rows to read the methods against. They are never ranked."""
