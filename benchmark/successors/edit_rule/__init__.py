"""A successor that edits an automaton by a learned, local rule."""
