from .page import Page as Page
from .page import configure_server as configure_server
from .widget import Laboratory as Laboratory
