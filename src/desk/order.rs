//! Moving a card up or down in Sıra.

use super::cards::put_card;
use super::{Desk, Error, Mode, Outcome, Result};
use crate::card::{Card, CardId, Checked};

impl Desk {
    /// Trades places with its neighbour. Where numbers are equal, as few cards as possible get a new one.
    pub fn move_card(&self, id: CardId, up: bool, mode: Mode) -> Result<Outcome> {
        self.change(mode, |change| {
            let mut cards = change.tx.cards()?;
            let at = cards.iter().position(|stored| stored.id == id).ok_or(Error::DeletedMeanwhile)?;
            let Some(first) = (if up { at.checked_sub(1) } else { (at + 1 < cards.len()).then_some(at) }) else {
                return Ok(());
            };
            let mut numbers: Vec<_> = cards.iter().map(|stored| stored.card.order).collect();
            cards.swap(first, first + 1);
            // Making room above the pair or below it, whichever touches fewer.
            let ties = |a: usize, b: usize| i32::from(cards[a].card.code.key() > cards[b].card.code.key());
            if first < cards.len() / 2 {
                (0..=first)
                    .rev()
                    .for_each(|at| numbers[at] = numbers[at].min(numbers[at + 1].saturating_sub(ties(at, at + 1))));
            }
            (1..cards.len())
                .for_each(|at| numbers[at] = numbers[at].max(numbers[at - 1].saturating_add(ties(at - 1, at))));
            for (stored, order) in cards.iter().zip(numbers).filter(|(stored, order)| stored.card.order != *order) {
                put_card(
                    change,
                    &Checked { card: Card { order, ..stored.card.clone() }, secrets: Vec::new() },
                    Some(stored.version()),
                )?;
            }
            Ok(())
        })
    }
}
