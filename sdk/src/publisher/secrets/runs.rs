//! Finds the stretches of a text that are written in one alphabet. Every record is searched, and
//! this is several times quicker than a pattern.

/// Which bytes an alphabet has.
pub(super) struct Alphabet([bool; 256]);

pub(super) static HEX: Alphabet = Alphabet::of(b"0123456789abcdefABCDEF");
pub(super) static BASE58: Alphabet =
    Alphabet::of(b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz");
pub(super) static BYTE_LIST: Alphabet = Alphabet::of(b"0123456789, \t\r\n");
/// Each has runs of its own, since `/` and `-` also separate words.
static BASE64: [Alphabet; 2] = [
    Alphabet::of(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"),
    Alphabet::of(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
];

impl Alphabet {
    const fn of(letters: &[u8]) -> Self {
        let mut has = [false; 256];
        let mut place = 0;
        while place < letters.len() {
            has[letters[place] as usize] = true;
            place += 1;
        }
        Self(has)
    }

    /// The runs of at least `shortest` letters.
    pub fn runs<'t>(
        &'static self,
        text: &'t str,
        shortest: usize,
    ) -> impl Iterator<Item = &'t str> {
        let has = |byte: &u8| self.0[usize::from(*byte)];
        let bytes = text.as_bytes();
        let mut start = 0;
        std::iter::from_fn(move || {
            loop {
                // The last letter that does not belong rules out every run that starts before it.
                let window = bytes.get(start..start + shortest)?;
                match window.iter().rposition(|byte| !has(byte)) {
                    Some(foreign) => start += foreign + 1,
                    None => break,
                }
            }
            let rest = bytes[start + shortest..]
                .iter()
                .take_while(|byte| has(byte))
                .count();
            let run = &text[start..start + shortest + rest];
            start += run.len();
            Some(run)
        })
    }
}

/// The runs of either alphabet of base64. Plain letters and digits are in both, and come once.
pub(super) fn base64_runs(text: &str, shortest: usize) -> impl Iterator<Item = &str> {
    let differ = memchr::memchr2(b'+', b'/', text.as_bytes()).or(memchr::memchr2(
        b'-',
        b'_',
        text.as_bytes(),
    ));
    let alphabets = BASE64.iter().take(1 + usize::from(differ.is_some()));
    alphabets.flat_map(move |alphabet| alphabet.runs(text, shortest))
}
