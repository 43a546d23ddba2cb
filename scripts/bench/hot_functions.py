"""Rewrites hot-functions.txt with the functions that a start and a search run. Linux only.

It needs Debian's qemu-user, which can name each function as it is first reached.
"""

import platform
import re
import subprocess
import tempfile
from pathlib import Path

import stand_in
from command import TARGET
from speed import MEDIAN, Server, named_hosts

ROOT = TARGET.parent
# This many fill the reply cache, so that dropping a reply is among what runs.
SEARCHES = 100
# A longer prefix seldom tells two functions apart.
MAX_NAME_CHARS = 120


def build() -> str:
    command = ["cargo", "rustc", "--profile", "dist", "--bin", "fofa-mcp", "--", "-Cstrip=none"]
    subprocess.run(command, cwd=ROOT, check=True)
    return str(TARGET / "dist" / "fofa-mcp")


def trace(executable: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder, stand_in.serve(stand_in.CYCLE) as fofa:
        home, log = Path(folder), Path(folder) / "trace"
        qemu = [f"qemu-{platform.machine()}", "-d", "in_asm", "-D", str(log)]
        server = Server("traced", [*qemu, executable], named_hosts)
        # The first start fills the code cache. The second, which writes the log anew, is a usual one.
        for _ in range(2):
            with server.launch(fofa, home) as client:
                client.request("tools/list", {})
                for _ in range(SEARCHES):
                    server.time_search(client, MEDIAN)
        return set(re.findall(r"^IN: (\S+)$", log.read_text(), re.MULTILINE))


def pattern(symbol: str) -> str:
    """Leaves out the hashes and numbers that differ from build to build."""
    name = re.sub(r"(?<=17h)[0-9a-f]{16}E.*|\.\d+$", "", symbol)
    return re.sub(r"(?<=Cs)[0-9A-Za-z]{8,11}_", "*_", name)[:MAX_NAME_CHARS]


def main() -> None:
    patterns = sorted(set(map(pattern, trace(build()))))
    assert patterns, "the executable has no symbols"
    (ROOT / "hot-functions.txt").write_text("\n".join(patterns) + "\n")
    print(f"Listed {len(patterns):,} functions.")


if __name__ == "__main__":
    main()
