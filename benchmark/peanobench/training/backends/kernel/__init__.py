"""The kernel: the built-in networks in code that Numba compiles for the CPU.

The networks are so small that PyTorch spends most of a step dispatching operations. The kernel
computes the same functions with hand-written gradients, and the tests compare it with autograd.

Python checks and packs the arrays, in a layout for each kind of network. The compiled code of a
layout is in the module of its name with `_ops`.

- `sequences` trains and runs the layouts `recurrent` (RNN, GRU and LSTM), `memory` (an RNN with a
  stack or a tape) and `transformer`. `autograd` runs one recurrent layer inside any module.
- `grids` trains the layouts `conv` and `messages`. `tables` runs message passing in testing.
- Their parts are `cells`, `attention`, `layers` and `optimiser`, built on `matrices` and `vectors`.
"""
