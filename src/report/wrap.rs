//! Breaks text into lines that fit, where a reader would break it.

use console::measure_text_width;

/// Breaks after one of `separators`, and inside a word only if that is wider than a line.
pub fn wrap(text: &str, width: usize, separators: &[char]) -> Vec<String> {
    let mut lines = Vec::new();
    let (mut line, mut used) = (String::new(), 0);
    for word in text.split_inclusive(separators) {
        let pieces: Vec<_> = if measure_text_width(word.trim_end()) > width {
            word.split_inclusive(|_| true).collect()
        } else {
            vec![word]
        };
        for piece in pieces {
            if used > 0 && used + measure_text_width(piece.trim_end()) > width {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
                used = 0;
            }
            line += piece;
            used += measure_text_width(piece);
        }
    }
    lines.push(line.trim_end().to_owned());
    lines
}
