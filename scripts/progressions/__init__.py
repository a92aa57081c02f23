"""Progressions of automata to try a successor on. No learner imports them."""
