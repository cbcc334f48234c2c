//! A foldable part of the comment, and how parts share the room that is left.

use super::syntax::fenced;
use crate::report::counted;
use crate::report::line::{Line, Mark};

/// With less room than this, a block would show too little to be worth its summary.
const SMALLEST_SHARE: usize = 2_000;

pub struct Block {
    /// HTML.
    summary: String,
    open: bool,
    /// A diff, or else Markdown.
    diff: bool,
    /// Each with its line end. Cut only between these.
    entries: Vec<String>,
}

/// What did not fit.
#[derive(Default)]
pub struct Cut {
    pub shortened: usize,
    pub dropped: usize,
}

impl Block {
    pub fn diff(summary: String, open: bool, lines: &[Line]) -> Self {
        let end = lines.iter().rposition(|line| line.width() > 0).map_or(0, |last| last + 1);
        let entry = |line: &Line| {
            let mut entry = String::from(match line.mark {
                Mark::Same => "  ",
                Mark::Added | Mark::Imported => "+ ",
                Mark::Removed => "- ",
                Mark::Changed => "! ",
            });
            line.write(false, &mut entry);
            entry
        };
        Self { summary, open, diff: true, entries: lines[..end].iter().map(entry).collect() }
    }

    pub fn list(summary: String, open: bool, entries: Vec<String>) -> Self {
        Self { summary, open, diff: false, entries }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The block with its first `kept` entries.
    fn render(&self, kept: usize) -> String {
        let mut body = self.entries[..kept].concat();
        if self.diff {
            body = fenced("diff", &body);
        }
        if kept < self.entries.len() {
            let noun = if self.diff { "more line" } else { "more item" };
            body += &format!("\n_{} cut._\n", counted(self.entries.len() - kept, noun));
        }
        let open = if self.open { " open" } else { "" };
        format!("<details{open}><summary>{}</summary>\n\n{body}\n</details>\n\n", self.summary)
    }

    /// How many entries fit in `room` bytes.
    fn fitting(&self, room: usize) -> usize {
        let counts: Vec<_> = (1..=self.entries.len().min(room)).collect();
        counts.partition_point(|kept| self.render(*kept).len() <= room)
    }
}

/// The blocks in order, within `room` bytes. Open ones are served first, and small ones before
/// large, so that one huge stack cannot crowd out the others.
pub fn fit(blocks: &[Block], mut room: usize) -> (String, Cut) {
    let mut rendered: Vec<_> =
        blocks.iter().map(|block| block.render(block.entries.len())).collect();
    let mut cut = Cut::default();
    for open in [true, false] {
        let mut turn: Vec<_> = (0..blocks.len()).filter(|at| blocks[*at].open == open).collect();
        turn.sort_by_key(|at| rendered[*at].len());
        for (served, &at) in turn.iter().enumerate() {
            let share = (room / (turn.len() - served)).max(SMALLEST_SHARE).min(room);
            if rendered[at].len() > share {
                let kept = blocks[at].fitting(share);
                rendered[at] = if kept > 0 { blocks[at].render(kept) } else { String::new() };
                *if kept > 0 { &mut cut.shortened } else { &mut cut.dropped } += 1;
            }
            room -= rendered[at].len();
        }
    }
    (rendered.concat(), cut)
}
