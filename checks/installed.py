"""Install Garim as a user would, outside the checkout, and try the demo, console and name model.

    python -m checks.installed python3.15

Each Python gets a wheel and a git URL, both of the last commit. It needs uv and a package index.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import httpx2

ROOT = Path(__file__).parents[1]
UNLISTED_NAME = "어제 정민호 고객님이 방문했습니다"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def run(*words: str | Path, folder: Path, stdin: str = "") -> str:
    options = {"cwd": folder, "env": ENVIRONMENT, "input": stdin, "stdout": subprocess.PIPE}
    return subprocess.run(words, check=True, encoding="utf-8", **options).stdout


def try_console(garim: Path, folder: Path) -> None:
    """Log in, load every script and style that the page names, and ask the demo's assistant."""
    words = [garim, "serve", "--demo", "--port", "0"]
    options = {"cwd": folder, "env": ENVIRONMENT, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, encoding="utf-8", **options) as server:
        try:
            greeting = next(line for line in server.stderr if "password" in line)
            url, password = re.search(r"Open (\S+) .* password\s+(\S+)", greeting).groups()
            with httpx2.Client(base_url=url, follow_redirects=True, timeout=120) as client:

                def submit(path: str, form_page: str, **fields: str) -> httpx2.Response:
                    csrf = re.search(r'name="csrf" content="(\w+)"', form_page)[1]
                    return client.post(path, data={"csrf": csrf, **fields}).raise_for_status()

                page = submit("/login", client.get("/").text, user="mina", password=password).text
                assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', page)
                assert assets and all(client.get(asset).is_success for asset in assets)
                answer = submit("/chat", page, assistant="work", text="Who renews soonest?").text
                assert "전화번호-1" in answer, answer
        finally:
            server.terminate()
    assert server.returncode == 0


def try_installed(python: str, requirement: str, folder: Path) -> None:
    run("uv", "venv", "--quiet", "--python", python, folder=folder)
    run("uv", "pip", "install", "--quiet", "--python", ".venv", requirement, folder=folder)
    garim = folder / ".venv/bin/garim"
    assert "[전화번호-1]" in run(garim, "demo", folder=folder)
    asked = json.dumps({"id": 1, "text": UNLISTED_NAME})
    assert "person" in run(garim, "scan", "--jsonl", folder=folder, stdin=asked)
    try_console(garim, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+")
    pythons = parser.parse_args().pythons
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        ENVIRONMENT["XDG_DATA_HOME"] = temporary
        run("git", "clone", "--quiet", ROOT, "clone", folder=scratch)
        run("uv", "build", "--quiet", "--out-dir", "dist", "clone", folder=scratch)
        [wheel] = scratch.glob("dist/*.whl")
        sources = {"wheel": str(wheel), "git URL": f"git+{(scratch / 'clone').as_uri()}"}
        for python in pythons:
            for name, requirement in sources.items():
                try_installed(python, requirement, Path(tempfile.mkdtemp(dir=scratch)))
                print(f"{python}, {name}: the demo, the name model and the console work")


if __name__ == "__main__":
    main()
