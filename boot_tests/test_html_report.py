"""The HTML report of a real run, in a real browser."""

import html
import json
import os
import re

from subjects.variants import Variant
from support import check, only, run

HOSTILE = "</dd><img src=x onerror=\"document.title='taken'\"><script>document.title='taken'</script>"
USE_THE_PAGE = """<script>
  const shown = () => [...document.querySelectorAll('details')].filter((each) => each.offsetHeight).length
  const seen = { atFirst: shown(), evidence: document.querySelector('details[open]').innerText }
  document.querySelector('[value=pass]').click()
  seen.withPasses = shown()
  for (const [name, value] of [['place', '0.2.1rc2 startup'], ['text', 'READ.']]) {
    const field = Object.assign(document.querySelector(`[name=${name}]`), { value })
    field.dispatchEvent(new Event('input', { bubbles: true }))
    seen[name] = shown()
  }
  Object.assign(seen, { title: document.title, images: document.images.length })
  seen.table = document.querySelector('table').innerText
  document.body.textContent = JSON.stringify(seen)
</script>"""


def test_the_page_filters_and_shows_markup_as_text(tmp_path, chromium):
    fault = ["sessions.js", "const matching", f"throw new Error({json.dumps(HOSTILE)}); const matching"]
    subject = Variant(edits=[fault]).build(tmp_path / "subject")
    check(
        tmp_path,
        subject,
        "--no-pack",
        *only("list.order", "read.summary"),
        "--open-at",
        "startup",
        "--html",
        "report.html",
    )
    page = tmp_path / "report.html"
    assert not re.search(r"(src|href)=[\"']|url\(", page.read_text(encoding="utf-8"))
    page.write_text(page.read_text(encoding="utf-8").replace("</body>", USE_THE_PAGE), encoding="utf-8")

    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    quiet += [
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'browser'}",
    ]
    dom = run(
        [chromium, "--headless", *quiet, *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", page.as_uri()]
    ).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(\{.*\})", dom, re.S)[1]))

    assert [seen[key] for key in ("atFirst", "withPasses", "place", "text")] == [1, 2, 2, 1]
    assert (seen["title"], seen["images"]) == ("FAIL: example-session-search 1.0.0", 0)
    assert "</dd><img src=x" in seen["evidence"]
    assert "dsh-conform check" in seen["evidence"]
    assert seen["table"].split()[:7] == ["area", "never", "startup", "list", "0/1,", "1", "fail"]
