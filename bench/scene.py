"""Puts the benchmark's app into an account through the API, then edits it."""

import json
import subprocess
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from emulator.client import REGION, Account
from emulator.workspace import Workspace

ASSEMBLY = "assembly"
#: What the cdk CLI adds by default.
CLI_CONTEXT = {
    "aws:cdk:enable-path-metadata": True,
    "aws:cdk:enable-asset-metadata": True,
    "aws:cdk:version-reporting": True,
}


@dataclass(frozen=True)
class Shape:
    stacks: int = 1
    #: How many stacks have been edited since they were deployed.
    changed: int = 0
    #: In each stack, nested ones too. One is named from SSM.
    resources: int = 4
    #: The length of the chain of nested stacks in each stack.
    depth: int = 0
    assets: int = 0
    ssm_lookups: int = 0
    key_lookups: int = 0


def set_scene(account: Account, app: Workspace, shape: Shape) -> None:
    account.bootstrap()
    for stack in range(shape.stacks):
        for depth in range(shape.depth + 1):
            account.put_ssm(f"/bench/Stack{stack}/{depth}", f"queue-{stack}-{depth}")
    for n in range(shape.assets):
        (app.folder / f"asset-{n}.txt").write_text(f"asset {n}\n" * 1000)
    (app.folder / "cdk.context.json").write_text(json.dumps(make_lookups(account, shape)))
    deploy(account, synthesize(account, app, replace(shape, changed=0)))
    settings = {"app": "node app.js", "context": {"shape": asdict(shape)}}
    (app.folder / "cdk.json").write_text(json.dumps(settings))


def make_lookups(account: Account, shape: Shape) -> dict[str, object]:
    """Creates what the app looks up, and returns the context that cdk would cache."""
    context: dict[str, object] = {}
    for n in range(shape.ssm_lookups):
        name, value = f"/lookup/{n}", f"value-{n}"
        account.put_ssm(name, value)
        context[f"ssm:account={account.id}:parameterName={name}:region={REGION}"] = value
    for n in range(shape.key_lookups):
        alias = f"alias/lookup-{n}"
        key = account.call("kms", "TrentService.CreateKey")["KeyMetadata"]["KeyId"]
        account.call("kms", "TrentService.CreateAlias", AliasName=alias, TargetKeyId=key)
        cached = f"key-provider:account={account.id}:aliasName={alias}:region={REGION}"
        context[cached] = {"keyId": key}
    return context


def synthesize(account: Account, app: Workspace, shape: Shape) -> Path:
    context = CLI_CONTEXT | read_json(app.folder / "cdk.context.json") | {"shape": asdict(shape)}
    variables = {
        "CDK_OUTDIR": ASSEMBLY,
        "CDK_CONTEXT_JSON": json.dumps(context),
        "CDK_DEFAULT_ACCOUNT": account.id,
        "CDK_DEFAULT_REGION": REGION,
    }
    subprocess.run(["node", "app.js"], cwd=app.folder, env=app.environment | variables, check=True)
    return app.folder / ASSEMBLY


def deploy(account: Account, assembly: Path) -> None:
    for name, artifact in read_json(assembly / "manifest.json")["artifacts"].items():
        if artifact["type"] != "aws:cloudformation:stack":
            continue
        for asset in read_json(assembly / f"{name}.assets.json")["files"].values():
            contents = (assembly / asset["source"]["path"]).read_bytes()
            for destination in asset["destinations"].values():
                account.put_object(destination["bucketName"], destination["objectKey"], contents)
        properties = artifact["properties"]
        template = properties["stackTemplateAssetObjectUrl"].removeprefix("s3:/")
        role = properties["cloudFormationExecutionRoleArn"].replace("${AWS::Partition}", "aws")
        account.create_stack(name, TemplateURL=account.url + template, RoleARN=role)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
