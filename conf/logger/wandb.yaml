_target_: peanobench.reporting.loggers.WandbLogger
mode: offline
project: peanobench
entity: null

_schema_:
  mode: {type: str, choices: [offline, online]}
  project: {type: str}
  entity: {type: str | null}
