"""Measures on plain numbers."""
