"""A plugin's YAML file, as the config that Hydra composes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from hydra.plugins.config_source import ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from peanobench.core.errors import BadInput, unknown
from peanobench.core.files import read_text
from peanobench.core.limits import MAX_CONFIG_CHARACTERS

GROUP_OF_KIND = {"task": "task", "model": "model", "method": "method", "successor": "method"}


@dataclass(frozen=True)
class Manifest:
    """`header` has what comments at its top tell Hydra."""

    config: dict[str, Any]
    header: dict[str, str | None]


def read_manifest(file: Path) -> Manifest:
    text = read_text(str(file), MAX_CONFIG_CHARACTERS)
    try:
        # OmegaConf reads 1e-3 as a number, and refuses a key that is there twice.
        config = OmegaConf.to_container(OmegaConf.create(text))
        header = ConfigSource._get_header_dict(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{file}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, OmegaConfBaseException, ValueError, AssertionError) as error:
        raise BadInput(f"{file}: {str(error).partition(chr(10))[0] or 'not YAML'}") from error
    if not isinstance(config, dict) or not config:
        raise BadInput(f"{file} has no keys")
    return Manifest({str(key): value for key, value in config.items()}, header)


def expanded(file: Path, manifest: Manifest, group: str) -> Manifest:
    """`kind` stands for a list of defaults, and `model` for the one that sets the default model."""
    if "kind" not in manifest.config:
        return manifest
    config = dict(manifest.config)
    kind = str(config.pop("kind"))
    if kind not in GROUP_OF_KIND:
        raise BadInput(f"{file}: {unknown('kind', kind, GROUP_OF_KIND)}")
    if GROUP_OF_KIND[kind] != group:
        raise BadInput(f"{file}: a {kind} does not belong in the folder {group}")
    if "defaults" not in config and "_target_" not in config:
        raise BadInput(f"{file}: _target_ needs a value, such as my_file.MyClass")
    defaults = config.setdefault("defaults", [f"/kind/{kind}@_here_", "_self_"])
    model = config.pop("model", "lstm" if kind == "task" and "_target_" in config else None)
    if model is not None and isinstance(defaults, list):
        defaults.append({"override /model@_global_.model": model})
    return Manifest(config, manifest.header)
