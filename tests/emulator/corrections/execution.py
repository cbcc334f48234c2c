"""Creates, updates and deletes stacks as AWS does: settings, nested stacks and exports."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ministack.services.cloudformation import _exports, _stacks, handlers, provisioners, stacks

from emulator.corrections.change_sets import drop_orphans, notification_arns
from emulator.corrections.patching import (
    NESTED_STACK,
    Handler,
    Json,
    Request,
    Response,
    argument,
    succeeded,
    wrap,
    wrap_action,
)

Provisioned = tuple[str, Json]


def keep_settings(stock: Handler, request: Request) -> Response:
    response = stock(request)
    if succeeded(response):
        stack = handlers._resolve_stack(argument(request, "StackName"))
        if (arns := notification_arns(request)) is not None:
            stack["NotificationARNs"] = arns
        if role := argument(request, "RoleARN"):
            stack["RoleARN"] = role
        if argument(request, "Action") == "CreateStack":
            del stack["LastUpdatedTime"]
    return response


def delete_stack(stock: Handler, request: Request) -> Response:
    response = stock(request)
    drop_orphans()
    return response


def update_resource(
    stock: Callable[..., Provisioned],
    kind: str,
    physical_id: str,
    old: Json,
    new: Json,
    stack_name: str,
    logical_id: str | None = None,
    attributes: Json | None = None,
) -> Provisioned:
    # AWS visits every nested stack, whose own inputs may have moved.
    if kind == NESTED_STACK:
        updated: Provisioned = provisioners._cfn_nested_stack_update(
            physical_id, old, new, stack_name
        )
        return updated
    # Inside a nested stack, MiniStack forgets the attributes of what it leaves untouched.
    if attributes is None:
        attributes = _stacks[stack_name]["_resources"].get(logical_id, {}).get("Attributes")
    return stock(kind, physical_id, old, new, stack_name, logical_id, attributes)


def contents(stack: Json) -> tuple[object, ...]:
    properties = {key: resource["Properties"] for key, resource in stack["_resources"].items()}
    return stack["_template"], stack["_resolved_params"], stack["Tags"], properties


def deploy_nested(stock: Callable[..., Provisioned], *args: Any, **options: Any) -> Provisioned:
    previous = _stacks.get(options.get("previous_physical_id"))
    previous_contents = previous and contents(previous)
    stack_id, attributes = stock(*args, **options)
    child = handlers._resolve_stack(stack_id)
    child["Outputs"], exports = stacks._resolve_stack_outputs(
        child["_template"].get("Outputs", {}),
        child["_conditions"],
        child["_resources"],
        child["_resolved_params"],
        child["_template"].get("Mappings", {}),
        child["StackName"],
        stack_id,
    )
    _exports.update(exports)
    if not previous:
        del child["LastUpdatedTime"]
        return stack_id, attributes
    child["CreationTime"] = previous["CreationTime"]
    if contents(child) == previous_contents:
        child["LastUpdatedTime"] = previous.get("LastUpdatedTime")
    return stack_id, attributes


def delete_nested(stock: Callable[[str, Json], None], stack_id: str, properties: Json) -> None:
    if child := handlers._resolve_stack(stack_id):
        for logical_id, resource in child["_template"].get("Resources", {}).items():
            if resource.get("DeletionPolicy") in ("Retain", "RetainExceptOnCreate"):
                child["_resources"].pop(logical_id, None)
    stock(stack_id, properties)


def importers(export: str) -> list[str]:
    return [
        name
        for name, stack in _stacks.items()
        if stack["StackStatus"] != "DELETE_COMPLETE"
        and export in handlers._imported_export_names(stack, name)
    ]


def resolve_outputs(
    stock: Callable[..., tuple[list[Json], Json]], *args: Any
) -> tuple[list[Json], Json]:
    """An export in use can neither change nor go; any other goes with its output."""
    outputs, exports = stock(*args)
    stack_id = args[-1]
    moved = [
        name
        for name, export in _exports.items()
        if export["StackId"] == stack_id and exports.get(name) != export
    ]
    for name in moved:
        if users := importers(name):
            verb = "updated" if name in exports else "deleted"
            raise ValueError(f"Export {name} cannot be {verb} as it is in use by {users[0]}")
    for name in moved:
        del _exports[name]
    return outputs, exports


def apply() -> None:
    wrap_action("CreateStack", keep_settings)
    wrap_action("UpdateStack", keep_settings)
    wrap_action("DeleteStack", delete_stack)
    wrap(stacks, "_update_resource", update_resource)
    wrap(stacks, "_resolve_stack_outputs", resolve_outputs)
    wrap(provisioners, "_update_resource", update_resource)
    wrap(provisioners, "_cfn_nested_stack_deploy", deploy_nested)
    nested = provisioners._RESOURCE_HANDLERS[NESTED_STACK]
    nested["delete"] = partial(delete_nested, nested["delete"])
