"""The kernel: the built-in networks in code that Numba compiles for the CPU.

The networks are so small that PyTorch spends most of a step dispatching operations. The kernel
computes the same functions with hand-written gradients, and the tests compare it with autograd.

Call it through `recurrent` (RNN, GRU and LSTM), `memory` (an RNN with a stack or a tape) or `conv`
(convolutional blocks). These check and pack the arrays for the compiled code in `cells` and the
three `_ops` modules, which is built on `matrices` and `vectors`.
"""
