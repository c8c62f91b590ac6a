"""The live page.

`Laboratory` is the widget, for Jupyter, and `Page` puts one in each tab of a Solara server. The
browser (static/) draws, and asks a `Session` for one frame at a time, so nothing runs unwatched.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
