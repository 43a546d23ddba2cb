"""Does a rule's author's job with an installed fofa-mcp: starts a guard, builds it as its README
says, adds a case that fails, edits the rule, and puts it in force on the demo. The folder has a
space in its name, and lies inside another cargo workspace. The language's tools must be installed.

Usage: python author_job.py python|rust COMMAND...
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from main_job import Installed

# Each language's rule, a part of it, and what makes that part ignore case.
EDITS = {
    "python": ("guard.py", '"vpn" in cell', '"vpn" in cell.lower()'),
    "rust": ("src/lib.rs", 'cell.contains("vpn")', 'cell.to_lowercase().contains("vpn")'),
}

CASE = """
[[case]]
name = "capitals"
rows = [{ host = "gw.example.com", title = "VPN Portal", dropped = true }]
"""

SETTINGS = "[policy.settings]\nscope.domains = ['example.com']\nredact_patterns = ['Login']\n"


def block(readme: str, language: str) -> str:
    (text,) = re.findall(f"```{language}\n(.*?)```", readme, re.DOTALL)
    return str(text)


def write_a_guard(installed: Installed, language: str) -> tuple[Path, str]:
    """Gives the built guard, and its section for fofa-mcp.toml."""
    (installed.folder / "Cargo.toml").write_text("[workspace]\n")
    installed.run("guard", "new", "No VPN", "--lang", language)
    project = installed.folder / "No VPN"
    readme = (project / "README.md").read_text(encoding="utf-8")
    _setup, build, test = map(shlex.split, block(readme, "sh").splitlines())

    def run_cases() -> subprocess.CompletedProcess[str]:
        env = installed.env | {"FOFA_HOME": str(installed.home)}
        command = [*installed.command, *test[1:]]
        return subprocess.run(
            command, cwd=project, env=env, stdout=subprocess.PIPE, text=True, check=False
        )

    subprocess.run(build, cwd=project, check=True)
    assert (done := run_cases()).returncode == 0, done.stdout
    with (project / "cases.toml").open("a", encoding="utf-8") as cases:
        cases.write(CASE)
    assert (done := run_cases()).returncode == 1 and "should be dropped" in done.stdout, done.stdout

    name, old, new = EDITS[language]
    rule = project / name
    rule.write_text(rule.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    subprocess.run(build, cwd=project, check=True)
    assert (done := run_cases()).returncode == 0, done.stdout
    return project / test[-2], block(readme, "toml")


def put_in_force(installed: Installed, guard: Path, section: str) -> None:
    """The guard adds its rule to the policy's, and takes none away."""

    def search(config: str) -> Any:
        (installed.home / "fofa-mcp.toml").write_text(config, encoding="utf-8")
        flags = ["--size", "200", "--confirm", "--json"]
        return json.loads(installed.run("search", 'port="443"', *flags))

    installed.home.mkdir(exist_ok=True)
    shutil.copy(guard, installed.home)
    plain = search(SETTINGS)["data"]
    found = search(SETTINGS + section)
    guarded = found["data"]
    assert guarded == [row for row in plain if "vpn" not in json.dumps(row).lower()]
    assert found["summary"]["dropped_by_guards"] == len(plain) - len(guarded) > 0
    assert {row["domain"] for row in guarded} == {"example.com"}
    assert "[redacted:pattern]" in json.dumps(guarded) and "Login" not in json.dumps(guarded)
    assert " 0 problem(s)" in installed.run("policy", "check", str(installed.home / guard.name))


def main(language: str, command: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="工作 folder ") as folder:
        installed = Installed(command, Path(folder))
        put_in_force(installed, *write_a_guard(installed, language))
    print(f"{' '.join(command)}: started, edited, built, tested and ran a guard in {language}")


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in EDITS:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
