# Standard output is for results, so the log goes to standard error.
version: 1
handlers:
  console:
    class: logging.StreamHandler
    stream: ext://sys.stderr
root:
  level: WARNING
  handlers: [console]
loggers:
  peanobench:
    level: INFO
disable_existing_loggers: false
