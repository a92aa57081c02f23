defaults:
  - /schema/mazes@_here_
  - _self_
  - override /model@_global_.model: message_passing

_target_: peanobench.tasks.mazes.Mazes
description: The path through a perfect maze, by its length
version: 1
form: grid
horizon: 180
examples: 2000
test_examples: 200

generators: [backtracker, kruskal]
