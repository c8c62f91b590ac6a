"""`python docs/tables.py` rewrites the tables in these pages that come from the declarations.

Each table follows a comment that says what it holds:

- `<!-- parameters: silence -->` lists a model's own parameters.
- `<!-- odd variables: silence coupled -->`, `odd measures` and `odd parameters` give the tables of
  an ODD description of these models, with a row for each name and the models that have it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from abm.engine.display.glossary import glossary_of
from abm.engine.model import PairModel
from abm.engine.parameters.declarations import own_parameters, parameters_on
from abm.engine.population.declarations import states_of
from abm.models import model_named
from abm.parameters import Parameter
from abm.plots.axis_labels import Labels

Row = tuple[str, ...]

_TABLE = re.compile(r"(<!-- (parameters|odd \w+): ([\w ]+) -->\n)(\n(\|.*\n)+)?")
_PARAMETER_COLUMNS = ("Name", "Default", "Values", "Live", "Meaning")
_HOW_IT_IS_RUN = {"rounds", "rounds_per_step", "until", "compiled", "measure_committed"}


def table(columns: Row, rows: Iterable[Row]) -> str:
    header, *body = (f"| {' | '.join(row)} |\n" for row in (columns, *rows))
    return "".join([header, "|---" * len(columns) + "|\n", *body])


def parameter_row(parameter: Parameter) -> Row:
    default = "" if parameter.default is None else f"`{parameter.default}`"
    values = parameter.allowed + (", or one for each agent" if parameter.per_agent else "")
    return f"`{parameter.name}`", default, values, "yes" * parameter.live, parameter.help


def odd_parameters(model: type[PairModel]) -> list[Row]:
    """Those of the model and its default network, but not the options of how it is run."""
    return [parameter_row(p) for p in parameters_on(model).values() if p.name not in _HOW_IT_IS_RUN]


def odd_variables(model: type[PairModel]) -> list[Row]:
    """What the rule changes in an agent, and then the live parameters that agents differ in."""
    traits = {n: p for n, p in own_parameters(model).items() if p.live and p.per_agent}
    words = {name: quantity.words for name, quantity in glossary_of(model).items()}
    return [
        (f"`{name}`", f"{words.get(name, name.capitalize())}.", "the rule")
        for name in states_of(model.agent_class)
        if name not in traits
    ] + [(f"`{name}`", trait.help, "a schedule") for name, trait in traits.items()]


def odd_measures(model: type[PairModel]) -> list[Row]:
    """The columns of the history, at the default settings."""
    started = model(rng=1)
    labels = Labels.of_model(started)
    return [(f"`{name}`", labels.measure(name)) for name in started.measures()]


_ODD_TABLES: dict[str, tuple[Row, Callable[[type[PairModel]], list[Row]]]] = {
    "odd variables": (("Variable", "Meaning", "Changed by"), odd_variables),
    "odd measures": (("Measure", "Meaning"), odd_measures),
    "odd parameters": (_PARAMETER_COLUMNS, odd_parameters),
}


def odd_table(kind: str, names: Sequence[str]) -> str:
    """Join the models' rows, so that a shared one stands once. Those of all come last."""
    columns, rows_of = _ODD_TABLES[kind]
    models_with: dict[Row, list[str]] = {}
    for name in names:
        for row in rows_of(model_named(name)):
            models_with.setdefault(row, []).append(name)
    rows = [(*row, ", ".join(having)) for row, having in models_with.items() if having != names]
    rows += [(*row, "all") for row, having in models_with.items() if having == names]
    return table((*columns, "Models"), rows)


def table_for(kind: str, names: Sequence[str]) -> str:
    if kind != "parameters":
        return odd_table(kind, names)
    [model] = map(model_named, names)
    return table(_PARAMETER_COLUMNS, map(parameter_row, own_parameters(model).values()))


def updated(page: str) -> str:
    return _TABLE.sub(lambda match: f"{match[1]}\n{table_for(match[2], match[3].split())}", page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8")
