"""The file readers' errors, put in the words of the upload dialog."""

import re
import textwrap
from typing import Any

from abm.errors import AmbiguousFileError, InputError, as_typed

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


def question_from(error: InputError) -> dict[str, Any]:
    """What the dialog shows for an error in reading.

    That is the `problem` in words, any first `rows` that came with it, the `fields` that it
    mentions, and the `answers`: for each, a condition in words and the options that it sets.
    """
    text, choices = str(error), {}
    if isinstance(error, AmbiguousFileError):
        text, choices = error.doubt, error.choices
    problem, _, rows = text.partition("\n")
    return {
        "problem": in_dialog_words(problem),
        "rows": textwrap.dedent(rows),
        "fields": [found[1] for found in _KEYWORD.finditer(problem) if found[1]],
        "answers": [
            [in_dialog_words(when), {name: as_typed(value) for name, value in keywords.items()}]
            for when, keywords in choices.items()
        ],
    }
