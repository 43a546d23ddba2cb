"""The licences of the third parties' work in the executable, as cargo-about finds them."""

import json
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from contents import GUEST_TARGET, ROOT, Part

NAME = "THIRD-PARTY-NOTICES.txt"

PREFACE = Path(__file__).with_name("notices-preface.txt")

RULE = "=" * 79


def find_licences(target: str) -> Any:
    policy = tomllib.loads((ROOT / "deny.toml").read_text(encoding="utf-8"))["licenses"]
    accepted = policy["allow"] + [name for entry in policy["exceptions"] for name in entry["allow"]]
    with tempfile.TemporaryDirectory() as temporary:
        config, output = Path(temporary) / "about.toml", Path(temporary) / "about.json"
        config.write_text(
            f"accepted = {json.dumps(accepted)}\nprivate.ignore = true\n"
            "ignore-dev-dependencies = true\nignore-build-dependencies = true\n"
            # Licence files lie at the top of a crate. Reading all of its source takes many minutes.
            "max-depth = 1\n"
        )
        # Offline, only the crates' own files count, so the result depends on Cargo.lock alone.
        flags = ["--workspace", "--frozen", "--fail", "--format", "json"]
        flags += ["--target", target, "--target", GUEST_TARGET]
        flags += ["--config", str(config), "--output-file", str(output)]
        subprocess.run(["cargo", "fetch", "--locked"], cwd=ROOT, check=True)
        subprocess.run(["cargo", "about", "generate", *flags], cwd=ROOT, check=True)
        return json.loads(output.read_text(encoding="utf-8"))["licenses"]


def credit(crate: dict[str, Any]) -> str:
    """Some crates come with no licence file, and then only this line names their authors."""
    source = crate["repository"] or f"https://crates.io/crates/{crate['name']}"
    authors = f", by {', '.join(crate['authors'])}" if crate["authors"] else ""
    return f"- {crate['name']} {crate['version']}{authors}: {source}"


def own_files(crate: dict[str, Any]) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    files = sorted(file for file in folder.glob("LICEN[CS]E*") if file.is_file())
    return [file.read_text(encoding="utf-8") for file in files]


def section(title: str, crates: list[dict[str, Any]], text: str) -> str:
    return "\n".join([RULE, f"{title}, for:", *map(credit, crates), "", text.strip(), ""])


def make(parts: list[Part], target: str) -> str:
    inside = {crate for part in parts for crate in part.crates}
    sections = [PREFACE.read_text(encoding="utf-8")]
    unrecognised: dict[str, Any] = {}
    for licence in find_licences(target):
        users = (user["crate"] for user in licence["used_by"])
        crates = [it for it in users if (it["name"], it["version"]) in inside]
        if crates:
            sections.append(section(licence["name"], crates, licence["text"]))
        if not licence["source_path"]:
            unrecognised |= {crate["id"]: crate for crate in crates}
    # For a file that it does not recognise, cargo-about gives the licence's template, which names no
    # copyright holder.
    for crate in unrecognised.values():
        sections += [section("A licence file", [crate], text) for text in own_files(crate)]
    return "\n".join(sections)
