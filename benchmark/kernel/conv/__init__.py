"""The scores of a stack of convolutional blocks, and their gradient."""
