"""The file readers' errors, put in the words of the upload dialog."""

import re

from abm.errors import Choices, as_typed

LABELS = {
    "source": "Ties start in",
    "target": "Ties end in",
    "weight": "Weights",
    "time": "Times",
    "directed": "Directed",
    "reverse": "Reverse the arcs",
    "header": "Header row",
    "row_names": "Row names",
    "matrix": "Matrix",
    "two_mode": "Two kinds of node",
    "relation": "Relation",
    "negative": "Negative ties",
    "component": "Component",
    "missing": "Marks for nobody",
    "ignore_case": "Ignore letter case",
    "drop_blank": "Leave out if blank",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "node_id": "Node ids",
    "node_missing": "Marks for no answer",
    "node_row_names": "Node row names",
    "node_sheet": "Node sheet",
    "node_encoding": "Node encoding",
    "nodes": "Node table",
    "group": "Groups from",
    "scale": "Scale",
}
"""The dialog's label for each keyword of `load_network`, and for the scale of the opinions."""
_ANSWERS = {"true": "yes", "false": "no"}
# Quoted text is matched first and left alone, since it comes from the user's file.
_KEYWORD = re.compile(
    rf'"[^"]*"|(?<![\w.-])({"|".join(LABELS)})=("[^"]*"|\[[^]]*\]|[\w-]+)?', re.ASCII
)


def in_dialog_words(message: str) -> str:
    """Replace each Python keyword in a message, such as `source=`, with the label of its field."""

    def reword(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name is None:
            return found[0]
        value = (value or "").strip('"[]')
        answer = _ANSWERS.get(value.lower(), value)
        return f"“{LABELS[name]}: {answer}”" if answer else f"“{LABELS[name]}”"

    return _KEYWORD.sub(reword, message)


def answers_to(choices: Choices) -> list[list[object]]:
    """The dialog's buttons. Each has a condition in words, and the options that it sets."""
    return [
        [in_dialog_words(when), {name: as_option(value) for name, value in keywords.items()}]
        for when, keywords in choices.items()
    ]


def as_option(value: object) -> str | list[str]:
    """A keyword's value as text. A list stays one, since a column's name may have a comma."""
    return [str(item) for item in value] if isinstance(value, list) else as_typed(value)
