"""What the benchmark times, and the target of each row."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from emulator import BURST, RATE
from scene import ASSEMBLY, Shape

RESOURCES_PER_LARGE_STACK = 400


@dataclass(frozen=True)
class Sizes:
    stacks: int = 20
    many_stacks: int = 200
    resources: int = 20_000
    depth: int = 6
    assets: int = 100


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    #: Of the largest process, which may be a cdk that cdkx started.
    peak_megabytes: float


#: From cdkx's measurement and the one it is compared with: the comparison, and if it is on target.
Judge = Callable[[Measurement, Measurement], tuple[str, bool | None]]


def ratio(target: float | None = None) -> Judge:
    def judge(ours: Measurement, other: Measurement) -> tuple[str, bool | None]:
        times = other.seconds / ours.seconds
        if target is None:
            return f"{times:.1f}x faster", None
        return f"{times:.1f}x faster; target {target:g}x", times >= target

    return judge


def adds_at_most(seconds: float) -> Judge:
    def judge(ours: Measurement, other: Measurement) -> tuple[str, bool]:
        added = ours.seconds - other.seconds
        return f"adds {duration(added)}; target {duration(seconds)}", added <= seconds

    return judge


def near_floor(stacks: int) -> Judge:
    # Each stack needs its own GetTemplate.
    floor = max(stacks - BURST, 1) / RATE

    def judge(ours: Measurement, _: Measurement) -> tuple[str, bool]:
        times = ours.seconds / floor
        return f"{times:.2f}x the throttle's floor of {duration(floor)}; target 1.3x", times <= 1.3

    return judge


def scales(ours: Measurement, tenth: Measurement) -> tuple[str, bool]:
    # The wall time is mostly paced requests, which come before the snapshot.
    times = ours.cpu_seconds / tenth.cpu_seconds
    met = ours.cpu_seconds < 2 and ours.peak_megabytes < 500 and times <= 12
    return f"{times:.1f}x the CPU of a tenth; target 2 s of CPU, 500 MB and 12x", met


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if abs(seconds) < 0.1 else f"{seconds:.1f} s"


@dataclass(frozen=True)
class Row:
    name: str
    #: None for a command that is passed to a cdk that does nothing.
    shape: Shape | None
    arguments: str
    judge: Judge | None = None
    #: Compare with cdkx in that row, not with cdk in this one, which is then not run.
    against: str | None = None
    #: Text that shows that the command did the work.
    expect: str = ""
    #: A cdkx command to run first, untimed.
    prepare: str | None = None
    modelled_network: bool = True

    @property
    def has_cdk_side(self) -> bool:
        return self.judge is not None and self.against is None


def diff(name: str, shape: Shape, judge: Judge | None, against: str | None = None) -> Row:
    # A changed nested stack counts too, with each of its parents.
    count = "" if shape.depth else f"{shape.changed}\n"
    expect = f"Number of stacks with differences: {count}"
    return Row(name, shape, "diff", judge, against, expect)


def planning(name: str, resources: int, output: str = "text") -> Row:
    """Every queue changes. The time includes the emulator's, with no modelled delay."""
    stacks = -(-resources // RESOURCES_PER_LARGE_STACK)
    shape = Shape(stacks, changed=stacks, resources=resources // stacks)
    arguments = f"diff --app {ASSEMBLY} --method template --format {output}"
    return Row(name, shape, arguments, expect="Stack0", modelled_network=False)


def all_rows(sizes: Sizes) -> list[Row]:
    none_changed = Shape(sizes.stacks)
    one_changed = Shape(sizes.stacks, changed=1)
    many = Shape(sizes.many_stacks, changed=1)
    lookups = Shape(ssm_lookups=40, key_lookups=10)
    deep = Shape(changed=1, depth=sizes.depth, assets=sizes.assets)
    return [
        Row("synth", Shape(), "synth --quiet", ratio()),
        diff("diff-one-changed", one_changed, ratio(15)),
        Row("deploy-none-changed", none_changed, "deploy --all", ratio(25)),
        Row("deploy-one-changed", one_changed, "deploy --all", ratio(7)),
        diff("diff-all-changed", Shape(sizes.stacks, changed=sizes.stacks), ratio(10)),
        diff("diff-single", Shape(), ratio(2.5)),
        Row("deploy-single", Shape(changed=1), "deploy", adds_at_most(3.5)),
        Row("pass-through", None, "docs", adds_at_most(0.005)),
        diff("diff-lookups", lookups, adds_at_most(2), against="diff-single"),
        # The floor is worked out, so there is nothing else to run.
        diff("diff-many", many, near_floor(sizes.many_stacks), against="diff-many"),
        # The last assembly tells cdkx which stacks to read while the app synthesizes.
        replace(
            diff("diff-many-again", many, near_floor(sizes.many_stacks), against="diff-many-again"),
            prepare="synth --quiet",
        ),
        planning("plan-tenth", sizes.resources // 10),
        replace(planning("plan-text", sizes.resources), judge=scales, against="plan-tenth"),
        planning("plan-json", sizes.resources, "json"),
        planning("plan-markdown", sizes.resources, "markdown"),
        Row("context-check", lookups, "context --check"),
        Row("destroy", none_changed, "destroy --all --force", ratio()),
        Row("saved-plan", one_changed, "deploy --plan plan.json", prepare="diff --out plan.json"),
        diff("diff-deep", deep, ratio()),
        Row("deploy-deep", deep, "deploy", ratio()),
    ]
