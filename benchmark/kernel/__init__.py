"""The small networks in compiled code, for the CPU."""
