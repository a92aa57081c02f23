"""From a network to an automaton."""
