"""The live page: `solara run server.py`, or `solara run server.py -- --plugin my_networks.py`."""

import sys

from abm.app import Page, configure_server
from abm.cli.serve import load_plugin_options

__all__ = ["Page"]

configure_server()
load_plugin_options(sys.argv)
