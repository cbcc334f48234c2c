//! The `because` lines: a chain of causes in words, back to its root.

use indexmap::IndexSet;

use super::line::{Line, Tone};
use super::{Options, counted, fold};
use crate::text::has_word;
use crate::value::cause::{Cause, Chain, ResourceEvent};

const MOST_CHAINS: usize = 5;

/// `shown` holds the two values that stand above these lines. A plain edit gets no line.
pub fn lines(chains: &[Chain], shown: [Option<&str>; 2], options: &Options) -> Vec<Line> {
    let sentences: IndexSet<_> =
        chains.iter().filter_map(|chain| sentence(chain, shown, options)).collect();
    let most = if options.strict { usize::MAX } else { MOST_CHAINS };
    let mut lines: Vec<_> = sentences.iter().take(most).map(Line::new).collect();
    if sentences.len() > most {
        let more = counted(sentences.len() - most, "more cause");
        lines.push(Line::toned(Tone::Faint, format!("and {more}")));
    }
    lines
}

fn sentence(chain: &[Cause], shown: [Option<&str>; 2], options: &Options) -> Option<String> {
    // Beyond another resource, the details stand with that resource's own change.
    let near = chain.iter().take_while(|cause| !matches!(cause, Cause::Resource { .. })).count();
    let input = chain[..near].iter().rposition(|cause| values(cause).is_some());
    let links = chain.iter().enumerate().filter_map(|(index, cause)| {
        let mut link = subject(cause)?;
        if index < near {
            link += &event(cause, options.now);
        }
        if let Some(values) = values(cause).filter(|_| input == Some(index))
            && !reveals(shown, values)
        {
            let [before, after] = fold::pair(values[0], values[1], options.strict);
            link += &format!(": {before} → {after}");
        }
        Some(link)
    });
    let links: Vec<_> = links.collect();
    (!links.is_empty()).then(|| format!("because {}", links.join(" ← ")))
}

fn subject(cause: &Cause) -> Option<String> {
    Some(match cause {
        Cause::Code => return None,
        Cause::Parameter { name, .. } => format!("parameter {name}"),
        Cause::Ssm { name, .. } => format!("SSM {name}"),
        Cause::Context { key } => format!("context {key}"),
        Cause::Stack { name, output } => format!("output {output} of {name}"),
        Cause::Resource { address, event } => match event {
            ResourceEvent::Created => format!("{address} is created"),
            ResourceEvent::Replaced => format!("{address} is replaced"),
            ResourceEvent::MayBeReplaced => format!("{address} may be replaced"),
            ResourceEvent::Updated => format!("{address} is updated"),
        },
        Cause::StackTags => "the stack's tags change".into(),
        Cause::ChangeSet { entity: None } => "the change set says so".into(),
        Cause::ChangeSet { entity: Some(entity) } => {
            format!("the change set traces it to {entity}")
        }
    })
}

fn event(cause: &Cause, now: i64) -> String {
    match cause {
        Cause::Ssm { written_by: Some(writer), .. } => format!(" is written by {writer}"),
        Cause::Ssm { version: None, after: None, .. } => " may have changed".into(),
        Cause::Ssm { version, modified, .. } => {
            let version = version.map(|version| format!("version {version}"));
            let age = modified.map(|modified| age(now.saturating_sub(modified)));
            let details: Vec<_> = version.into_iter().chain(age).collect();
            if details.is_empty() {
                " changed outside this app".into()
            } else {
                format!(" changed outside this app ({})", details.join(", "))
            }
        }
        Cause::Parameter { .. } | Cause::Stack { .. } => " changes".into(),
        Cause::Context { .. } => " is refreshed".into(),
        Cause::Code | Cause::Resource { .. } | Cause::StackTags | Cause::ChangeSet { .. } => {
            String::new()
        }
    }
}

fn values(cause: &Cause) -> Option<[&str; 2]> {
    let (Cause::Parameter { before, after, .. } | Cause::Ssm { before, after, .. }) = cause else {
        return None;
    };
    Some([before.as_deref()?, after.as_deref()?]).filter(|[before, after]| before != after)
}

fn reveals(shown: [Option<&str>; 2], values: [&str; 2]) -> bool {
    // The value must stand as a word of its own: a size of 1 is not revealed by a limit of 1024.
    shown
        .into_iter()
        .zip(values)
        .all(|(text, value)| text.is_some_and(|text| has_word(text, value)))
}

fn age(seconds: i64) -> String {
    let seconds = usize::try_from(seconds).unwrap_or(0);
    [(86_400, "day"), (3_600, "hour"), (60, "minute")]
        .into_iter()
        .find(|(length, _)| seconds >= *length)
        .map_or("just now".into(), |(length, unit)| counted(seconds / length, unit) + " ago")
}
