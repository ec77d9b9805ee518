use std::fmt::Display;

/// Makes any text safe to show on one line of a terminal or a page.
#[doc(hidden)]
pub fn plain(line: impl Display) -> String {
    let text = line.to_string();
    // With no early end, this is done many bytes at a time.
    let is_printable_ascii = text
        .bytes()
        .fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    match is_printable_ascii {
        true => text,
        false => neutralise(&text, |c| c.escape_default().to_string()),
    }
}

/// Spells out the characters that steer a terminal, start a line or reorder text.
#[doc(hidden)]
pub fn neutralise(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders {
            safe.push_str(&escape(c));
        } else {
            safe.push(c);
        }
    }
    safe
}
