"""Hydra's and OmegaConf's errors, retold in a line or two."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from peanobench.config.validation import unknown_key
from peanobench.core.errors import BadInput, raised_in, unknown


@contextmanager
def config_errors_as_bad_input() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise _explained(error) from error
    except ValueError as error:
        # Hydra refuses some flags and values with a plain ValueError.
        if raised_in(error) != "hydra":
            raise
        raise BadInput(_first_line(error)) from error


def _explained(error: BaseException) -> BadInput:
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.partition("/")
        if group == "hydra":
            group, _, name = error.missing_cfg_file.rpartition("/")
        return unknown(group, name, error.options)
    if isinstance(error, OverrideParseException):
        return BadInput(
            f"cannot read {error.override!r} as key=value: {_first_line(error)}\n"
            "A value with unusual characters needs quotes that reach peano: \"key='value'\""
        )
    cause = error
    while not isinstance(cause, OmegaConfBaseException) and cause.__cause__ is not None:
        cause = cause.__cause__
    if not isinstance(cause, OmegaConfBaseException):
        return BadInput(" ".join(str(error).split("\n\n")[0].split()))
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and is_dataclass(cause.object_type):
        return unknown_key(str(cause.full_key), cause.object_type)
    return BadInput(f"{cause.full_key or _first_line(error)}: {_first_line(cause)}")


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
