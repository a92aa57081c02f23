"""Automata as integer tables."""
