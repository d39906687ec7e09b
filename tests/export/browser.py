"""Running a script in a page, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--window-size=1280,900", "--virtual-time-budget=5000"),
]
WATCH = """<script>
const faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
</script>"""
RUN = """<script>
setTimeout(async () => {
  const result = await (async () => { SCRIPT })().catch((error) => faults.push(String(error)));
  document.documentElement.textContent = "RESULT" + JSON.stringify({ faults, result });
}, 500);
</script>"""


def run_in_page(page, script, folder):
    """What the body of a function returns in the page, which must raise no error."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium")
    path = folder / "report.html"
    page = page.replace("<body>", f"<body>{WATCH}", 1) + RUN.replace("SCRIPT", script)
    path.write_text(page, encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [program, *FLAGS, *as_root, f"--user-data-dir={folder}/profile", "--dump-dom"]
    done = subprocess.run([*command, path.as_uri()], capture_output=True, timeout=90, check=True)
    outcome = json.loads(html.unescape(re.search("RESULT(.*)</html>", done.stdout.decode())[1]))
    assert outcome["faults"] == []
    return outcome["result"]
