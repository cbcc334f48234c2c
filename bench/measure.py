"""Times one row's command in an account of its own."""

import itertools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from emulator import BURST, RATE, REPOSITORY
from emulator.client import Account, Urls
from emulator.workspace import CDK, Workspace, workspace
from rows import Measurement, Row
from scene import ASSEMBLY, set_scene, synthesize

PASS_THROUGH_RUNS = 300
#: ru_maxrss is in bytes on macOS, and in kilobytes elsewhere.
RSS_PER_MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024
account_ids = map(str, itertools.count(100_000_000_001))


class CommandError(Exception):
    """The command failed, or did not do the work that was to be timed."""


def median(measurements: list[Measurement]) -> Measurement:
    return sorted(measurements, key=lambda each: each.seconds)[len(measurements) // 2]


def timed(program: Path, arguments: str, app: Workspace, expect: str = "") -> Measurement:
    with TemporaryFile("w+", encoding="utf-8") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [program, *arguments.split()],
            cwd=app.folder,
            env=app.environment | {"NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode or expect not in text:
        problem = f"exited {process.returncode}" if process.returncode else f"lacks {expect!r}"
        raise CommandError(f"`{program.name} {arguments}` {problem}:\n{text[-4000:]}")
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / RSS_PER_MEGABYTE)


def time_pass_through(program: Path, row: Row) -> Measurement:
    """The real cdk's start varies by far more than cdkx adds, so `true` stands in for it."""
    with TemporaryDirectory() as folder:
        cdk = Path(folder, "node_modules/.bin/cdk")
        cdk.parent.mkdir(parents=True)
        cdk.symlink_to(shutil.which("true") or "/bin/true")
        app = Workspace(Path(folder), {})
        program = cdk if program == CDK else program
        return median([timed(program, row.arguments, app) for _ in range(PASS_THROUGH_RUNS)])


def measure(program: Path, row: Row, urls: Urls) -> Measurement:
    if row.shape is None:
        return time_pass_through(program, row)
    account = Account(urls.direct, next(account_ids))
    url = urls.modelled if row.modelled_network else urls.direct
    with workspace(REPOSITORY / "bench/app", url, account.id) as app:
        set_scene(account, app, row.shape)
        if ASSEMBLY in row.arguments.split():
            synthesize(account, app, row.shape)
        if row.prepare:
            timed(program, row.prepare, app)
            # Lets the throttle recover.
            time.sleep(BURST / RATE)
        return timed(program, row.arguments, app, row.expect)
