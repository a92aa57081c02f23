"""List the tasks, methods, models and experiments, and which go together."""

from peanobench.cli.arguments import Parser
from peanobench.config.catalogue import open_catalogue
from peanobench.config.compatibility import misfit
from peanobench.reporting.table import table


def main(arguments: list[str]) -> None:
    Parser("list", __doc__).parse_args(arguments)
    with open_catalogue() as catalogue:
        components, experiments = catalogue.components(), catalogue.experiments()
    tasks, methods, models = components["task"], components["method"], components["model"]
    together = [
        [task["name"], method["name"], ", ".join(fitting)]
        for task in tasks
        for method in methods
        if (fitting := [model["name"] for model in models if not misfit(task, method, model)])
    ]
    sections = {
        "Tasks": [[task["name"], task["form"], task["description"]] for task in tasks],
        "Methods": [[each["name"], each["paradigm"], each["description"]] for each in methods],
        "Models": [[model["name"], model["family"], model["description"]] for model in models],
        "Experiments": [list(item) for item in experiments.items()],
        "What goes together": together,
    }
    print("\n\n".join(f"{heading}\n{table(rows)}" for heading, rows in sections.items()))
