"""The laboratory as a Solara page, on a server that keeps to itself."""

import warnings

import solara
from solara.server import settings

from abm.app.widget import Laboratory

TITLE = "Opinion laboratory"


@solara.component
def Page() -> None:
    """The page as a Solara component. Each tab gets a laboratory, which closes with the tab.

    Examples
    --------
    A file with these lines is served by `solara run`:

    >>> from abm.app import Page, configure_server
    >>> configure_server()  # doctest: +SKIP
    """
    solara.Title(TITLE)
    Laboratory.element(whole_page=True)


def configure_server() -> None:
    """Stop Solara's requests to the outside, and have it let go of tabs that have gone.

    Examples
    --------
    >>> configure_server()  # doctest: +SKIP
    """
    settings.telemetry.mixpanel_enable = False
    settings.main.mode = "production"  # in development, the first page reports to solara.dev
    settings.kernel.cull_timeout = "10m"  # for a tab that crashed; a closed one says so at once
    warnings.filterwarnings("ignore", "Cookies with samesite")  # about embedding in other sites
    settings.theme.title = TITLE
    settings.theme.loader = "plain"
    settings.theme.show_banner = False
