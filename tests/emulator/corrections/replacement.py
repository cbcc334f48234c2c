"""Takes replacement rules from the resource schemas wherever MiniStack has none of its own."""

import gzip
import json
from collections.abc import Callable
from functools import partial

from ministack.services.cloudformation import provisioners, stacks

from emulator import TOOLS
from emulator.corrections.patching import wrap

Rules = dict[str, dict[str, str]]
RECREATION = {"yes": "Always", "maybe": "Conditionally"}


def load_rules() -> Rules:
    with gzip.open(TOOLS / "node_modules/aws-cdk/db.json.gz") as file:
        resources = json.load(file)["schema"]["resource"]["entities"]
    return {
        resource["cloudFormationType"]: {
            name: RECREATION[schema["causesReplacement"]]
            for name, schema in resource["properties"].items()
            if schema.get("causesReplacement") in RECREATION
        }
        for resource in resources
    }


def recreation(rules: Rules, stock: Callable[[str, str], str], kind: str, name: str) -> str:
    if kind in provisioners._REPLACING_PROPERTIES or kind not in rules:
        return stock(kind, name)
    return rules[kind].get(name, "Never")


def apply() -> None:
    wrap(stacks, "_property_recreation", partial(recreation, load_rules()))
