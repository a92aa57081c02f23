"""The successor of a stack of blocks: one learned block, appended again and again."""
