//! Finding known secrets in a text, however a server has spelt them. The work grows with the text alone.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::utf8_percent_encode;

use super::endpoint::RESERVED_IN_ADDRESS;
use super::escapes::{Escapes, Unescaped};
use crate::card::credentials::MASK;

/// Enough for an address, inside another's query, inside JSON that is quoted twice.
const MOST_LAYERS: usize = 4;

pub struct Search {
    /// `None` when the spellings are too many to build it, and then every text counts as a secret.
    automaton: Option<AhoCorasick>,
    /// The spellings from this one on are Base64.
    first_base64: usize,
}

struct Hit {
    place: Range<usize>,
    is_base64: bool,
}

impl Search {
    /// Passes over what has fewer than `shortest` characters. `None` when that leaves nothing.
    pub fn new(secrets: impl Iterator<Item = String>, shortest: usize) -> Option<Self> {
        let (mut plain, mut base64) = (BTreeSet::new(), BTreeSet::new());
        for piece in secrets {
            if piece.chars().count() >= shortest {
                let in_address = utf8_percent_encode(&piece, RESERVED_IN_ADDRESS).to_string();
                base64.extend(base64_spellings(in_address.as_bytes()));
                for spelling in plain_spellings(&piece).into_iter().filter(|spelling| spelling.len() >= shortest) {
                    base64.extend(base64_spellings(&spelling));
                    plain.insert(spelling);
                }
            }
        }
        if plain.is_empty() {
            return None;
        }
        let automaton = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            // A DFA would take megabytes for a long token, for each user of the gateway.
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(plain.iter().chain(&base64));
        Some(Self { automaton: automaton.ok(), first_base64: plain.len() })
    }

    pub fn finds_any(&self, text: &[u8]) -> bool {
        !self.find(text, MOST_LAYERS).is_empty()
    }

    /// `None` when the text holds no secret.
    pub fn masked(&self, text: &str) -> Option<String> {
        let mut found = self.find(text.as_bytes(), MOST_LAYERS);
        if found.is_empty() {
            return None;
        }
        found.sort_by_key(|found| (found.place.start, usize::MAX - found.place.end));
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for Hit { place, is_base64 } in found {
            let (start, end) = (text.floor_char_boundary(place.start), text.ceil_char_boundary(place.end));
            if start >= copied {
                masked.push_str(&text[copied..start]);
                // Base64 must stay Base64, or an assistant refuses the whole result.
                masked.push_str(&if is_base64 { "X".repeat(end - start) } else { MASK.to_owned() });
            }
            copied = copied.max(end);
        }
        masked.push_str(&text[copied..]);
        Some(masked)
    }

    /// Each layer is searched, since taking one off may swallow a secret's start, as in `DOMAIN\token`.
    fn find(&self, text: &[u8], layers: usize) -> Vec<Hit> {
        let Some(automaton) = &self.automaton else { return vec![Hit { place: 0..text.len(), is_base64: false }] };
        let mut found: Vec<_> = automaton
            .find_iter(text)
            .map(|hit| Hit { place: hit.range(), is_base64: hit.pattern().as_usize() >= self.first_base64 })
            .collect();
        if layers > 0
            && let Some(inner) = Unescaped::of(text, Escapes::All)
        {
            for deeper in self.find(&inner.bytes, layers - 1) {
                found.push(Hit { place: inner.source_of(deeper.place), ..deeper });
            }
        }
        found
    }
}

/// A secret may itself hold what looks like an escape, which then comes off with the text's.
fn plain_spellings(piece: &str) -> Vec<Vec<u8>> {
    let mut spellings = Vec::new();
    // A form writes a space as a plus sign.
    for written in [piece.to_owned(), piece.replace(' ', "+")] {
        let layers = std::iter::successors(Some(written.into_bytes()), |outer| {
            Unescaped::of(outer, Escapes::All).map(|inner| inner.bytes)
        });
        spellings.extend(layers.take(MOST_LAYERS + 1));
    }
    // Python and browsers write a Basic header in Latin-1.
    spellings.extend(piece.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<_>>>());
    spellings
}

/// The characters that depend on the piece alone, for each of the three places where it can start in a group of bytes.
fn base64_spellings(piece: &[u8]) -> Vec<Vec<u8>> {
    const SHORTEST: usize = 6;
    let mut spellings = Vec::new();
    for offset in 0..3_usize {
        let shifted = [&[0; 2][..offset], piece].concat();
        let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        if own.len() >= SHORTEST {
            for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
                spellings.push(alphabet.encode(&shifted).as_bytes()[own.clone()].to_vec());
            }
        }
    }
    spellings
}
