app_name: peano run
header: |
  usage: peano run [-m] [KEY=VALUE ...]

  Train methods on the easy levels of a task, and score them on the hard ones.

    peano run
    peano run task=dyck1 method=erm model=lstm 'seed=[0,1,2]'
    peano run -m method=erm,successor depth=3,4 'seed=range(5)'
footer: |
  "peano list" shows the tasks, methods, models and experiments.
  "peano run --hydra-help" shows Hydra's own flags.
template: |
  ${hydra.help.header}
  These keys can be set, as in train.max_steps=5000:

  $CONFIG
  ${hydra.help.footer}
