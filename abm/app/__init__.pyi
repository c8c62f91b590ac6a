from .solara_page import Page as Page
from .solara_page import configure_server as configure_server
from .widget import Laboratory as Laboratory
