"""From YAML files and overrides to a typed `RunConfig`, and from that to objects."""
