"""Checks what a reviewer looks for in each package of a folder: the version, the SBOM and the notices.

Usage: python check_papers.py FOLDER TARGET
"""

import hashlib
import json
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

import notices
import sbom
from contents import Part, parts
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from main_job import VERSION


def check_sbom(text: str, inside: list[Part], executable: bytes) -> None:
    fault = JsonStrictValidator(SchemaVersion.from_version(sbom.SPEC_VERSION)).validate_str(text)
    assert fault is None, fault
    assert "file:///" not in text, "the SBOM holds a path of the machine that built it"
    bom = json.loads(text)
    assert bom["metadata"]["component"]["version"] == VERSION
    listed = {it["bom-ref"]: it for it in [bom["metadata"]["component"], *bom["components"]]}
    assert all({it["ref"], *it["dependsOn"]} <= listed.keys() for it in bom["dependencies"])
    for part in inside:
        own = tomllib.loads((part.folder / "Cargo.toml").read_text())["package"]["name"]
        crates = {f"{name}@{version}" for name, version in part.crates if name != own}
        assert crates <= listed.keys(), crates - listed.keys()
        if part.component:
            guest = part.component.read_bytes()
            (digest,) = listed[f"{part.component.name}@{VERSION}"]["hashes"]
            assert digest["content"] == hashlib.sha256(guest).hexdigest() and guest in executable


def check_notices(text: str, inside: list[Part]) -> None:
    crates = {crate for part in inside for crate in part.crates if not crate[0].startswith("fofa-")}
    missing = {(name, version) for name, version in crates if f"- {name} {version}" not in text}
    assert not missing, missing
    assert "Copyright Amazon.com" in text, "AWS-LC's own licence file is missing"


def check(package: Path, inside: list[Part], folder: Path) -> None:
    assert f"-{VERSION}-" in package.name, package
    shutil.unpack_archive(package, folder, "gztar" if package.suffix == ".gz" else "zip")

    def read(*names: str) -> bytes:
        (file,) = (file for file in folder.rglob("*") if file.name in names and file.is_file())
        return file.read_bytes()

    assert b"MIT License" in read("LICENSE")
    check_sbom(read(sbom.NAME).decode(), inside, read("fofa-mcp", "fofa-mcp.exe"))
    check_notices(read(notices.NAME).decode(), inside)
    if package.suffix == ".mcpb":
        assert json.loads(read("manifest.json"))["version"] == VERSION
    print(f"{package.name}: has a valid SBOM with the guests, and a notice for each crate")


def main(folder: Path, target: str) -> None:
    inside = parts(target)
    packages = [checksum.with_suffix("") for checksum in sorted(folder.glob("*.sha256"))]
    assert len(packages) == 3, packages
    for package in packages:
        with tempfile.TemporaryDirectory() as temporary:
            check(package, inside, Path(temporary))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
