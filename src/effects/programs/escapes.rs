//! The backslash escapes that `printf` and `echo -e` decode.

use std::iter::Peekable;
use std::str::Chars;

use crate::effects::marks;

/// A dialect says where the escapes stand, which decides how an octal one is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// In a format of `printf`: `\162`.
    Format,
    /// In the text of `echo -e` or the value of a `%b`: `\0162` too.
    Text,
}

/// The text as it is printed. A NUL becomes a line break, since both part the items of a list.
pub fn decoded(text: &str, dialect: Dialect) -> String {
    let mut output = String::new();
    let mut rest = text.chars().peekable();
    while let Some(c) = rest.next() {
        if c != '\\' {
            output.push(c);
            continue;
        }
        match escape(&mut rest, dialect) {
            Some('\0') => output.push('\n'),
            Some(decoded) if marks::is_mark(decoded) => output += marks::UNKNOWN,
            Some(decoded) => output.push(decoded),
            None => output.push('\\'),
        }
    }
    output
}

/// Takes what follows a backslash, if it is an escape.
fn escape(rest: &mut Peekable<Chars>, dialect: Dialect) -> Option<char> {
    let letter = *rest.peek()?;
    if letter.is_digit(8) {
        let digits = if letter == '0' && dialect == Dialect::Text { 4 } else { 3 };
        return number(rest, 8, digits);
    }
    rest.next_if(|letter| "xuUnrtabefv\\".contains(*letter))?;
    match letter {
        'x' => number(rest, 16, 2),
        'u' => number(rest, 16, 4),
        'U' => number(rest, 16, 8),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'e' => Some('\x1b'),
        'f' => Some('\x0c'),
        'v' => Some('\x0b'),
        _ => Some('\\'),
    }
}

fn number(rest: &mut Peekable<Chars>, radix: u32, most_digits: usize) -> Option<char> {
    let digits: String =
        std::iter::from_fn(|| rest.next_if(|c| c.is_digit(radix))).take(most_digits).collect();
    char::from_u32(u32::from_str_radix(&digits, radix).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_write_a_letter_is_decoded() {
        assert_eq!(decoded(r"\162\x6d\u0020\U0000002d", Dialect::Format), "rm -");
        assert_eq!(decoded(r"\0162m", Dialect::Text), "rm");
    }

    #[test]
    fn an_escaped_backslash_escapes_nothing_more() {
        assert_eq!(decoded(r"a\\nb\q", Dialect::Format), r"a\nb\q");
    }
}
