defaults:
  - /schema/run@_here_
  - _self_
  # A choice can be overridden only from below: a model names its family, a task picks its model,
  # and so may a method. `successor` comes first so that a method's own keys go over it.
  - successor@method: null
  - family: recurrent
  - model: rnn
  - task: dyck1
  - method: successor
  # What peano tune chose for this cell, if it was run on it. tuned=none leaves that out.
  - optional tuned: ${task}/${method}/${model}
  - logger: wandb
  - callbacks: null
  - experiment: null
  - override hydra/sweeper: planning
  - override hydra/launcher: local
  - override hydra/help: peano
  # A caller's logging is left alone. The command line chooses peano for both.
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

depth: 4
horizon: ${task.horizon}
seed: 0

train:
  max_steps: 15000
  early_stop: true
  batch_size: 32
  # adamw, adam or sgd.
  optimizer: adamw
  learning_rate: 0.01
  # constant, cosine or linear. It starts after the warm-up.
  schedule: constant
  warmup_steps: 0
  weight_decay: 0.01
  clip_norm: 1.0
  # Attempts for each base model. The best on the training data is kept.
  restarts: 1
  # null is one pass over the examples, but at most 100 steps.
  epoch_steps: null
  # gpu, cuda or mps for a GPU; auto for one where there is one.
  accelerator: cpu
  # On the CPU, recurrent models train in compiled code. false leaves them to torch.
  kernel: true
  # On the CPU, other small models train in groups. false trains each by itself.
  vmap: true

encoding:
  # The width of a learned vector for each symbol. null is one-hot.
  embedding: null
  # For sequence to sequence: slots, or autoregressive to feed each label back.
  decoding: slots
  # The room for an answer. null finds the least that fits the task.
  slots_per_symbol: null
  extra_slots: null

eval:
  decay: 1.0
  reach_threshold: 0.01
  exact_level: 1000
  # How many levels above the depth are tested, spread geometrically. null is all, up to 64.
  unseen_levels: null

# Fewer training examples: at level `depth`, and at each level below it.
sizes:
  target: null
  source: null

tune:
  trials: 8
  save: null
# peano tune's stamp on the settings that it chose.
tuned_by: null

# Levels above the depth whose risk the logger gets as training goes on.
unseen_curves: []

store: results
# Its name in peano status, and its group in W&B. By default, from the experiment and the cells.
sweep: null
checkpoint_seconds: 10
rerun: false
dry_run: false

hydra:
  # A single run is planned like any sweep.
  mode: MULTIRUN
  output_subdir: null
  job:
    name: peano
  sweep:
    dir: ${store}/launcher
    subdir: .
