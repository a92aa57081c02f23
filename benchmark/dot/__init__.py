"""Automata in Graphviz's DOT language."""
