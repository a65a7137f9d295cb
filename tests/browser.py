"""Opening a page in a real browser."""

import html
import json
import re
import shutil
import subprocess

import pytest

needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium")

MARKUP = '<img src=x onerror="document.body.remove()"></text></svg><script>1</script>'

# A headless window cannot be as narrow as a phone, so the page is shown in a frame.
_FRAME = """<!doctype html><meta charset="utf-8"><pre id="found"></pre>
<script>function look(frame) {
  const page = frame.contentDocument, visible = page.body.innerText;
  page.querySelectorAll("details").forEach(details => details.open = true);
  const cells = row => [...row.cells].map(cell => cell.innerText);
  const centre = dot => [dot.cx.baseVal.value, dot.cy.baseVal.value];
  const describe = figure => ({
    heading: figure.querySelector("h3").innerText,
    text: figure.innerText,
    rows: [...figure.querySelectorAll("tr")].map(cells),
    dots: [...figure.querySelectorAll("circle")].map(centre),
  });
  found.textContent = JSON.stringify({
    visible,
    opened: page.body.innerText,
    tags: [...page.querySelectorAll("*")].map(element => element.localName),
    figures: [...page.querySelectorAll("figure")].map(describe),
    colours: ["color", "backgroundColor"].map(name => getComputedStyle(page.body)[name]),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
  });
}</script>
<iframe onload="look(this)" style="width:%dpx;height:700px;border:0" srcdoc="%s"></iframe>"""


def shown(page, directory, width=360, dark=False):
    """What a reader sees of a page's HTML: its text, `visible` at first and when all is `opened`,
    its `tags`, `figures` and `colours`. It must fit, fetch nothing and hold no foreign element.
    """
    frame = directory / "frame.html"
    frame.write_text(_FRAME % (width, html.escape(page)), encoding="utf-8")
    options = ["--headless", "--no-sandbox", f"--user-data-dir={directory}", "--dump-dom"]
    options.append(f"--blink-settings=preferredColorScheme={0 if dark else 1}")
    dump = subprocess.run(
        ["chromium", *options, frame.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    found = json.loads(html.unescape(re.search(r'id="found">(.*?)</pre>', dump, re.DOTALL)[1]))
    assert found["overflow"] == found["fetched"] == 0
    assert not {"img", "script", "link"} & set(found["tags"])
    return found
