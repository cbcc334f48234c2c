"""MiniStack, corrected to behave as AWS does, for the tests, the demo and the benchmark."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = REPOSITORY / ".tools"

# The modelled network. The throttle counts each CloudFormation and STS action separately.
LATENCY_SECONDS = 0.06
CHANGE_SET_SECONDS = 3.0
RATE = 10
BURST = 20
