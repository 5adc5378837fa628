//! Columns that line up on a terminal, where a full-width character takes two cells.

use unicode_width::UnicodeWidthStr;

pub fn pad_right(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// One line a row. A column whose cells below the first start with digits is aligned to the right.
pub fn lay_out(rows: &[Vec<String>]) -> String {
    let column = |index: usize| rows.iter().filter_map(move |row| row.get(index));
    let cell = |(index, text): (usize, &String)| {
        let gap = " ".repeat(column(index).map(|cell| cell.width()).max().unwrap_or(0) - text.width());
        let is_numeric =
            index > 0 && column(index).skip(1).all(|cell| cell.starts_with(|c: char| c.is_ascii_digit() || c == '-'));
        if is_numeric { gap + text } else { format!("{text}{gap}") }
    };
    let line =
        |row: &Vec<String>| row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned();
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The cells of a heading that a message gives, with a bar between each two.
pub fn heading(cells: &str) -> Vec<String> {
    cells.split('|').map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_width_text_lines_up() {
        assert_eq!(lay_out(&[heading("モデル|件数"), heading("opus|7")]), "モデル  件数\nopus       7");
    }
}
