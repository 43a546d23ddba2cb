"""What the executable is made of: its own crates, and the guests that it embeds with theirs."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

GUEST_TARGET = "wasm32-unknown-unknown"

# A crate's name and version.
Crate = tuple[str, str]


@dataclass(frozen=True)
class Part:
    """A Cargo package that is compiled by itself, and the crates that go into it."""

    folder: Path
    crates: frozenset[Crate]
    # The committed component, for a guest.
    component: Path | None = None


def crates_of(folder: Path, target: str) -> frozenset[Crate]:
    """`cargo tree` gives what a build uses. `cargo metadata`, which the SBOM's and the notices' tools
    read, also has optional dependencies that nothing turns on."""
    tree = ["cargo", "tree", "--locked", "--edges", "normal", "--prefix", "none"]
    listing = subprocess.check_output([*tree, "--target", target], cwd=folder, encoding="utf-8")
    words = (line.split() for line in listing.splitlines())
    return frozenset((name, version.removeprefix("v")) for name, version, *_ in words)


def parts(target: str) -> list[Part]:
    """The host for `target`, and then each guest."""
    found = [Part(ROOT, crates_of(ROOT, target))]
    for component in sorted((ROOT / "host/components").glob("*.wasm")):
        folder = ROOT / "guest" / component.stem
        found.append(Part(folder, crates_of(folder, GUEST_TARGET), component))
    return found
