"""The Python API. The command line is a thin layer over these modules.

Nothing here exits, or changes `sys.argv`, the environment, the working folder or the caller's
logging. Bad input raises `BadInput`. Torch and pandas are imported only where they are needed.
"""
