"""Getting an automaton: out of a network, or straight from data."""
