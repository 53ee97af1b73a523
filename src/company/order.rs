//! Moving a card up or down in Sıra.

use serde::{Deserialize, Serialize};

use super::cards::put_card;
use super::{Change, Error, Operation, Result};
use crate::card::{Card, CardId};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Direction {
    Up,
    Down,
}

/// Trades places with its neighbour. Where numbers are equal, as few cards as possible get a new one.
#[derive(Serialize, Deserialize)]
pub struct MoveCard {
    pub id: CardId,
    pub direction: Direction,
}

impl Operation for MoveCard {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let mut cards = change.tx.cards()?;
        let at = cards.iter().position(|stored| stored.id == self.id).ok_or(Error::DeletedMeanwhile)?;
        let first = match self.direction {
            Direction::Up if at > 0 => at - 1,
            Direction::Down if at + 1 < cards.len() => at,
            Direction::Up | Direction::Down => return Ok(()),
        };
        let mut numbers: Vec<_> = cards.iter().map(|stored| stored.card.order).collect();
        cards.swap(first, first + 1);
        // Equal numbers are ordered by code, so only a card whose code comes later needs a gap below it.
        let gap_below = |at: usize| i32::from(cards[at].card.code.key() > cards[at + 1].card.code.key());
        // Room is made above the pair or below it, whichever touches fewer cards.
        if first < cards.len() / 2 {
            for at in (0..=first).rev() {
                numbers[at] = numbers[at].min(numbers[at + 1].saturating_sub(gap_below(at)));
            }
        }
        for at in 1..cards.len() {
            numbers[at] = numbers[at].max(numbers[at - 1].saturating_add(gap_below(at - 1)));
        }
        for (stored, order) in cards.iter().zip(numbers) {
            if stored.card.order != order {
                put_card(change, &Card { order, ..stored.card.clone() }.into(), Some(stored.version()))?;
            }
        }
        Ok(())
    }
}
