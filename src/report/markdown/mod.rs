//! A pull-request comment: the verdict first, dangerous changes open, the rest folded.

mod block;
mod stopping;
mod syntax;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use self::block::{Block, Cut};
use self::syntax::{code, html_code};
use super::view::View;
use super::{Options, context, counted, findings, stack, totals};
use crate::model::plan::{ContextState, StackAction};
use crate::review::{Code, Decision, Review, Verdict};

/// GitHub's limit in characters. Counting bytes instead errs on the safe side.
pub(super) const COMMENT_LIMIT: usize = 65_536;
/// Room for the notice of what was cut, and for the marker that a commenting bot adds.
const RESERVED: usize = 1_000;
/// The columns of a code block in a comment.
const WIDTH: usize = 110;

/// Takes `now`, `strict` and `quiet` from the options.
pub fn markdown(review: &Review, options: &Options) -> String {
    let options = &Options { width: Some(WIDTH), security_only: false, ..*options };
    let views = View::all(review, options);
    let folded = findings::folded(review);
    let mut decisions: Vec<_> = folded.iter().collect();
    decisions.sort_by_key(|decision| Reverse(findings::gravity(decision)));
    let (stopping, others) =
        decisions.split_at(decisions.partition_point(|decision| decision.stops()));

    let mut comment = verdict(&views, &decisions);
    let (list, lost_detail) = stopping::list(stopping, COMMENT_LIMIT - RESERVED - comment.len());
    if !list.is_empty() {
        comment += &(list + "\n");
    }
    let room = (COMMENT_LIMIT - RESERVED).saturating_sub(comment.len());
    let (body, cut) = block::fit(&blocks(review, &views, others, options), room);
    comment += &body;
    comment += &notice(lost_detail, &cut);
    comment.trim_end().to_owned() + "\n"
}

fn verdict(views: &[View], findings: &[&Decision]) -> String {
    let count =
        |test: fn(&Decision) -> bool| findings.iter().filter(|decision| test(decision)).count();
    let denied = count(|decision| decision.verdict == Verdict::Deny);
    let open = count(Decision::stops);
    let differing = views.iter().filter(|view| view.has_differences()).count();
    let title = if denied > 0 {
        format!("⛔ Deploy denied: policy forbids {}", counted(denied, "finding"))
    } else if open > 0 {
        format!("🛑 Deploy stops: {} to approve", counted(open, "finding"))
    } else if differing > 0 {
        "✅ Nothing stops this deploy".into()
    } else {
        "✅ There were no differences".into()
    };
    let mut facts = vec![format!("**Stacks with differences:** {differing} of {}", views.len())];
    facts.extend(totals::changes(views).map(|total| format!("**Changes:** {total}")));
    facts.extend(totals::verdicts(findings).map(|total| format!("**Findings:** {total}")));
    format!("## {title}\n\n{}\n\n", facts.join(" · "))
}

/// `others` are the findings that do not stop the deploy.
fn blocks(review: &Review, views: &[View], others: &[&Decision], options: &Options) -> Vec<Block> {
    let mut dangers = HashMap::<Option<&str>, HashSet<&str>>::new();
    for Decision { finding, .. } in review.findings.iter().filter(|decision| is_dangerous(decision))
    {
        dangers.entry(finding.stack.as_deref()).or_default().insert(&finding.address);
    }
    let (approved, warnings): (Vec<&Decision>, _) = others
        .iter()
        .filter(|decision| findings::is_listed(decision))
        .partition(|decision| is_dangerous(decision));
    let finding_list = |title: &str, open, findings: Vec<&Decision>| {
        let summary = format!("{} {title}", counted(findings.len(), "finding"));
        Block::list(summary, open, findings.into_iter().map(stopping::item).collect())
    };

    let mut open = vec![finding_list("that will go ahead", true, approved)];
    let mut folded = vec![finding_list("to note", false, warnings)];
    let lookups = &review.plan.context;
    let stale =
        lookups.iter().any(|entry| matches!(entry.state, ContextState::Stale | ContextState::Gone));
    let summary = format!("{} not known to be fresh", counted(lookups.len(), "cached lookup"));
    let block = Block::diff(summary, stale, &context::lines(lookups, options));
    if stale { &mut open } else { &mut folded }.push(block);

    let (differing, unchanged): (Vec<_>, Vec<_>) =
        views.iter().partition(|view| view.has_differences());
    for view in differing {
        let addresses = dangers.remove(&Some(view.stack.id.as_str())).unwrap_or_default();
        let (dangerous, rest) = view.split(&addresses);
        let mut bodies = [&dangerous, &rest].map(|part| stack::body(part, options));
        if let Some(line) = stack::action(view) {
            bodies[usize::from(view.stack.action == StackAction::Create)].insert(0, line);
        }
        let environment = view.environment().map(|name| format!(" in {}", html_code(&name)));
        let title =
            format!("Stack {}{}", html_code(&view.title()), environment.unwrap_or_default());
        let others = if bodies[0].is_empty() { totals::changes([view]) } else { None };
        let others = others.unwrap_or_else(|| "other changes".into());
        open.push(Block::diff(format!("{title}: <b>changes to review</b>"), true, &bodies[0]));
        folded.push(Block::diff(format!("{title}: {others}"), false, &bodies[1]));
    }
    let summary = format!("{} without differences", counted(unchanged.len(), "stack"));
    let lines: Vec<_> = unchanged.iter().flat_map(|view| stack::lines(view, options)).collect();
    folded.push(Block::diff(summary, false, &lines));
    let unused = review.unused_allows.iter();
    let unused = unused.map(|pattern| format!("- {}\n", code(&findings::allow_option(pattern))));
    folded.push(Block::list("Options that match no finding".into(), false, unused.collect()));
    open.into_iter().chain(folded).filter(|block| !block.is_empty()).collect()
}

/// Data loss stays in sight even where a rule makes it a warning.
fn is_dangerous(decision: &Decision) -> bool {
    decision.verdict >= Verdict::Ask || decision.finding.code() == Code::DataLoss
}

fn notice(lost_detail: Option<&str>, cut: &Cut) -> String {
    let mut losses: Vec<String> = lost_detail.into_iter().map(Into::into).collect();
    if cut.shortened > 0 {
        losses.push(format!("the end of {}", counted(cut.shortened, "section")));
    }
    if cut.dropped > 0 {
        losses.push(counted(cut.dropped, "whole section"));
    }
    if losses.is_empty() {
        return String::new();
    }
    format!(
        "> **Cut to fit a comment:** {}. Every finding that stops the deploy is named or counted \
         above. `cdkx diff` prints the whole plan.\n",
        losses.join("; ")
    )
}
