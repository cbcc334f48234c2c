"""Wraps MiniStack's internals wherever it differs from AWS in a way that cdk or cdkx can see.

Still not modelled: IAM (every role can be assumed and may do anything), stack policies being
enforced, DescribeType, change sets for nested stacks that do not exist yet, the
`{{IntrinsicFunction:...}}` placeholder, and dynamic references inside nested stacks.
"""

from emulator.corrections import (
    change_sets,
    descriptions,
    execution,
    parameters,
    refactors,
    replacement,
)


def apply() -> None:
    for module in (change_sets, descriptions, execution, parameters, refactors, replacement):
        module.apply()
