//! A terminal's screen as an SVG picture.

use vt100::{Cell, Color, Screen};

const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 20;
const MARGIN: u16 = 18;
const BACKGROUND: &str = "#14171c";
const TEXT: &str = "#dfe3ea";
const FAINT: &str = "#8b94a3";
const COLOURS: [&str; 8] =
    [FAINT, "#ff7b72", "#7ee787", "#f2cc60", "#79c0ff", "#d2a8ff", "#56d4dd", TEXT];
const FONTS: &str = "Menlo, Consolas, 'DejaVu Sans Mono', monospace";

pub fn svg(screen: &Screen, title: &str) -> String {
    let (rows, columns) = screen.size();
    let rows = rows.get();
    let columns = columns.get();
    let width = columns * CELL_WIDTH + 2 * MARGIN;
    let height = rows * CELL_HEIGHT + 2 * MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"{FONTS}\" font-size=\"15\">\n\
         <title>{title}</title>\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"10\" fill=\"{BACKGROUND}\"/>\n"
    );
    for row in 0..rows {
        let cells: Vec<&Cell> =
            (0..columns).filter_map(|column| screen.cell(row, column)).collect();
        let mut x = MARGIN;
        for word in cells.chunk_by(|left, right| is_one_word(left, right)) {
            let length = word.len() as u16 * CELL_WIDTH;
            if !is_blank(word[0]) {
                svg += &element(word, x, MARGIN + row * CELL_HEIGHT + 15, length);
            }
            x += length;
        }
    }
    svg + "</svg>\n"
}

/// Each word has its own place and length, so the columns hold in any font.
fn element(word: &[&Cell], x: u16, y: u16, length: u16) -> String {
    let text: String = word.iter().map(|cell| cell.contents()).collect();
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    let style = style_of(word[0]);
    format!("<text x=\"{x}\" y=\"{y}\" textLength=\"{length}\" {style}>{text}</text>\n")
}

fn is_one_word(left: &Cell, right: &Cell) -> bool {
    !is_blank(left) && !is_blank(right) && style_of(left) == style_of(right)
}

fn is_blank(cell: &Cell) -> bool {
    cell.contents().trim().is_empty()
}

fn style_of(cell: &Cell) -> String {
    let colour = match cell.fgcolor() {
        Color::Idx(index) => COLOURS[usize::from(index % 8)],
        _ if cell.dim() => FAINT,
        _ => TEXT,
    };
    let weight = if cell.bold() { " font-weight=\"bold\"" } else { "" };
    format!("fill=\"{colour}\"{weight}")
}
