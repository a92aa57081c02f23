"""Mazes as grids of characters: making, solving, reading and drawing them."""
