"""The silence model in Mesa's own SolaraViz: its network and its history, as Mesa draws them."""

import os

from mesa.visualization import SolaraViz, SpaceRenderer, make_plot_component
from mesa.visualization.components import AgentPortrayalStyle
from solara.server import settings

import abm

settings.telemetry.mixpanel_enable = False

fixed = {"network": "watts_strogatz", "n": int(os.environ.get("ABM_STOCK_NODES", 30)), "k": 4}
model = abm.SilenceModel(**fixed, rng=1)
renderer = SpaceRenderer(model, backend="matplotlib").render(
    lambda agent: AgentPortrayalStyle(color="tab:blue" if agent.q > 0 else "lightgrey", size=20)
)
cost = {"type": "SliderFloat", "label": "cost", "value": 0.1, "min": 0, "max": 1, "step": 0.05}

page = SolaraViz(
    model,
    renderer,
    components=[make_plot_component(["expressing1", "expressing2"])],
    model_params={**fixed, "cost": cost, "rng": 1},
    play_interval=1,
)
