"""The means of wrapping MiniStack's functions and editing its XML answers."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ministack.services import cloudformation
from ministack.services.cloudformation import helpers

Json = dict[str, Any]
Request = dict[str, list[str]]
Response = tuple[int, dict[str, str], bytes]
Handler = Callable[[Request], Response]

NESTED_STACK = "AWS::CloudFormation::Stack"


def wrap(module: ModuleType, name: str, wrapper: Callable[..., object]) -> None:
    """Replaces a function by `wrapper`, which gets the stock one as its first argument."""
    setattr(module, name, partial(wrapper, getattr(module, name)))


def wrap_action(action: str, wrapper: Callable[[Handler, Request], Response]) -> None:
    handlers = cloudformation._ACTION_HANDLERS
    handlers[action] = partial(wrapper, handlers[action])


def argument(request: Request, name: str) -> str:
    return request.get(name, [""])[0]


def invalid(message: str) -> Response:
    response: Response = helpers._error("ValidationError", message)
    return response


def succeeded(response: Response) -> bool:
    return response[0] == 200


def parse(response: Response) -> Element:
    """The answer's XML, without its namespace."""
    return ElementTree.fromstring(response[2].replace(f' xmlns="{helpers.CFN_NS}"'.encode(), b""))


def edit(response: Response, change: Callable[[Element], None]) -> Response:
    """Applies `change` to the result element of a successful answer."""
    if not succeeded(response):
        return response
    root = parse(response)
    change(root[0])
    root.set("xmlns", helpers.CFN_NS)
    return response[0], response[1], ElementTree.tostring(root)


def put(parent: Element, tag: str, value: str | list[str] | None) -> None:
    """Sets a child element. As in AWS's answers, one with no value is left out."""
    for child in parent.findall(tag):
        parent.remove(child)
    if isinstance(value, list):
        members = ElementTree.SubElement(parent, tag)
        for item in value:
            ElementTree.SubElement(members, "member").text = item
    elif value is not None:
        ElementTree.SubElement(parent, tag).text = value
