"""Ways to ask what a plot shows, whatever the order in which its parts were drawn."""

import pytest
from matplotlib.collections import PathCollection
from matplotlib.text import Text


@pytest.fixture
def labelled():
    """Find the one line or set of dots on some axes that has a label."""

    def labelled(ax, label):
        (artist,) = (artist for artist in ax.get_children() if artist.get_label() == label)
        return artist

    return labelled


@pytest.fixture
def dots():
    """List the x and y of every dot on some axes."""
    return lambda ax: [
        tuple(place)
        for artist in ax.get_children()
        if isinstance(artist, PathCollection)
        for place in artist.get_offsets().tolist()
    ]


@pytest.fixture
def words():
    """Collect every text of a figure or its axes, each on one line."""
    return lambda figure: {" ".join(text.get_text().split()) for text in figure.findobj(Text)}
