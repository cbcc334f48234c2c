"""Starts the emulator and sets up accounts in it. Needs only the standard library."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener
from xml.etree import ElementTree

from emulator import REPOSITORY, TOOLS

REGION = "us-east-1"


@dataclass(frozen=True)
class Urls:
    direct: str
    modelled: str


@contextmanager
def running_emulator() -> Iterator[Urls]:
    # Leaving the block closes the emulator's standard input, which stops it.
    with subprocess.Popen(
        [TOOLS / "venv/bin/python", "-m", "emulator"],
        cwd=REPOSITORY / "tests",
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as server:
        urls = server.stdout.readline().split() if server.stdout else []
        if not urls:
            raise SystemExit("error: the emulator did not start. Its message is above.")
        yield Urls(*urls)


@dataclass(frozen=True)
class Account:
    url: str
    id: str = "123456789012"

    def send(self, service: str, request: Request) -> bytes:
        scope = f"{self.id}/20270101/{REGION}/{service}/aws4_request"
        request.add_header("Authorization", f"AWS4-HMAC-SHA256 Credential={scope}, Signature=0")
        with build_opener(ProxyHandler({})).open(request) as response:
            return bytes(response.read())

    def call(self, service: str, target: str, **fields: object) -> Any:
        """Any action of a JSON service."""
        headers = {"X-Amz-Target": target, "Content-Type": "application/x-amz-json-1.1"}
        answer = self.send(service, Request(self.url, json.dumps(fields).encode(), headers))
        return json.loads(answer or "{}")

    def cloudformation(self, action: str, **fields: str) -> ElementTree.Element:
        form = urlencode({"Action": action, **fields}).encode()
        return ElementTree.fromstring(self.send("cloudformation", Request(self.url, form)))

    def put_ssm(self, name: str, value: str) -> None:
        self.call(
            "ssm", "AmazonSSM.PutParameter", Name=name, Value=value, Type="String", Overwrite=True
        )

    def put_object(self, bucket: str, key: str, contents: bytes) -> None:
        self.send("s3", Request(f"{self.url}/{bucket}/{key}", contents, method="PUT"))

    def queues(self) -> list[str]:
        urls = self.call("sqs", "AmazonSQS.ListQueues").get("QueueUrls", [])
        return sorted(url.rpartition("/")[2] for url in urls)

    def create_stack(self, name: str, **fields: str) -> None:
        self.cloudformation("CreateStack", StackName=name, **fields)
        while True:
            stack = self.cloudformation("DescribeStacks", StackName=name)
            status = stack.findtext(".//{*}StackStatus")
            if status == "CREATE_COMPLETE":
                return
            if status != "CREATE_IN_PROGRESS":
                raise RuntimeError(f"stack {name} is {status}")
            time.sleep(0.05)

    def bootstrap(self) -> None:
        template = TOOLS / "node_modules/aws-cdk/lib/api/bootstrap/bootstrap-template.yaml"
        self.create_stack("CDKToolkit", TemplateBody=template.read_text(encoding="utf-8"))
