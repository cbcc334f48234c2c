"""Creates, executes and deletes change sets as AWS does, nested ones included."""

import time
from collections.abc import Callable

from ministack.services.cloudformation import (
    _change_sets,
    _stacks,
    changesets,
    handlers,
    helpers,
    stacks,
)

from emulator import network
from emulator.corrections import changes
from emulator.corrections.patching import (
    NESTED_STACK,
    Handler,
    Json,
    Request,
    Response,
    argument,
    invalid,
    parse,
    succeeded,
    wrap,
    wrap_action,
)

EMPTY = (
    "The submitted information didn't contain changes. "
    "Submit different information to create a change set."
)
EMPTY_WITH_TRANSFORM = "No updates are to be performed."
UPDATABLE = {
    "CREATE_COMPLETE",
    "CREATE_FAILED",
    "IMPORT_COMPLETE",
    "IMPORT_ROLLBACK_COMPLETE",
    "UPDATE_COMPLETE",
    "UPDATE_FAILED",
    "UPDATE_ROLLBACK_COMPLETE",
}


def find_change_set(
    stock: Callable[[str, str], tuple[str | None, Json | None]], name: str, stack_name: str = ""
) -> tuple[str | None, Json | None]:
    stack = handlers._resolve_stack(stack_name)
    return stock(name, stack["StackName"] if stack else stack_name)


def requested(request: Request) -> Json | None:
    name, stack_name = argument(request, "ChangeSetName"), argument(request, "StackName")
    change_set: Json | None = changesets._find_change_set(name, stack_name)[1]
    return change_set


def notification_arns(request: Request) -> list[str] | None:
    """None when the request leaves them as they are."""
    arns: list[str] = helpers._extract_string_members(request, "NotificationARNs")
    return arns if arns or "NotificationARNs" in request else None


def create(stock: Handler, request: Request) -> Response:
    name = argument(request, "StackName")
    existing = handlers._resolve_stack(name)
    status = existing["StackStatus"] if existing else "DELETE_COMPLETE"
    kind = argument(request, "ChangeSetType") or "UPDATE"
    if kind == "UPDATE" and status in ("DELETE_COMPLETE", "REVIEW_IN_PROGRESS"):
        return invalid(f"Stack [{name}] does not exist")
    if kind == "UPDATE" and status not in UPDATABLE:
        return invalid(f"Stack:{existing['StackId']} is in {status} state and can not be updated.")
    if kind == "CREATE" and status == "ROLLBACK_COMPLETE":
        return invalid(f"Stack [{name}] already exists and cannot be created again.")

    response = stock(request)
    # MiniStack starts a stack under review afresh, which would lose its other change sets.
    if status == "REVIEW_IN_PROGRESS":
        _stacks[existing["StackName"]] = existing
    if not succeeded(response):
        return response

    change_set = _change_sets[parse(response).findtext("*/Id")]
    stack = _stacks[change_set["StackName"]]
    stock_id, change_set["StackId"] = change_set["StackId"], stack["StackId"]
    if stack["StackStatus"] == "REVIEW_IN_PROGRESS":
        stack.pop("LastUpdatedTime", None)
    change_set.update(
        IncludeNestedStacks=argument(request, "IncludeNestedStacks") == "true",
        NotificationARNs=notification_arns(request),
        RoleARN=argument(request, "RoleARN") or None,
        _ready_at=time.monotonic() + network.change_set_seconds.get(),
    )
    if kind != "IMPORT" and not change_set["ImportExistingResources"]:
        work_out(stock, stack, change_set)
    body = response[2].replace(stock_id.encode(), stack["StackId"].encode())
    return response[0], response[1], body


