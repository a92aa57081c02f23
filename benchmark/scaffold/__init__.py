"""The plugin packages that peano new writes."""
