"""Follows the READMEs and the guides as a new user would, on the demo.

On each page, in an empty home: a `sh` block is run, a `toml` block is added to fofa-mcp.toml (or
to cases.toml, if it is a case), a `python` block must be in guard.py, a `diff` block edits that
file, and each line of a `text` block must be in the last output. The analyst's guide is then followed
again, with only a token for a team's server.

Usage: python scripts/manual.py PATH_TO_FOFA_MCP
"""

import json
import os
import pty
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import ExitStack
from pathlib import Path

import stand_in
from team_server import Team

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    "README.md",
    "README.zh-CN.md",
    "docs/guides/analyst.md",
    "docs/guides/operator.md",
    "docs/guides/servers.md",
    "docs/guides/author.md",
]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")

# `.ci/run` has run the first itself. A release build would not fit in its time, so the workflow's
# job `readme` runs the second, and `cargo run --release` as it is written.
RUN_ELSEWHERE = ("cargo test --workspace", "cargo install --locked --path .")

HANG_SECONDS = 120

# These say that they cannot run on a team's server.
NOT_FROM_AFAR = ("inventory watch", "fofa-mcp login", "selftest")


class Reader:
    """One page's reader, with a home folder and a working folder."""

    def __init__(self, executable: Path, fofa: stand_in.StandIn, home: Path, stack: ExitStack):
        self.home, self.stack, self.output = home, stack, ""
        self.env = os.environ | fofa.environment(home)
        self.key = self.env.pop("FOFA_KEY")
        self.env |= {
            "PATH": f"{executable.parent}:{os.environ['PATH']}",
            "PWD": str(home),
            "FOFA_CODE_CACHE": str(executable.parents[1] / "tmp/code-cache"),
        }
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = str(unused.getsockname()[1])

    @property
    def folder(self) -> Path:
        """The working folder, which `cd` changes."""
        return Path(self.env["PWD"])

    def follow(self, language: str, text: str) -> None:
        match language:
            case "sh":
                lines = text.replace("8377", self.port).splitlines()
                self.output = "".join(self.run(line) for line in lines)
            case "toml":
                is_case = text.startswith("[[case]]")
                path = self.folder / "cases.toml" if is_case else self.home / "fofa-mcp.toml"
                with path.open("a", encoding="utf-8") as file:
                    file.write(text)
            case "python":
                assert text in (self.folder / "guard.py").read_text(encoding="utf-8"), text
            case "diff":
                self.edit(self.folder / "guard.py", text)
            case "json":
                json.loads(text)
            case "text":
                shown = " ".join(self.output.split())
                for line in text.replace("8377", self.port).splitlines():
                    for part in line.split("…"):
                        assert " ".join(part.split()) in shown, f"{line}\nis not in\n{self.output}"
            case _:
                raise AssertionError(f"a block of {language} cannot be checked")

    def edit(self, path: Path, diff: str) -> None:
        lines = diff.splitlines(keepends=True)
        old = "".join(line[1:] for line in lines if not line.startswith("+"))
        new = "".join(line[1:] for line in lines if not line.startswith("-"))
        content = path.read_text(encoding="utf-8")
        assert old in content, diff
        path.write_text(content.replace(old, new), encoding="utf-8")

    def run(self, line: str) -> str:
        line = line.replace("cargo run --release --", "fofa-mcp")
        if line.startswith(RUN_ELSEWHERE):
            return ""
        if line.startswith("fofa-mcp login"):
            return self.log_in()
        if " serve --http" in line:
            return self.serve(line)
        # A variable that one line exports is there for the next.
        saved = self.home / ".variables"
        script = f"{line}\nstatus=$?; env -0 >{shlex.quote(str(saved))}; exit $status"
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            check=False,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        is_meant_to_fail = "# fails" in line
        assert (done.returncode != 0) == is_meant_to_fail, f"{line}\n{done.stdout}"
        variables = saved.read_text().split("\0")[:-1]
        self.env = dict(variable.split("=", 1) for variable in variables)
        return done.stdout

    def serve(self, line: str) -> str:
        """The page says to leave this running in a terminal of its own."""
        command = ["bash", "-c", f"exec {line}"]
        server = subprocess.Popen(
            command, cwd=self.home, env=self.env, stderr=subprocess.PIPE, text=True
        )
        self.stack.enter_context(server)
        self.stack.callback(server.terminate)
        assert server.stderr
        return next(said for said in server.stderr if "listening on" in said)

    def log_in(self) -> str:
        """Types the key on a terminal, which must not show it."""
        pid, terminal = pty.fork()
        if pid == 0:
            os.execvpe("fofa-mcp", ["fofa-mcp", "login"], self.env)
        shown, deadline = os.read(terminal, 4096), time.monotonic() + HANG_SECONDS
        while termios.tcgetattr(terminal)[3] & termios.ECHO:
            assert time.monotonic() < deadline, "the terminal still echoes"
            time.sleep(0.01)
        os.write(terminal, f"{self.key}\n".encode())
        assert os.waitpid(pid, 0)[1] == 0
        shown += os.read(terminal, 65536)
        os.close(terminal)
        assert self.key not in shown.decode() and self.key in (self.home / ".env").read_text()
        return shown.decode()


def anchors(page: Path) -> set[str]:
    headings = re.findall(
        r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE
    )
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links() -> None:
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in LINK.findall(page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )


def follow_with_a_token(executable: Path) -> None:
    blocks = BLOCK.findall((ROOT / "docs/guides/analyst.md").read_text(encoding="utf-8"))
    with ExitStack() as stack:
        home, theirs = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        reader = Reader(executable, stack.enter_context(stand_in.serve(0)), home, stack)
        team = Team([str(executable), "--demo"], reader.env | {"FOFA_HOME": str(theirs)})
        server = stack.enter_context(team.serve(theirs / "log"))
        token = team.run("clients", "add", "analyst")
        reader.env |= {"FOFA_MCP_URL": server.url, "FOFA_MCP_TOKEN": token}
        was_refused = False
        for language, text in blocks:
            if language == "text" and not was_refused:
                reader.follow(language, text)
            for line in text.splitlines() if language == "sh" else []:
                was_refused = any(command in line for command in NOT_FROM_AFAR)
                if was_refused:
                    assert "cannot run on a team's server" in reader.run(f"env {line}  # fails")
                else:
                    reader.output += reader.run(line)
        assert (home / "week.html").exists() and not (home / "data").exists()
    print("The analyst's guide also runs with only a token")


def main(executable: Path) -> None:
    check_links()
    for page in PAGES:
        blocks = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
        assert blocks, page
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            reader = Reader(executable, stack.enter_context(stand_in.serve(0)), home, stack)
            for language, text in blocks:
                reader.follow(language, text)
        print(f"{page}: followed {len(blocks)} blocks")
    follow_with_a_token(executable)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
