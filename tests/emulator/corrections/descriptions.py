"""Describes stacks, templates and change sets in AWS's words."""

import json
import re
import time
from xml.etree.ElementTree import Element

from ministack.services.cloudformation import _change_sets, _stacks, handlers

from emulator.corrections.change_sets import requested
from emulator.corrections.patching import (
    Handler,
    Json,
    Request,
    Response,
    argument,
    edit,
    invalid,
    put,
    wrap_action,
)


def describe_parameters(described: Element, parameters: Json) -> None:
    for member in described.findall("Parameters/member"):
        parameter = parameters.get(member.findtext("ParameterKey", ""))
        if not parameter:
            continue
        value = "****" if parameter["NoEcho"] else parameter["Value"]
        if "SsmName" in parameter:
            put(member, "ResolvedValue", value)
            value = "****" if parameter["NoEcho"] else parameter["SsmName"]
        put(member, "ParameterValue", value)


def root_of(stack: Json) -> Json:
    return root_of(_stacks[stack["_parent_stack_name"]]) if "ParentId" in stack else stack


def describe_stacks(stock: Handler, request: Request) -> Response:
    def correct(result: Element) -> None:
        for member in result.findall("Stacks/member"):
            stack = _stacks[member.findtext("StackName")]
            describe_parameters(member, stack["_resolved_params"])
            for field in ("LastUpdatedTime", "ParentId", "RoleARN", "StackStatusReason"):
                put(member, field, stack.get(field) or None)
            put(member, "RootId", root_of(stack)["StackId"] if "ParentId" in stack else None)
            put(member, "Description", stack["_template"].get("Description"))
            put(member, "NotificationARNs", stack.get("NotificationARNs", []))
            # AWS gives this only for a stack that was asked for by name.
            if not argument(request, "StackName"):
                put(member, "EnableTerminationProtection", None)

    return edit(stock(request), correct)


def compact(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"))


def add_property_values(described: Element, change: Json) -> None:
    put(described, "BeforeContext", compact(change.get("_before")))
    put(described, "AfterContext", compact(change.get("_after")))
    for target in described.findall("Details/member/Target[Name]"):
        name = target.findtext("Name")
        before, after = (change[side]["Properties"].get(name) for side in ("_before", "_after"))
        put(target, "Path", f"/Properties/{name}")
        put(target, "BeforeValue", compact(before))
        put(target, "AfterValue", compact(after))
        kind = "Add" if before is None else "Remove" if after is None else "Modify"
        put(target, "AttributeChangeType", kind)


def root_id_of(change_set: Json) -> str:
    parent = change_set.get("ParentChangeSetId")
    return root_id_of(_change_sets[parent]) if parent else str(change_set["ChangeSetId"])


def describe_change_set(stock: Handler, request: Request) -> Response:
    change_set = requested(request)
    if not change_set:
        return stock(request)

    def correct(result: Element) -> None:
        describe_parameters(result, change_set["_resolved_params"])
        put(result, "StatusReason", change_set["StatusReason"] or None)
        put(result, "NotificationARNs", change_set["NotificationARNs"] or [])
        put(result, "IncludeNestedStacks", json.dumps(change_set["IncludeNestedStacks"]))
        if "ParentChangeSetId" in change_set:
            put(result, "ParentChangeSetId", change_set["ParentChangeSetId"])
            put(result, "RootChangeSetId", root_id_of(change_set))
        members = result.findall("Changes/member/ResourceChange")
        for described, entry in zip(members, change_set["Changes"], strict=True):
            change = entry["ResourceChange"]
            put(described, "ChangeSetId", change.get("ChangeSetId"))
            if argument(request, "IncludePropertyValues") == "true" and (
                "_before" in change or "_after" in change
            ):
                add_property_values(described, change)
        if time.monotonic() < change_set["_ready_at"]:
            put(result, "Status", "CREATE_IN_PROGRESS")
            put(result, "ExecutionStatus", "UNAVAILABLE")
            put(result, "StatusReason", None)
            put(result, "Changes", [])

    return edit(stock(request), correct)


def hide_executed(stock: Handler, request: Request) -> Response:
    def correct(result: Element) -> None:
        for summaries in result.findall("Summaries"):
            for member in summaries.findall("member[ExecutionStatus='EXECUTE_COMPLETE']"):
                summaries.remove(member)

    return edit(stock(request), correct)


def get_template(stock: Handler, request: Request) -> Response:
    status, headers, body = stock(request)
    return status, headers, re.sub(r"[^\x00-\x7f]", "?", body.decode()).encode()


def require_stack(stock: Handler, request: Request) -> Response:
    """A deleted stack answers only to its id."""
    name = argument(request, "StackName")
    if name or not argument(request, "ChangeSetName"):
        stack = handlers._resolve_stack(name)
        if not stack or (stack["StackStatus"] == "DELETE_COMPLETE" and name != stack["StackId"]):
            return invalid(f"Stack with id {name} does not exist")
    return stock(request)


def apply() -> None:
    wrap_action("DescribeStacks", describe_stacks)
    wrap_action("DescribeChangeSet", describe_change_set)
    wrap_action("ListChangeSets", hide_executed)
    wrap_action("GetTemplate", get_template)
    for action in ("GetTemplate", "ListChangeSets", "ListStackResources"):
        wrap_action(action, require_stack)
