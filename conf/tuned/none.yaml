# @package _global_
# The settings in the method's and the model's own files, from which every search starts.
