"""What the demo and the benchmark need to run cdk and cdkx against the emulator."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from emulator import REPOSITORY, TOOLS
from emulator.client import REGION

CDK = TOOLS / "node_modules/.bin/cdk"


def install_cdk_and_emulator() -> None:
    if status := subprocess.call([REPOSITORY / "tests/tools/install", "--demo"]):
        raise SystemExit(status)


def build_cdkx(profile: str) -> Path:
    if not shutil.which("cargo"):
        raise SystemExit("error: cargo is not on PATH. Install Rust, then try again.")
    command = ["cargo", "build", "--locked", "--profile", profile]
    command.append("--message-format=json-render-diagnostics")
    build = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, check=False)
    if build.returncode:
        raise SystemExit(build.returncode)
    messages = map(json.loads, build.stdout.splitlines())
    return Path(next(message["executable"] for message in messages if message.get("executable")))


@dataclass(frozen=True)
class Workspace:
    folder: Path
    environment: dict[str, str]


@contextmanager
def workspace(app: Path, url: str, account_id: str) -> Iterator[Workspace]:
    """A scratch copy of an app, with an environment from which no real account can be reached."""
    # A version manager's shim would not work with an empty HOME.
    node = Path(subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip())
    with TemporaryDirectory(prefix="cdkx-") as root:
        folder, home = Path(root, "app"), Path(root, "home")
        shutil.copytree(app, folder, ignore=shutil.ignore_patterns("node_modules", "cdk.out"))
        (folder / "node_modules").symlink_to(TOOLS / "node_modules")
        home.mkdir()
        display = {name: os.environ[name] for name in ("NO_COLOR", "TERM") if name in os.environ}
        environment = {
            "HOME": str(home),
            "PATH": f"{node.parent}:/usr/bin:/bin",
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": account_id,
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "CDK_DISABLE_CLI_TELEMETRY": "true",
            "CDK_DISABLE_VERSION_CHECK": "true",
            "CDK_NOTICES": "false",
        }
        yield Workspace(folder, environment | display)
