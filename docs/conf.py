"""Settings of the site: `sphinx-build -W docs site` builds it, and `site/index.html` opens it.

The pages are plain Markdown, which a code host shows as well. What only the site needs is added
here, while they are read: the menu, and the pages in `generated/`.
"""

import re
import shutil
import sys
from importlib.metadata import version as installed_version
from pathlib import Path

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS))

from reference_pages import describe_declaration, reference_pages  # noqa: E402

project = "opinion-abm"
release = installed_version(project)

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
myst_heading_anchors = 4
highlight_language = "text"
smartquotes = False  # quotes in the help of a parameter are typed as they stand

default_role = "py:obj"  # a name between backticks in a docstring links to its entry
autodoc_member_order = "groupwise"
autodoc_typehints = "none"
numpydoc_show_class_members = False  # each class lists its own, in reference_pages.py
toc_object_entries_show_parents = "hide"

html_theme = "furo"  # it loads no font or script from elsewhere
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False


def repository_pages() -> dict[str, str]:
    """Make pages of the files outside docs/ that the manual links to."""
    changes = (DOCS.parent / "CHANGELOG.md").read_text(encoding="utf-8")
    pages = {"changelog.md": changes.replace("](docs/", "](../")}
    for path in (DOCS.parent / "examples").glob("*.py"):
        pages[f"examples/{path.stem}.md"] = (
            f"---\norphan: true\n---\n# examples/{path.name}\n\n"
            f"```{{literalinclude}} /../examples/{path.name}\n:language: python\n```\n"
        )
    return pages


def write_generated_pages(app) -> None:
    folder = DOCS / "generated"
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in (reference_pages() | repository_pages()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def menu(index: str) -> str:
    """Make the menu from the index: a caption for each section, and an entry for each item."""
    trees = []
    for section in index.split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        links = re.findall(r"^- \[(.+?)\]\((.+?)\.md\)", section, re.MULTILINE)
        entries = "".join(f"{title} <{page}>\n" for title, page in links)
        trees.append(f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n")
    return "".join(trees)


def adapt_to_site(app, name: str, source: list[str]) -> None:
    """Turn links that leave docs/ to the pages made for them, and add the tables of contents."""
    text = source[0].replace("](../CHANGELOG.md", "](generated/changelog.md")
    text = re.sub(r"\]\(\.\./(examples/\w+)\.py\)", r"](generated/\1.md)", text)
    text = re.sub(r"\]\(\.\./examples/?\)", "](gallery.md#models-in-examples)", text)
    if name == "index":
        text += menu(text)
    if name == "reference":
        text += "\n```{toctree}\n:glob:\n:maxdepth: 1\n\ngenerated/topics/*\n```\n"
    source[0] = text


def setup(app) -> None:
    app.connect("builder-inited", write_generated_pages)
    app.connect("autodoc-process-docstring", describe_declaration)
    app.connect("source-read", adapt_to_site)
