"""The agents beside the user's own data about them: in the table, and under the pointer."""

from typing import Any

import numpy as np
import pandas as pd

from abm.app.agent_attributes import AgentAttributes, readable
from abm.engine.model import PairModel
from abm.engine.population import tables
from abm.engine.population.tables import agent_columns

_NAME_COLUMNS = ("label", "name")
_MOST_FACTS = 60


def own_attributes(model: PairModel) -> list[Any]:
    """The node attributes, but for one that would only repeat the model's column of groups."""
    repeated = "group" if model.groups and model.groups.source == "group" else None
    return [name for name in model.network.attributes if name != repeated]


def new_names(model: PairModel) -> dict[str, str]:
    """Another name for each node attribute that is called like one of the model's own columns."""
    taken = {"node", *agent_columns(model)}
    return {name: f"{name}_in_data" for name in own_attributes(model) if name in taken}


def agent_table(model: PairModel) -> pd.DataFrame:
    """A row for each agent, with her state and then her attributes."""
    attributes = model.network.attributes[own_attributes(model)]
    return tables.agent_table(model).join(attributes.rename(columns=new_names(model)))


def agent_facts(model: PairModel, attributes: AgentAttributes, index: int) -> dict[str, Any]:
    """One agent as text: her node, any name that she has, her state, and her other attributes."""
    network = model.network
    state = {name: readable(column[index]) for name, column in agent_columns(model).items()}
    state |= attributes.of_agent(index)
    row = network.attributes.iloc[index : index + 1].to_dict("list")
    data = {
        f"{name} in the data" if name in state else str(name): _as_entered(row[name][0])
        for name in own_attributes(model)
    }
    names = {name: text for name, text in data.items() if name.casefold() in _NAME_COLUMNS}
    facts = list((names | state | data).items())[:_MOST_FACTS]
    return {
        "index": index,
        "label": f"{network.labels[index]!s:.80}",
        "facts": [[f"{name:.40}", f"{text:.80}"] for name, text in facts],
    }


def _as_entered(value: Any) -> str:
    """An attribute with all its digits, since it is the user's and not a result."""
    if np.ndim(value) == 0 and pd.isna(value):
        return "missing"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
