"""One CycloneDX SBOM for the executable, joined from cargo-cyclonedx's for the host and each guest."""

import hashlib
import json
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from contents import GUEST_TARGET, ROOT, Part

NAME = "fofa-mcp.cdx.json"

# The newest version that the usual scanners all read.
SPEC_VERSION = "1.5"

# These hold the workspace's members.
WORKSPACE_FOLDERS = ["examples", "fixtures", "guest", "host"]

Json = dict[str, Any]


def describe(parts: list[Part], target: str) -> Iterator[Json]:
    """cargo-cyclonedx's SBOM of each part. It writes one beside every manifest, so it gets a copy."""
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(temporary) / "source"
        for folder in WORKSPACE_FOLDERS:
            shutil.copytree(ROOT / folder, copy / folder)
        for file in ROOT.glob("Cargo.*"):
            shutil.copy(file, copy)
        host, *guests = parts
        # One run describes the whole workspace for one target.
        for triple, built in [(target, [host]), (GUEST_TARGET, guests)]:
            flags = ["--format", "json", "--spec-version", SPEC_VERSION, "--describe", "binaries"]
            flags += ["--no-build-deps", "--target", triple]
            subprocess.run(["cargo", "cyclonedx", *flags], cwd=copy, check=True)
            for part in built:
                (written,) = (copy / part.folder.relative_to(ROOT)).glob("*.cdx.json")
                yield json.loads(written.read_text(encoding="utf-8"))


def reference_of(component: Json) -> str:
    """cargo-cyclonedx's own references hold the builder's paths."""
    return f"{component['name']}@{component['version']}"


def as_guest(component: Json, file: Path) -> Json:
    """The guest under the name and the digest of the file that the executable embeds."""
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    return component | {"name": file.name, "hashes": [{"alg": "SHA-256", "content": digest}]}


def make(parts: list[Part], target: str) -> str:
    boms = list(describe(parts, target))
    components: dict[str, Json] = {}
    dependencies: dict[str, set[str]] = defaultdict(set)
    host = reference_of(boms[0]["metadata"]["component"])
    for part, bom in zip(parts, boms, strict=True):
        top = bom["metadata"]["component"]
        if part.component:
            top = as_guest(top, part.component)
            dependencies[host].add(reference_of(top))
        used = [it for it in bom["components"] if (it["name"], it["version"]) in part.crates]
        renamed = {it["bom-ref"]: reference_of(it) for it in [top, *used]}
        components |= {reference_of(it): it | {"bom-ref": reference_of(it)} for it in [top, *used]}
        for entry in bom["dependencies"]:
            if entry["ref"] in renamed:
                needs = (renamed[ref] for ref in entry.get("dependsOn", []) if ref in renamed)
                dependencies[renamed[entry["ref"]]].update(needs)
    whole = boms[0] | {
        "metadata": boms[0]["metadata"] | {"component": components.pop(host)},
        "components": [components[ref] for ref in sorted(components)],
        "dependencies": [
            {"ref": ref, "dependsOn": sorted(dependencies[ref])} for ref in sorted(dependencies)
        ],
    }
    return json.dumps(whole, indent=2) + "\n"
