"""What fits what, from the declarations in the YAML files alone."""

from peanobench.config.settings import Settings, examples_by_level


def misfit(
    task: Settings, method: Settings, model: Settings, depth: int | None = None
) -> str | None:
    """Why these cannot run together, or None if they can."""
    for group, part in ("method", method), ("model", model):
        if task["form"] not in part["forms"]:
            return (
                f"{group} {part['name']} does not fit task {task['name']}: it takes the forms "
                f"{', '.join(part['forms'])}, and the task's is {task['form']}"
            )
    only = method["only_with"].get(task["form"])
    families = method["families"] if only is None else [only]
    if families is not None and model["family"] not in families:
        return (
            f"method {method['name']} does not fit model {model['name']}: it takes the families "
            f"{', '.join(families)}, and the model's is {model['family']}"
        )
    if depth is not None and depth < method["min_depth"]:
        return (
            f"depth={depth} is too small for method {method['name']}, "
            f"which needs at least {method['min_depth']} levels"
        )
    return None


def too_few_levels(settings: Settings) -> str | None:
    """The same, where a size of 0 leaves out some levels. With none left, any method can guess."""
    method, levels = settings["method"], len(examples_by_level(settings))
    if 0 < levels < method["min_depth"]:
        return (
            f"sizes of 0 leave too few levels for method {method['name']}, "
            f"which needs at least {method['min_depth']}"
        )
    return None
