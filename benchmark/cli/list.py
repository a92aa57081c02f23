"""List the tasks, methods, models and experiments, and which go together."""

from peanobench.cli.arguments import Parser
from peanobench.config.catalogue import open_catalogue
from peanobench.config.compatibility import misfit
from peanobench.config.plugins.discovery import plugins
from peanobench.config.plugins.health import survey
from peanobench.config.settings import Settings
from peanobench.core.data import FORMS
from peanobench.core.errors import BadInput
from peanobench.reporting.table import table


def main(arguments: list[str]) -> None:
    parser = Parser("list", __doc__)
    parser.add_config_dir()
    parser.parse_args(arguments)
    clashes = {key: clash for key in plugins().by_key if (clash := plugins().clash(key))}
    unusable = survey(in_use=clashes)
    with open_catalogue() as catalogue:
        components, experiments = catalogue.components(unusable), catalogue.experiments()
    tasks, methods, models = components["task"], components["method"], components["model"]
    together = [
        [task["name"], method["name"], ", ".join(fitting)]
        for task in tasks
        for method in methods
        if (fitting := [model["name"] for model in models if _fit(task, method, model)])
    ]
    sections = {
        "Tasks": [[each["name"], each["form"] or "varies", each["description"]] for each in tasks],
        "Methods": [[each["name"], each["paradigm"], each["description"]] for each in methods],
        "Models": [[model["name"], model["family"], model["description"]] for model in models],
        "Experiments": [list(item) for item in experiments.items()],
        "What goes together": together,
    }
    print("\n\n".join(f"{heading}\n{table(rows)}" for heading, rows in sections.items()))
    if clashes:
        raise BadInput("\n".join(clashes.values()))


def _fit(task: Settings, method: Settings, model: Settings) -> bool:
    """A task without a form takes it from its data, which is words."""
    forms = [task["form"]] if task["form"] else [each for each in FORMS if each != "grid"]
    return not all(misfit(task | {"form": form}, method, model) for form in forms)
