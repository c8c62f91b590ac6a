"""The agents beside the user's own data about them: in the table, and under the pointer."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from abm.app.agent_attributes import readable
from abm.engine.model import PairModel
from abm.engine.population import tables
from abm.support.names import with_prefix

_NAME_COLUMNS = ("label", "name")
_MOST_FACTS = 60


def own_attributes(model: PairModel) -> list[Hashable]:
    """The node attributes, but for one that would only repeat the model's column of groups."""
    repeated = "group" if model.groups and model.groups.source == "group" else None
    return [name for name in model.network.attributes if name != repeated]


def agent_table(model: PairModel) -> pd.DataFrame:
    """A row for each agent, with her state and any attributes of her node."""
    if own_attributes(model):
        return tables.node_table(model, positions=False)
    return tables.agent_table(model)


def agent_facts(model: PairModel, index: int) -> dict[str, Any]:
    """One agent as text: her node, any name that she has, her state, and her other attributes."""
    network, columns = model.network, tables.agent_columns(model, for_files=False)
    state = {name: readable(column[index]) for name, column in columns.items()}
    row = network.attributes.iloc[index : index + 1].to_dict("list")
    data = {}
    for name in own_attributes(model):
        shown = with_prefix("network_", name, {*state, *row}) if name in state else str(name)
        data[shown] = _as_entered(row[name][0])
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
