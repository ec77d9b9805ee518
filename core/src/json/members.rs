//! Splits an object that we have just written. Every record is hashed this way, and a parser would
//! take a tenth of a build's time to check what needs no checking.

use super::numbers::after_string;

/// The key and the text of each member, in order of key. The object has no white space, and its
/// keys no escapes.
pub(crate) fn sorted_members(object: &str) -> Vec<(&str, &str)> {
    let mut members = Vec::with_capacity(object.len() / 32);
    let mut rest = &object[1..];
    while rest.starts_with('"') {
        let length = rest[1..].bytes().take_while(|&byte| byte != b'"').count();
        let (key, value) = (&rest[1..=length], &rest[length + 3..]);
        let end = value.len() - after_value(value).len();
        members.push((key, &value[..end]));
        rest = &value[end + 1..];
    }
    // Most keys differ in their first letter, and those are compared without a call.
    members.sort_unstable_by_key(|&(key, _)| (key.bytes().next(), key));
    members
}

/// The text from the comma or the brace that ends the first value.
fn after_value(mut text: &str) -> &str {
    let mut depth = 0;
    loop {
        match text.as_bytes()[0] {
            b'"' => {
                text = after_string(text).expect("we wrote it");
                continue;
            }
            b',' | b'}' if depth == 0 => return text,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        text = &text[1..];
    }
}
