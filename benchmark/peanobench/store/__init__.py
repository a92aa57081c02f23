"""Records and trained models, as a folder of plain files."""
