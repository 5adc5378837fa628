//! Columns that line up on a terminal, where a full-width character takes two cells.

use unicode_width::UnicodeWidthStr;

/// One line a row. A column whose cells below the first are numbers is aligned to the right.
pub fn lay_out(rows: &[Vec<String>]) -> String {
    let column = |index: usize| rows.iter().filter_map(move |row| row.get(index));
    let is_number = |cell: &String| {
        cell.chars()
            .all(|c| c.is_ascii_digit() || ".%-".contains(c))
    };
    let measure = |index| {
        let is_numeric = index > 0 && rows.len() > 1 && column(index).skip(1).all(is_number);
        (
            column(index).map(|cell| cell.width()).max().unwrap_or(0),
            is_numeric,
        )
    };
    let columns: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(measure)
        .collect();
    let cell = |(text, &(width, is_numeric)): (&String, &(usize, bool))| {
        let gap = " ".repeat(width - text.width());
        if is_numeric {
            gap + text
        } else {
            format!("{text}{gap}")
        }
    };
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&columns)
            .map(cell)
            .collect::<Vec<_>>()
            .join("  ")
            .trim_end()
            .to_owned()
    };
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
        assert_eq!(
            lay_out(&[heading("モデル|件数"), heading("opus|7")]),
            "モデル  件数\nopus       7"
        );
    }
}
