use std::fmt::Display;

/// Makes any text safe to show on one line of a terminal or a page.
#[doc(hidden)]
pub fn plain(line: impl Display) -> String {
    neutralise(&line.to_string(), |c| c.escape_default().to_string())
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
