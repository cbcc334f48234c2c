"""Serves the emulator on loopback: `.tools/venv/bin/python -m emulator`, from tests/.

Prints two URLs of the same emulator on one line: the direct one, then one behind the modelled
network. Exits when its standard input closes, which also happens when its parent is killed.
"""

import asyncio
import os
import socket
import sys
import threading

from hypercorn.asyncio import serve
from hypercorn.config import Config

from emulator.network import ModelledNetwork

HOST = "127.0.0.1"


def exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(0)


def main() -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    listeners = [socket.create_server((HOST, 0), backlog=1024) for _ in range(2)]
    direct, modelled = (listener.getsockname()[1] for listener in listeners)
    # Left alone, MiniStack opens more ports and removes Docker containers that carry its label.
    os.environ.update(
        BIND_HOST=HOST,
        MINISTACK_HOST=HOST,
        GATEWAY_PORT=str(direct),
        IOT_MTLS_ENABLED="0",
        SFTP_ENABLED="0",
        DOCKER_HOST="unix:///nonexistent",
    )
    os.environ.setdefault("LOG_LEVEL", "CRITICAL")

    # MiniStack reads its settings when it is imported.
    from ministack.app import app

    from emulator import corrections

    corrections.apply()
    config = Config()
    config.bind = [f"fd://{listener.detach()}" for listener in listeners]
    config.backlog = 1024
    config.keep_alive_timeout = 600
    config.keep_alive_max_requests = sys.maxsize
    config.loglevel = "ERROR"
    print(f"http://{HOST}:{direct} http://{HOST}:{modelled}", flush=True)
    asyncio.run(serve(ModelledNetwork(app, modelled), config))


main()
