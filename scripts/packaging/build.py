"""Builds one platform's executable once, and puts it into each package. Run scripts/package.sh."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import notices
import sbom
from contents import ROOT, parts

HERE = Path(__file__).resolve().parent

BESIDE_EXECUTABLE = [
    "wit",
    "docs",
    "examples",
    "README.md",
    "README.zh-CN.md",
    "CHANGELOG.md",
    "SECURITY.md",
    ".env.example",
]

# zig links against glibc 2.17, the oldest that Rust supports, whatever this machine has.
PORTABLE_LINUX = ["--zig", "--compatibility", "manylinux2014"]

# A word of a target's name, and the bundle's name for that system.
SYSTEMS = {"linux": "linux", "windows": "win32", "darwin": "darwin"}


def build_wheel(target: str, folder: Path) -> Path:
    flags = PORTABLE_LINUX if target.endswith("linux-gnu") else []
    build = ["maturin", "build", "--target", target, *flags, "--out", str(folder)]
    subprocess.run(build, cwd=ROOT, stdout=sys.stderr, check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def write_papers(target: str, folder: Path) -> list[Path]:
    """The files that every package holds: our licence, the notices and the SBOM."""
    inside = parts(target)
    (folder / notices.NAME).write_bytes(notices.make(inside, target).encode())
    (folder / sbom.NAME).write_bytes(sbom.make(inside, target).encode())
    return [ROOT / "LICENSE", folder / notices.NAME, folder / sbom.NAME]


def add_papers(wheel: Path, papers: list[Path], staging: Path) -> Path:
    """Packs the wheel again with the papers, where PEP 639 and PEP 770 put them. Gives its executable."""
    tool = [sys.executable, "-m", "wheel"]
    subprocess.run([*tool, "unpack", wheel, "--dest", staging], stdout=sys.stderr, check=True)
    (info,) = staging.glob("*/*.dist-info")
    for paper in papers:
        folder = info / ("sboms" if paper.name == sbom.NAME else "licenses")
        folder.mkdir(exist_ok=True)
        shutil.copy(paper, folder)
    wheel.unlink()
    pack = [*tool, "pack", str(info.parent), "--dest-dir", str(wheel.parent)]
    subprocess.run(pack, stdout=sys.stderr, check=True)
    (executable,) = info.parent.glob("*.data/scripts/*")
    return executable


def checksum_line(file: Path, name: str) -> bytes:
    return f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {name}\n".encode()


def make_archive(executable: Path, papers: list[Path], name: str, staging: Path) -> Path:
    folder = staging / name
    folder.mkdir()
    for file in (executable, *papers):
        shutil.copy2(file, folder)
    for part in BESIDE_EXECUTABLE:
        if (ROOT / part).is_dir():
            shutil.copytree(
                ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy2(ROOT / part, folder)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    sums = b"".join(checksum_line(file, file.relative_to(folder).as_posix()) for file in files)
    (folder / "SHA256SUMS").write_bytes(sums)
    kind = "zip" if executable.suffix == ".exe" else "gztar"
    return Path(shutil.make_archive(str(folder), kind, staging, name))


def launch_of(entry: str) -> dict[str, object]:
    path = "${__dirname}/" + entry
    if entry.endswith(".exe"):
        return {"command": path, "args": []}
    # Claude Desktop on macOS is reported to unpack every file with mode 0600.
    return {"command": "/bin/sh", "args": ["-c", '[ -x "$0" ] || chmod u+x "$0"; exec "$0"', path]}


def make_bundle(
    executable: Path, papers: list[Path], version: str, target: str, bundle: Path
) -> Path:
    entry = f"server/{executable.name}"
    manifest = json.loads((HERE / "manifest.json").read_text(encoding="utf-8")) | {
        "version": version,
        "server": {
            "type": "binary",
            "entry_point": entry,
            "mcp_config": launch_of(entry) | {"env": {"FOFA_KEY": "${user_config.key}"}},
        },
        "compatibility": {"platforms": [name for word, name in SYSTEMS.items() if word in target]},
    }
    with zipfile.ZipFile(bundle, "w", zipfile.ZIP_DEFLATED) as contents:
        contents.writestr("manifest.json", json.dumps(manifest, indent=2))
        contents.write(executable, entry)
        for paper in papers:
            contents.write(paper, paper.name)
    return bundle


def main() -> None:
    parser = argparse.ArgumentParser(prog="package.sh")
    default = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "packages"
    parser.add_argument("folder", nargs="?", type=Path, default=default)
    parser.add_argument("--target", help="a Rust target, such as x86_64-pc-windows-gnu")
    options = parser.parse_args()
    host = ["rustc", "--print", "host-tuple"]
    target = options.target or subprocess.check_output(host, text=True).strip()
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        staging = Path(temporary)
        papers = write_papers(target, staging)
        wheel = build_wheel(target, staging)
        executable = add_papers(wheel, papers, staging)
        version = wheel.name.split("-")[1]
        name = f"fofa-mcp-{version}-{target}"
        archive = make_archive(executable, papers, name, staging)
        bundle = make_bundle(executable, papers, version, target, staging / f"{name}.mcpb")
        for package in (wheel, bundle, archive):
            kept = Path(shutil.copy(package, options.folder)).resolve()
            Path(f"{kept}.sha256").write_bytes(checksum_line(kept, kept.name))
            print(kept)


if __name__ == "__main__":
    main()
