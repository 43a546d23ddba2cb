"""Starts a bundle that was unpacked with mode 0600 into a folder with spaces, as its manifest says.

Usage: python bundle_job.py PATH_TO_FOFA_MCP
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from build import make_bundle
from main_job import Session


def main(executable: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="Claude Extensions ") as temporary:
        folder = Path(temporary)
        bundle = make_bundle(executable, [], "0.0.0", "linux", folder / "fofa.mcpb")
        with zipfile.ZipFile(bundle) as contents:
            for name in contents.namelist():
                Path(contents.extract(name, folder)).chmod(0o600)
        launch = json.loads((folder / "manifest.json").read_text())["server"]["mcp_config"]
        command = [
            word.replace("${__dirname}", temporary) for word in (launch["command"], *launch["args"])
        ]
        environment = {
            "PATH": "/usr/bin:/bin",
            "FOFA_HOME": temporary,
            "FOFA_KEY": "0" * 32,
            "FOFA_API_BASE": "http://127.0.0.1:9",
        }
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe) as server:
            client = {"name": "bundle", "version": "1"}
            greeting = Session(server).request(
                "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
            )
        assert greeting["serverInfo"]["name"] == "fofa-mcp", greeting
    print("A bundle starts, though it was unpacked with mode 0600")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
