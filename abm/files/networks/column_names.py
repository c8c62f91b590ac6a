"""The column names whose meaning is known. Patterns match folded names, such as `fromnodeid`."""

import re

from abm.files.reading import fold

_NOUN = "(?:node|vertex|user|actor|person|id|name|label|index)*"
_SOURCES = "source|src|from|von|quelle|origen|origin|sender|ego|follower|start"
_TARGETS = "target|tgt|trg|dst|dest(?:ination|ino)?|to|nach|ziel|cible|receiver|recipient|alter"
_ENDS = [re.compile(f"{_NOUN}(?:{end}){_NOUN}") for end in (_SOURCES, f"{_TARGETS}|followee|end")]
_TWINS = re.compile(
    r"(.*)(?:0 \1(?:1)|1 \1(?:2)|a \1b|i \1j|u \1v|x \1y|[eo]r \1e[ed]|e[ed] \1[eo]r|ing \1ed)"
)
_PERSON = re.compile(
    "id|(?:node|vertex|user|actor|person|name|label|character|author|student|pupil|member|friend"
    "|agent|account|respondent|participant|partner|contact|colleague|peer|neighbou?r|giver|taker"
    "|winner|loser|parent|child|head|tail|ego|alter)+[012ab]?(?:id)?"
)
_MEANINGS = {
    "weight": "(?:edge|tie|link)?weights?|wt?",
    "amount": "value|n|count|freq|frequency|strength",
    "sign": "signs?|polarity|valence",
    "type": "type?|tipo",  # Gephi's column of directions, and otherwise a relation
    "relation": "(?:edge|tie|link)?(?:relation(?:ship)?|layer|kind|type)+",
    "tie": "tie|sentiment|interaction(?:type)?",  # a relation, if it holds text
    "id": "id",
    "row": r"|unnamed(?:0\d*)?|row(?:id|name|number)?",  # pandas counts "Unnamed: 0" and on
    "time": "t|ts|unixts|year|month|week|day|wave|(?:start|end)?(?:date|time)+(?:stamp|set)?",
    "remark": "index|edgeid|suid|(?:networkx)?key|interval|.+label|label.+"
    "|notes?|comments?|urls?|colou?r|width|style|opacity|selected|dynamicfilter",
}
_RATING = re.compile(
    r"^(?:column|unnamed|v|x|x?value)?\d*$|rat(?:e|ing)|score|sign|weight|vote|tie|relation|trust"
    "|lik(?:e|ing)|friend|enem|sentiment|feel|affect|attitude|opinion|agree|approv|support|^stance"
)


def meaning(name: str) -> str:
    """Return what an edge attribute holds, if its name is known: "weight" for `Weight (hours)`."""
    folded = fold(name.partition("(")[0])[:60]
    return next((kind for kind, names in _MEANINGS.items() if re.fullmatch(names, folded)), "")


def may_be_rating(name: str) -> bool:
    """Whether a column has no name, or one under which negative numbers may well mean enemies."""
    return bool(_RATING.search(fold(name)[:60]))


def as_keyword(name: str) -> str | int:
    """Write a column's name as the user would give it: `column 3` is 3."""
    return int(name.split()[1]) if re.fullmatch(r"column \d+", name) else name


def named_ends(names: list[str]) -> list[str]:
    """Return the names of the source and target columns, or nothing unless both are there."""
    found = [[name for name in names if end.fullmatch(fold(name))] for end in _ENDS]
    # The shortest is taken, so that "source" is preferred to "source label".
    return [min(matches, key=len) for matches in found] if all(found) else []


def are_twins(names: list[str]) -> bool:
    """Whether two names make a pair, as `V1` and `V2` or `caller` and `callee` do."""
    return bool(_TWINS.fullmatch(" ".join(fold(name)[:60].removesuffix("id") for name in names)))


def are_one_kind(names: list[str]) -> bool:
    """Whether two names say that their columns hold the same kind of node."""
    people = len(names) == 2 and all(_PERSON.fullmatch(fold(name)[:60]) for name in names)
    return people or are_twins(names) or bool(named_ends(names))


def is_edge_header(row: list[str], below: list[list[str]], asked: list[str | None]) -> bool:
    """Whether a row has an edge list's usual column names, or one that the user `asked` for."""
    if {"source", "target"} <= set(map(fold, row)) or (row[1:] and _has_any(row, asked)):
        return True
    known = (
        are_one_kind(row[:2]) or named_ends(row) or _has_any(row[2:], ["weight", "sign", "type"])
    )
    return bool(known and below) and not resembles_rows(row, below)


def is_node_header(row: list[str], below: list[list[str]], asked: list[str | None]) -> bool:
    """Whether a row has a node table's usual column names, or one that the user `asked` for."""
    usual = ["id", "nodeid", "node", "vertex", "index", "name", "label", *asked]
    known = _PERSON.fullmatch(fold(row[0])[:60]) or _has_any(row, usual)
    return bool(known) and not resembles_rows(row[:1], [other[:1] for other in below])


def _has_any(row: list[str], names: list[str | None]) -> bool:
    return any(fold(name) in map(fold, row) for name in names if name and not name.isdecimal())


def resembles_rows(row: list[str], others: list[list[str]]) -> bool:
    """Whether a row's names are built like those of others: `user1` and `user37`, `a` and `c`."""

    def form(cell: str) -> str:
        return "a" if len(cell) == 1 and cell.isalpha() else re.sub(r"\d+", "0", cell)

    forms = {form(cell) for other in others for cell in other[:2]}
    return row[:2] != ["u", "v"] and not forms.isdisjoint(map(form, filter(None, row[:2])))
