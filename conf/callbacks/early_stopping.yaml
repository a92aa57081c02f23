early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping
  monitor: val/risk
  mode: min
  # In epochs.
  patience: 3
  min_delta: 0.0
  _schema_:
    monitor: {type: str, default: val/risk}
    mode: {type: str, choices: [min, max], default: min}
    patience: {type: int, range: [0, 100_000_000], default: 3}
    min_delta: {type: float, range: [0, 1.0e+9], default: 0.0}
