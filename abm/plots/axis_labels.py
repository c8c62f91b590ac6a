"""What charts call measures, parameters, groups and regimes. It does not import matplotlib."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from abm import models
from abm.engine.assembly import engine_of
from abm.engine.display.glossary import Kind, Quantity, glossary_of
from abm.engine.model import PairModel
from abm.errors import printable
from abm.networks.group_names import as_heading, name_groups, regime_in_words, with_group_names
from abm.parameters import Parameter

_NUMBERED = re.compile(r"(.*\D)(\d+)")
_END_OF_CLAUSE = re.compile(r"[;,:] |\.$|\. (?=[A-Z])")
_LONGEST_TEXT = 40


@dataclass(frozen=True)
class Labels:
    """The words for a plot. A name that it does not know is shown with spaces for underscores."""

    measures: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)
    groups: Sequence[str] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)

    @classmethod
    def of_classes(
        cls, classes: Iterable[type[PairModel]], parameters: Iterable[Parameter] = ()
    ) -> Self:
        """Collect the glossaries of some models, leaving out anything on which they disagree."""
        entries = [entry for each in classes for entry in glossary_of(each).values()]
        # Where models have their own words for a measure that all share, the general ones serve.
        general = {entry.name: entry.words for entry in PairModel.glossary}
        return cls(
            measures=general | _agreed(entries, "words"),
            parameters={p.name: _parameter_words(p) for p in parameters if p.help},
            kinds=_agreed(entries, "kind"),
        )

    @classmethod
    def of_model(cls, model: PairModel) -> Self:
        """Collect the words of a model, with its groups' own names."""
        parameters = engine_of(model).settings.parameters.values()
        labels, groups = cls.of_classes([type(model)], parameters), model.groups
        return replace(labels, groups=groups.names if groups else ())

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> Self:
        """Read the words that a sweep left in a table. Any other table gets the models' own.

        Its groups are named if all its rows agree.
        """
        stored = table.attrs.get("labels")
        labels = cls(**stored) if stored else cls.of_classes(models.MODELS.values())
        names: list[str] = []
        while (name := f"group{len(names) + 1}_label") in table:
            if table[name].hasnans or table[name].nunique() != 1:
                return labels
            names.append(table[name].iloc[0])
        return replace(labels, groups=name_groups(names)) if names else labels

    def as_stored(self) -> dict[str, dict[str, str]]:
        """Return what `of_table` reads from a table's `attrs["labels"]`."""
        return {name: dict(getattr(self, name)) for name in ("measures", "parameters", "kinds")}

    def split(self, name: str) -> tuple[str, int | None]:
        """Split a group's measure, such as "q2", into the measure and the group's number.

        If the measure is not one group's, the number is None.
        """
        found = _NUMBERED.fullmatch(name)
        if found and name not in self.measures and found[1] in self.measures:
            return found[1], int(found[2])
        return name, None

    def measure(self, name: str) -> str:
        """Return the label of a measure or of a state."""
        if name.startswith("scheduled_"):
            return self.parameter(name.removeprefix("scheduled_"))
        stem, number = self.split(name.removeprefix("final_"))
        words = self.measures.get(stem) or _spelt_out(stem)
        return words if number is None else f"{words}: {self._group(number)}"

    def kind(self, name: str) -> Kind | None:
        """Return what kind of number a measure is, or None if no glossary says."""
        return self.kinds.get(self.split(name)[0])

    def parameter(self, name: str) -> str:
        """Return the label of a parameter."""
        return with_group_names(self.parameters.get(name) or _spelt_out(name), self.groups)

    def group(self, number: int) -> str:
        """Return a group's name for a legend."""
        return short_label(as_heading(self._group(number)))

    def regime(self, regime: str) -> str:
        """Say who speaks, for a legend. A user's own kind of regime keeps its name."""
        if len(regime) < 2 or set(regime) - {"e", "s"}:
            return regime
        return _with_capital(regime_in_words(regime, self.groups))

    def _group(self, number: int) -> str:
        return self.groups[number - 1] if 0 < number <= len(self.groups) else f"group {number}"


def short_label(value: Any) -> str:
    """Write a value as a short label that matplotlib shows as it is.

    Long text loses its middle.
    """
    if pd.isna(value):
        return "–"
    text = f"{value:g}" if isinstance(value, float) else printable(str(value))
    return _escaped(text if len(text) <= _LONGEST_TEXT else f"{text[:19]}…{text[-20:]}")


def wrapped(words: str, width: int = 32) -> str:
    """Break words into lines that fit along an axis, and that matplotlib shows as they are."""
    words = printable(words)
    clauses = words.replace(": ", ":\n", 1).split("\n") if len(words) > width else [words]
    lines = (textwrap.fill(clause, width, max_lines=3) for clause in clauses)
    return _escaped("\n".join(lines))


def _agreed(entries: Iterable[Quantity], attribute: str) -> dict[str, Any]:
    """For each name, the value of an attribute, if all the entries with that name have the same."""
    found: dict[str, set[Any]] = {}
    for entry in entries:
        found.setdefault(entry.name, set()).add(getattr(entry, attribute))
    return {name: values.pop() for name, values in found.items() if len(values) == 1}


def _escaped(text: str) -> str:
    """matplotlib reads text between dollar signs as maths, and hides a label that starts with _."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def _parameter_words(parameter: Parameter) -> str:
    """The first clause of its help, and its name if that is not among those words."""
    if parameter.choices:  # whose help lists them, so that its first clause is only one of them
        return _spelt_out(parameter.name)
    words, name = _END_OF_CLAUSE.split(parameter.help)[0], parameter.name
    is_named = re.search(rf"\b{re.escape(name.replace('_', ' '))}\b", words, re.IGNORECASE)
    return words if is_named else f"{words} ({name})"


def _spelt_out(name: str) -> str:
    return _with_capital(name.replace("_", " "))


def _with_capital(text: str) -> str:
    return text[:1].upper() + text[1:]
