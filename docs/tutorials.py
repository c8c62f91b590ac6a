"""`python docs/tutorials.py` runs the tutorials' notebooks, and writes each as a Markdown page.

Edit a notebook, which is kept without outputs, and not its page.
"""

import base64
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from pictures import save_small

DOCS = Path(__file__).parent
TUTORIALS = ("tutorial", "tutorial-own-model")


def read(name: str) -> NotebookNode:
    return nbformat.read(DOCS / f"{name}.ipynb", as_version=4)


def run(notebook: NotebookNode, folder: Path) -> NotebookNode:
    return NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()


def as_page(name: str, notebook: NotebookNode) -> tuple[str, dict[str, bytes]]:
    """Return the Markdown of a notebook that has run, and its pictures by their paths."""
    parts = [f"<!-- Made from {name}.ipynb by tutorials.py. Edit the notebook. -->"]
    pictures = {}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(cell.source)
            continue
        parts.append(f"```python\n{cell.source}\n```")
        printed = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
        if printed:
            parts.append(_text_block(printed))
        for shown in (output.data for output in cell.outputs if "data" in output):
            if "image/png" in shown:
                path = f"images/{name}/{len(pictures) + 1}.png"
                pictures[path] = base64.b64decode(shown["image/png"])
                parts.append(f"![{cell.metadata.alt}]({path})")
            elif "application/vnd.jupyter.widget-view+json" not in shown:
                parts.append(_text_block(shown["text/plain"]))
    return "\n\n".join(parts) + "\n", pictures


def _text_block(text: str) -> str:
    return "\n".join(["```text", *map(str.rstrip, text.rstrip().splitlines()), "```"])


def save_plugin(folder: Path) -> Path:
    """Save the cell that the second tutorial asks the reader to save."""
    cells = read("tutorial-own-model").cells
    [source] = [cell.source for cell in cells if "plugin" in cell.metadata.get("tags", ())]
    (folder / "protest.py").write_text(source, encoding="utf-8")
    return folder / "protest.py"


def picture_of_the_page(plugin: Path) -> bytes:
    sys.path.insert(0, str(DOCS.parent))
    from tests.app.browser import Tab, abm_serve, chromium

    with abm_serve("--plugin", plugin) as server, chromium() as browser:
        tab = Tab(browser.new_context(viewport={"width": 1280, "height": 720}), server.url)
        tab.open("model=protest&seed=1")
        for _ in range(20):
            tab.click("Step")
            tab.settle()
        return tab.page.screenshot()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in TUTORIALS:
            page, pictures = as_page(name, run(read(name), Path(scratch)))
            (DOCS / f"{name}.md").write_text(page, encoding="utf-8")
            for path, png in pictures.items():
                save_small(png, DOCS / path)
        png = picture_of_the_page(save_plugin(Path(scratch)))
        save_small(png, DOCS / "images" / "tutorial-own-model" / "page.png")


if __name__ == "__main__":
    main()
