"""Adds stack refactoring, which MiniStack lacks. As the API reference has it, resources take their
new stacks and logical ids, each stack takes its new template, and no resource is touched."""

import itertools
import json
import uuid
from collections.abc import Iterator

from ministack.services import cloudformation
from ministack.services.cloudformation import _stacks, helpers

from emulator.corrections.patching import Request, Response, argument

refactors: dict[str, Request] = {}


def answer(action: str, result: str) -> Response:
    response: Response = helpers._xml(
        200, f"{action}Response", f"<{action}Result>{result}</{action}Result>"
    )
    return response


def members(request: Request, name: str, *fields: str) -> Iterator[list[str]]:
    for number in itertools.count(1):
        values = [argument(request, f"{name}.member.{number}.{field}") for field in fields]
        if not values[0]:
            return
        yield values


def create(request: Request) -> Response:
    refactor_id = str(uuid.uuid4())
    refactors[refactor_id] = request
    return answer("CreateStackRefactor", f"<StackRefactorId>{refactor_id}</StackRefactorId>")


def describe(request: Request) -> Response:
    is_waiting = argument(request, "StackRefactorId") in refactors
    status = "AVAILABLE" if is_waiting else "EXECUTE_COMPLETE"
    result = f"<Status>CREATE_COMPLETE</Status><ExecutionStatus>{status}</ExecutionStatus>"
    return answer("DescribeStackRefactor", result)


def execute(request: Request) -> Response:
    refactor = refactors.pop(argument(request, "StackRefactorId"))
    sides = itertools.product(("Source", "Destination"), ("StackName", "LogicalResourceId"))
    fields = (f"{side}.{field}" for side, field in sides)
    for source, old_id, destination, new_id in members(refactor, "ResourceMappings", *fields):
        resource = _stacks[source]["_resources"].pop(old_id)
        _stacks[destination]["_resources"][new_id] = {**resource, "LogicalResourceId": new_id}
    for name, body in members(refactor, "StackDefinitions", "StackName", "TemplateBody"):
        _stacks[name].update(
            _template=json.loads(body), _template_body=body, StackStatus="UPDATE_COMPLETE"
        )
    return answer("ExecuteStackRefactor", "")


def apply() -> None:
    cloudformation._ACTION_HANDLERS.update(
        CreateStackRefactor=create, DescribeStackRefactor=describe, ExecuteStackRefactor=execute
    )
