//! Taking one layer of escapes off a text, while remembering where each part stood.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    Json,
    /// Also percent-encoding, `\xNN` as Python prints bytes, and HTML's references.
    All,
}

pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// For each escape, where it is in `bytes` and where it was in the source.
    places: Vec<(Range<usize>, Range<usize>)>,
}

impl Unescaped {
    /// `None` when the source has no escape.
    pub fn of(source: &[u8], escapes: Escapes) -> Option<Self> {
        let (mut bytes, mut places) = (Vec::new(), Vec::new());
        let mut copied = 0;
        for at in memchr::memchr3_iter(b'\\', b'%', b'&', source) {
            if at < copied {
                continue;
            }
            let Some((meaning, length)) = escape(&source[at..], escapes) else { continue };
            bytes.extend_from_slice(&source[copied..at]);
            let start = bytes.len();
            match meaning {
                Decoded::Byte(byte) => bytes.push(byte),
                Decoded::Character(c) => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            copied = at + length;
            places.push((start..bytes.len(), at..copied));
        }
        if places.is_empty() {
            return None;
        }
        bytes.extend_from_slice(&source[copied..]);
        Some(Self { bytes, places })
    }

    /// The part of the source that this part of `bytes` came from. It never cuts an escape.
    pub fn source_of(&self, part: Range<usize>) -> Range<usize> {
        self.source_of_byte(part.start).start..self.source_of_byte(part.end - 1).end
    }

    fn source_of_byte(&self, at: usize) -> Range<usize> {
        let begun = &self.places[..self.places.partition_point(|(own, _)| own.start <= at)];
        let start = match begun.last() {
            Some((own, source)) if own.contains(&at) => return source.clone(),
            Some((own, source)) => source.end + (at - own.end),
            None => at,
        };
        start..start + 1
    }
}

enum Decoded {
    Byte(u8),
    Character(char),
}

/// What the escape at the start of `text` stands for, and its length.
fn escape(text: &[u8], escapes: Escapes) -> Option<(Decoded, usize)> {
    let byte_at = |at: usize| {
        let [byte] = hexadecimal(text.get(at..at + 2)?)?;
        Some((Decoded::Byte(byte), at + 2))
    };
    let byte = match text {
        [b'%', ..] if escapes == Escapes::All => return byte_at(1),
        [b'\\', b'x', ..] if escapes == Escapes::All => return byte_at(2),
        [b'&', ..] if escapes == Escapes::All => return character_reference(text),
        [b'\\', b'u', ..] => return unicode_escape(text),
        [b'\\', itself @ (b'\\' | b'"' | b'\'' | b'/'), ..] => *itself,
        [b'\\', b'n', ..] => b'\n',
        [b'\\', b'r', ..] => b'\r',
        [b'\\', b't', ..] => b'\t',
        [b'\\', b'b', ..] => 0x08,
        [b'\\', b'f', ..] => 0x0c,
        _ => return None,
    };
    Some((Decoded::Byte(byte), 2))
}

fn unicode_escape(text: &[u8]) -> Option<(Decoded, usize)> {
    const LENGTH: usize = r"\u0000".len();
    let unit = |at: usize| hexadecimal(text.get(at..at + LENGTH)?.strip_prefix(br"\u")?).map(u16::from_be_bytes);
    let units = [unit(0)?].into_iter().chain(unit(LENGTH));
    let c = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((Decoded::Character(c), LENGTH * c.len_utf16()))
}

fn character_reference(text: &[u8]) -> Option<(Decoded, usize)> {
    let end = text.iter().take("&#x10FFFF;".len()).position(|byte| *byte == b';')?;
    let c = match str::from_utf8(&text[1..end]).ok()? {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        number => char::from_u32(match number.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => number.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((Decoded::Character(c), end + 1))
}

fn hexadecimal<const BYTES: usize>(digits: &[u8]) -> Option<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    hex::decode_to_slice(digits, &mut bytes).ok()?;
    Some(bytes)
}