def work_out(stock: Handler, stack: Json, change_set: Json) -> None:
    old, new = changes.sides(stack, change_set)
    retag = stacks._stack_tags_changed(stack, change_set["Tags"], change_set["_tags_given"])
    listed, after = changes.compare(old, new, retag=retag)
    by_id = {change["LogicalResourceId"]: change for change in listed}
    kept = {key: deployed for key, deployed in old.provisioned.items() if key in after}

    failure = None
    if retyped := [key for key in kept if kept[key]["ResourceType"] != after[key]["Type"]]:
        failure = (
            "Update of resource type is not permitted. The new template modifies resource type "
            f"of the following resources: [{', '.join(retyped)}]"
        )
    for key, deployed in kept.items():
        if deployed["ResourceType"] != NESTED_STACK or failure:
            continue
        child = {}
        if change_set["IncludeNestedStacks"]:
            child = create_child(stock, change_set, deployed, after[key]["Properties"])
            if child["StatusReason"] == EMPTY and key not in by_id:
                continue
            if child["StatusReason"] not in ("", EMPTY):
                failure = f"Nested change set {child['ChangeSetId']} was not successfully created: "
                failure += child["StatusReason"]
        by_id.setdefault(key, automatic_change(deployed))["ChangeSetId"] = child.get("ChangeSetId")

    renotified = change_set["NotificationARNs"] not in (None, stack.get("NotificationARNs", []))
    if not (failure or by_id or renotified or changes.outputs_differ(old, new)):
        transformed = handlers._uses_macro(changesets._parse_template(change_set["_template_body"]))
        failure = EMPTY_WITH_TRANSFORM if transformed else EMPTY
    change_set.update(
        Changes=[] if failure else [{"ResourceChange": by_id[key]} for key in sorted(by_id)],
        Status="FAILED" if failure else "CREATE_COMPLETE",
        ExecutionStatus="UNAVAILABLE" if failure else "AVAILABLE",
        StatusReason=failure or "",
    )


def automatic_change(deployed: Json) -> Json:
    """How a nested stack is listed when its own definition did not change."""
    target = {"Attribute": "Properties", "RequiresRecreation": "Never"}
    return {
        "Action": "Modify",
        "LogicalResourceId": deployed["LogicalResourceId"],
        "PhysicalResourceId": deployed["PhysicalResourceId"],
        "ResourceType": NESTED_STACK,
        "Replacement": "False",
        "Scope": ["Properties"],
        "Details": [{"Target": target, "Evaluation": "Dynamic", "ChangeSource": "Automatic"}],
    }


def create_child(stock: Handler, parent: Json, deployed: Json, properties: Json) -> Json:
    request = {
        "StackName": deployed["PhysicalResourceId"],
        "ChangeSetName": f"{parent['ChangeSetName'][:90]}-{helpers.new_uuid()}",
        "TemplateURL": properties["TemplateURL"],
        "IncludeNestedStacks": "true",
    }
    for number, (key, value) in enumerate(properties.get("Parameters", {}).items(), 1):
        request[f"Parameters.member.{number}.ParameterKey"] = key
        request[f"Parameters.member.{number}.ParameterValue"] = value
    response = create(stock, {key: [value] for key, value in request.items()})
    if not succeeded(response):
        reason = parse(response).findtext("Error/Message")
        return {"ChangeSetId": request["ChangeSetName"], "StatusReason": reason}
    child: Json = _change_sets[parse(response).findtext("*/Id")]
    child.update(ParentChangeSetId=parent["ChangeSetId"], ExecutionStatus="UNAVAILABLE")
    return child


def drop_orphans() -> None:
    """A child change set goes when its root goes or is executed."""

    def is_orphan(change_set: Json) -> bool:
        if "ParentChangeSetId" not in change_set:
            return False
        parent = _change_sets.get(change_set["ParentChangeSetId"])
        return not parent or parent["ExecutionStatus"].startswith("EXECUTE") or is_orphan(parent)

    for orphan in [entry for entry in _change_sets.values() if is_orphan(entry)]:
        del _change_sets[orphan["ChangeSetId"]]


def execute(stock: Handler, request: Request) -> Response:
    change_set = requested(request)
    response = stock(request)
    if change_set and succeeded(response):
        settings = {key: change_set[key] for key in ("NotificationARNs", "RoleARN")}
        given = {key: value for key, value in settings.items() if value is not None}
        _stacks[change_set["StackName"]].update(given)
        drop_orphans()
    return response


def delete(stock: Handler, request: Request) -> Response:
    change_set = requested(request) or {}
    if "ParentChangeSetId" in change_set:
        return invalid("Nested change set must be deleted from root change set")
    if change_set.get("ExecutionStatus") == "EXECUTE_IN_PROGRESS":
        reason = "Cannot delete ChangeSet in execution status EXECUTE_IN_PROGRESS"
        refusal: Response = helpers._error("InvalidChangeSetStatus", reason)
        return refusal
    response = stock(request)
    drop_orphans()
    return response


def list_change_sets(stock: Handler, request: Request) -> Response:
    stack = handlers._resolve_stack(argument(request, "StackName"))
    return stock(request | {"StackName": [stack["StackName"]]})


def apply() -> None:
    wrap(changesets, "_find_change_set", find_change_set)
    wrap_action("CreateChangeSet", create)
    wrap_action("ExecuteChangeSet", execute)
    wrap_action("DeleteChangeSet", delete)
    wrap_action("ListChangeSets", list_change_sets)
