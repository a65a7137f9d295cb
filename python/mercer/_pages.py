"""Self-contained pages, in a file or a notebook."""

import html
from os import PathLike
from pathlib import Path


def written(page: str, path: str | PathLike[str] | None) -> str:
    """The page, which is also written to `path` if there is one."""
    if path is not None:
        Path(path).write_text(page, encoding="utf-8")
    return page


def framed(page: str) -> str:
    """The page for a notebook. A frame keeps its styles and the notebook's apart."""
    frame = 'sandbox="" style="width:100%;height:800px;border:0"'
    return f'<iframe {frame} srcdoc="{html.escape(page)}"></iframe>'
