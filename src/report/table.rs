//! A boxed table of added and removed rows. Cells wrap; nothing is cut from them.

use console::measure_text_width;

use super::escape::sanitize_span;
use super::line::{Line, Mark, Tone};
use super::wrap::wrap;

const WIDEST_COLUMN: usize = 120;
/// Squeezing further would make the table harder to read than letting it overflow.
const NARROWEST_COLUMN: usize = 12;

/// Wide enough that an account id or an action's name stays in one piece.
const BREAKS: [char; 5] = [' ', ':', '/', ',', '-'];

pub struct Row<'a> {
    pub added: bool,
    /// The lines of each cell.
    pub cells: Vec<Vec<&'a str>>,
}

pub fn lines(columns: &[&str], rows: &[Row], width: Option<usize>) -> Vec<Line> {
    // On a terminal, a last column with nothing in it gives its room to the others.
    let is_unused =
        width.is_some() && rows.iter().all(|row| row.cells[columns.len() - 1].is_empty());
    let columns = &columns[..columns.len() - usize::from(is_unused)];
    let titles: Vec<_> = columns.iter().map(|title| vec![*title]).collect();
    let widths = widths(&titles, rows, width);
    let rule = |left: &str, middle: &str, right: &str| {
        let bars: Vec<_> = widths.iter().map(|width| "─".repeat(width + 2)).collect();
        Line::new(format!("{left}───{middle}{}{right}", bars.join(middle)))
    };
    let mut lines = vec![rule("┌", "┬", "┐")];
    lines.extend(row(Mark::Same, &titles, &widths));
    for Row { added, cells } in rows {
        lines.push(rule("├", "┼", "┤"));
        lines.extend(row(Mark::between(!added, *added), cells, &widths));
    }
    lines.push(rule("└", "┴", "┘"));
    lines
}

/// Each column as wide as its contents, with the widest giving way until the table fits.
fn widths(titles: &[Vec<&str>], rows: &[Row], width: Option<usize>) -> Vec<usize> {
    let wanted: Vec<_> = (0..titles.len())
        .map(|column| {
            let texts = rows.iter().flat_map(|row| &row.cells[column]).chain(&titles[column]);
            texts.map(|text| measure_text_width(&sanitize_span(text))).max().unwrap_or(0)
        })
        .collect();
    let borders = "│ + │".chars().count() + "  │".chars().count() * titles.len();
    let room = width.unwrap_or(usize::MAX).saturating_sub(borders);
    let capped = |cap: usize| wanted.iter().map(move |width| cap.min(*width));
    let cap = (NARROWEST_COLUMN..=WIDEST_COLUMN).rfind(|cap| capped(*cap).sum::<usize>() <= room);
    capped(cap.unwrap_or(NARROWEST_COLUMN)).collect()
}

fn row(mark: Mark, cells: &[Vec<&str>], widths: &[usize]) -> Vec<Line> {
    let (mut sign, tone) = match mark {
        Mark::Added => ("+", Tone::Good),
        Mark::Removed => ("-", Tone::Bad),
        _ => (" ", Tone::Plain),
    };
    let cells: Vec<Vec<_>> = (cells.iter().zip(widths))
        .map(|(cell, width)| {
            cell.iter().flat_map(|text| wrap(&sanitize_span(text), *width, &BREAKS)).collect()
        })
        .collect();
    let height = cells.iter().map(Vec::len).max().unwrap_or(0);
    let line = |index: usize| {
        let sign = std::mem::replace(&mut sign, " ");
        let start = Line::new("│ ").span(tone, sign).text(" │").counting_as(mark);
        cells.iter().zip(widths).fold(start, |line, (cell, width)| {
            let text = cell.get(index).map_or("", String::as_str);
            let padding = " ".repeat(width.saturating_sub(measure_text_width(text)));
            line.text(" ").span(tone, text).text(padding + " │")
        })
    };
    (0..height).map(line).collect()
}
