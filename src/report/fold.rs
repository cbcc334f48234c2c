//! Shortens long values so that what differs stays in sight.

use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::line::{Line, Mark, Tone};
use super::{Options, counted};

/// In characters. Long enough for nearly every ARN.
const LONGEST_VALUE: usize = 160;
const CONTEXT_CHARACTERS: usize = 24;
const CONTEXT_LINES: usize = 2;
const MOST_LINES: usize = 60;
const HASH_LENGTH: usize = 64;

/// A value that is not too long, or both its ends.
pub fn clip(text: &str, strict: bool) -> String {
    let length = text.chars().count();
    if strict || length <= LONGEST_VALUE {
        return text.to_owned();
    }
    let kept = LONGEST_VALUE / 2 - CONTEXT_CHARACTERS / 2;
    let (head, tail) = (characters(text, 0, kept), characters(text, length - kept, length));
    format!("{head}…({} more)…{tail}", length - 2 * kept)
}

/// Two values without most of the start and the end that they share, if they are too long.
pub fn pair(before: &str, after: &str, strict: bool) -> [String; 2] {
    let lengths = [before, after].map(|text| text.chars().count());
    if strict || lengths.iter().all(|length| *length <= LONGEST_VALUE) {
        return [before.to_owned(), after.to_owned()];
    }
    let start = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
    let end = (before.chars().rev().zip(after.chars().rev()))
        .take(lengths[0].min(lengths[1]) - start)
        .take_while(|(old, new)| old == new)
        .count();
    let [start, end] = [start, end].map(|shared| shared.saturating_sub(CONTEXT_CHARACTERS));
    let ellipsis = |dropped: usize| if dropped > 0 { "…" } else { "" };
    [(before, lengths[0]), (after, lengths[1])].map(|(text, length)| {
        let middle = clip(&characters(text, start, length - end), false);
        format!("{}{middle}{}", ellipsis(start), ellipsis(end))
    })
}

/// The lines that differ, each with a little context. A missing side has no lines.
pub fn line_diff(before: Option<&str>, after: Option<&str>, options: &Options) -> Vec<Line> {
    let Options { strict, context_lines, .. } = *options;
    let [old, new] = [before, after]
        .map(|side| side.into_iter().flat_map(|text| text.split('\n')).collect::<Vec<_>>());
    let shown = |mark: Mark, text: &str| Line::marked(mark).span(mark.tone(), text);
    let all = |mark: Mark, lines: &[&str]| -> Vec<Line> {
        lines.iter().map(|text| shown(mark, &clip(text, strict))).collect()
    };
    let context = context_lines.unwrap_or(CONTEXT_LINES).min(old.len());
    let hunks = group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), context);
    let mut lines = Vec::new();
    for hunk in hunks {
        let start = hunk.first().map_or(0, |operation| operation.new_range().start);
        if start > 0 {
            lines.push(Line::toned(Tone::Faint, format!("@@ line {} @@", start + 1)));
        }
        for operation in hunk {
            let (old, new) = (&old[operation.old_range()], &new[operation.new_range()]);
            if operation.tag() == DiffTag::Equal {
                lines.extend(all(Mark::Same, old));
                continue;
            }
            // An edited long line is folded against its other version, to keep the edit in sight.
            let pairs: Vec<_> = old.iter().zip(new).map(|(a, b)| pair(a, b, strict)).collect();
            for (side, mark, texts) in [(0, Mark::Removed, old), (1, Mark::Added, new)] {
                lines.extend(pairs.iter().map(|pair| shown(mark, &pair[side])));
                lines.extend(all(mark, &texts[pairs.len()..]));
            }
        }
    }
    if !strict && context_lines.is_none() && lines.len() > MOST_LINES {
        let more = counted(lines.len() - MOST_LINES, "more line");
        lines.truncate(MOST_LINES);
        lines.push(Line::toned(Tone::Faint, format!("… {more} (--strict shows all)")));
    }
    lines
}

/// The old and the new hash, if two texts differ in asset hashes alone.
pub fn changed_hash<'a>(before: &'a str, after: &'a str) -> Option<[&'a str; 2]> {
    let runs = |text: &'a str| {
        text.as_bytes().chunk_by(|a, b| a.is_ascii_hexdigit() == b.is_ascii_hexdigit())
    };
    let is_hash = |run: &[u8]| run.len() == HASH_LENGTH && run[0].is_ascii_hexdigit();
    // An image digest is somebody's choice, not a by-product of the build.
    if after.contains("sha256:") || runs(before).count() != runs(after).count() {
        return None;
    }
    let differing: Vec<_> = runs(before).zip(runs(after)).filter(|(old, new)| old != new).collect();
    let (old, new) = differing.first()?;
    differing.iter().all(|(old, new)| is_hash(old) && is_hash(new)).then_some(())?;
    Some([str::from_utf8(old).ok()?, str::from_utf8(new).ok()?])
}

fn characters(text: &str, from: usize, to: usize) -> String {
    text.chars().take(to).skip(from).collect()
}
