"""Colours for figures and the page: Okabe and Ito's set, which is safe for colour blindness."""

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, YELLOW, GREY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#F0E442",
    "#7F7F7F",
)

MOST_IN_LEGEND = len(PALETTE)
"""With more groups than this the colours repeat, so a legend could not tell them apart."""

REGIME_COLOURS = {"es": BLUE, "se": VERMILION, "ee": GREEN, "ss": GREY}
"""Where one group speaks alone, the regime has that group's colour."""

_DASHES = ((), (5, 2), (3, 3), (1, 2), (4, 3, 1, 3), (2, 5), (1, 2, 1, 6), (1, 6))


def group_colour(number: int) -> str:
    """Return the colour that a group has in every plot."""
    return PALETTE[(number - 1) % len(PALETTE)]


def dashes_of(number: int) -> tuple[float, tuple[float, ...]]:
    """Return the style of one of several lines. Its gaps show the earlier lines that it lies on.

    Lines are numbered from 1, and the first is solid.
    """
    return 0, _DASHES[(number - 1) % len(_DASHES)]
