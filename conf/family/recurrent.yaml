# @package _global_
# The default family, which is trained as config.yaml says.
