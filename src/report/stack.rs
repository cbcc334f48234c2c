//! One stack in cdk's sections, then each of its nested stacks under a heading of its own.

use super::line::{Line, Mark, Tone, beneath, section};
use super::view::View;
use super::{Options, counted, fold, property, resource, security};
use crate::model::plan::{
    Change, OutputChange, ParameterChoice, ParameterPlan, PropertyChange, Setting, SettingChange,
    StackAction,
};
use crate::model::redacted::{Redacted, RedactedText};
use crate::secrets::is_ssm_alias;
use indexmap::IndexMap;

pub fn lines(view: &View, options: &Options) -> Vec<Line> {
    let differs =
        if options.security_only { !view.security.is_empty() } else { view.has_differences() };
    if options.quiet && !differs {
        return Vec::new();
    }
    let environment = view.environment().map(|name| format!(" ({name})")).unwrap_or_default();
    let mut lines = vec![heading(&view.title()).text(environment)];
    if options.security_only {
        lines.extend(security::lines(view.security, options));
        lines.extend(
            (!differs).then(|| Line::toned(Tone::Good, "There were no security-related changes")),
        );
    } else {
        lines.extend((!differs).then(|| no_differences(view)));
        lines.extend(action(view));
        lines.extend(body(view, options));
    }
    if lines.last().is_some_and(|line| line.width() > 0) {
        lines.push(Line::default());
    }
    lines
}

/// All that stands under the heading.
pub fn body(view: &View, options: &Options) -> Vec<Line> {
    let resources = |changes: &[&Change]| {
        let lines = changes.iter().flat_map(|change| {
            resource::lines(change, &view.stack.id, &view.stack.security, options)
        });
        // Tools that read cdk's output take this title as the sign that something changes.
        section("Resources", lines)
    };
    let mut by_stack = by_nested_stack(view);
    let mut lines = security::lines(view.security, options);
    lines.extend(section("Settings", view.settings.iter().flat_map(|s| setting(s, view, options))));
    lines.extend(section("Parameters", view.parameters.iter().flat_map(|p| parameter(p, options))));
    lines.extend(resources(&by_stack.shift_remove(&None).unwrap_or_default()));
    lines.extend(section("Outputs", view.outputs.iter().flat_map(|o| output(o, options))));
    if !view.notes.is_empty() {
        lines.extend(view.notes.iter().map(|text| resource::note(text)));
        lines.push(Line::default());
    }
    for (address, changes) in by_stack {
        lines
            .push(heading(resource::construct_path(address.unwrap_or_default())).text(" (nested)"));
        lines.extend(resources(&changes));
    }
    lines
}

/// What becomes of the stack as a whole, if that is not plain from its changes.
pub fn action(view: &View) -> Option<Line> {
    match view.stack.action {
        StackAction::Update if view.stack.is_unproved() && !view.shows_differences() => {
            Some(Line::toned(
                Tone::Caution,
                "No differences were found, but not everything could be checked",
            ))
        }
        StackAction::Unchanged | StackAction::Update => None,
        StackAction::Create => Some(Line::toned(Tone::Good, "This stack is new")),
        StackAction::Delete => Some(Line::toned(Tone::Danger, "This stack is deleted")),
        StackAction::Recreate => Some(Line::toned(
            Tone::Caution,
            "This stack is deleted and created again, because its first deploy failed",
        )),
    }
}

/// The changes by the address of the nested stack that holds them.
pub fn by_nested_stack<'a>(view: &View<'a>) -> IndexMap<Option<&'a str>, Vec<&'a Change>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for change in &view.changes {
        groups.entry(change.nested_in.as_deref()).or_default().push(*change);
    }
    groups
}

fn heading(title: &str) -> Line {
    Line::new("Stack ").span(Tone::Strong, title)
}

fn no_differences(view: &View) -> Line {
    let line = Line::toned(Tone::Good, "There were no differences");
    if view.hides_metadata {
        line.span(Tone::Faint, " (CDK metadata changes were hidden, run cdk diff --strict to show)")
    } else {
        line
    }
}

fn side(text: &Option<RedactedText>) -> Option<Redacted> {
    text.clone().map(Redacted::Text)
}

fn entry(mark: Mark, kind: &str, name: Option<&str>) -> Line {
    let name = name.map(|name| format!(" {name}")).unwrap_or_default();
    Line::marked(mark).span(Tone::Type, kind).text(name)
}

fn setting(change: &SettingChange, view: &View, options: &Options) -> Vec<Line> {
    let mark = Mark::between(change.before.is_some(), change.after.is_some());
    let remark = if change.setting == Setting::Tag && view.retagged > 0 {
        let touched = view.stack.changes.iter().filter(|change| change.follows_stack_tags());
        format!("touches {}", counted(touched.count(), "resource"))
    } else {
        String::new()
    };
    let head = entry(mark, change.setting.label(), change.key.as_deref());
    property::sides(head, &side(&change.before), &side(&change.after), &remark, options)
}

fn parameter(plan: &ParameterPlan, options: &Options) -> Vec<Line> {
    let shown = |text: &str| fold::clip(&property::one_line(&text.into()), options.strict);
    let default = plan.default.as_deref().map(shown);
    let default =
        default.map_or("it has no default".into(), |text| format!("the default is {text}"));
    let remark = match plan.choice {
        ParameterChoice::Default => String::new(),
        ParameterChoice::Given => "given for this deploy".into(),
        ParameterChoice::FollowsDefault => "follows the new default".into(),
        ParameterChoice::KeepsOverride => format!("keeps an override; {default}"),
        ParameterChoice::KeepsOldDefault => format!("keeps the old default; {default}"),
        ParameterChoice::Stale => format!("stale: keeps the deployed name; {default}"),
        ParameterChoice::Reset => "drops an override for the default".into(),
    };
    let mark = if plan.moves() {
        Mark::between(plan.before.is_some(), plan.after.is_some())
    } else {
        Mark::Same
    };
    if is_ssm_alias(&plan.name) && plan.choice == ParameterChoice::Default && !options.strict {
        let head = entry(mark, "SSM", plan.after.as_deref());
        let (before, after) = (side(&plan.resolved_before), side(&plan.resolved_after));
        return property::sides(head, &before, &after, "", options);
    }
    let head = entry(mark, "Parameter", Some(&plan.name));
    let mut lines = if plan.before == plan.after {
        let value = plan.after.as_deref().map(|text| format!(": {}", shown(text)));
        property::sides(head.text(value.unwrap_or_default()), &None, &None, &remark, options)
    } else {
        property::sides(head, &side(&plan.before), &side(&plan.after), &remark, options)
    };
    if plan.resolved_before != plan.resolved_after {
        let (before, after) = (side(&plan.resolved_before), side(&plan.resolved_after));
        let unknown = plan.after.is_some() && after.is_none();
        let remark = if unknown { "the new one is known after deploy" } else { "" };
        lines.extend(beneath(property::sides(
            Line::new("value in SSM"),
            &before,
            &after,
            remark,
            options,
        )));
    }
    lines
}

fn output(change: &OutputChange, options: &Options) -> Vec<Line> {
    let value = PropertyChange {
        before: side(&change.before),
        after: side(&change.after),
        known_after_deploy: change.known_after_deploy,
        certain: change.certain,
        chains: change.chains.clone(),
        ..PropertyChange::default()
    };
    let export = change.export.as_ref().map(|name| format!(" (export {name})"));
    let head = entry(property::mark(&value), "Output", Some(&change.name));
    property::lines(head.text(export.unwrap_or_default()), &value, options)
}
