//! Relieving the overloaded.
//!
//! An item moves only to a colleague who then still has more free time than its giver had. Each move so raises the
//! lesser of two free times, and the moving must end. It ends when a whole pass finds nothing to move, which is why a
//! second run at the same instant changes nothing.

use std::collections::BTreeSet;

use super::{
    Count, Lists, Presence, Rank, Tally,
    assignees::{DeskId, LaneId, Pick},
    plan::Table,
};

/// How many of a pile's items are read at first. Most moves need only the lowest.
const FIRST_READ: usize = 2;

impl<L: Lists> Table<'_, '_, L> {
    pub(super) fn reexamine(&mut self) -> Result<(), L::Error> {
        while self.pass()? {}
        Ok(())
    }

    /// Lets whoever is worst off give up one item, again and again. Answers whether anything moved.
    fn pass(&mut self) -> Result<bool, L::Error> {
        // For each lane, the most free time that anyone has. A value that has gone stale costs at most another pass.
        let mut room = vec![None; self.desks.lanes.len()];
        let mut givers: BTreeSet<_> = (0..self.piles.len()).filter_map(|desk| self.as_giver(desk)).collect();
        let mut moved = false;
        while let Some((_, giver)) = givers.pop_first() {
            let Some((lane, entry, pick)) = self.lowest_to_give(giver, &mut room)? else { continue };
            givers.remove(&(self.desks.all[pick.desk].free(), pick.desk));
            if let Some(pile) = self.piles[giver].get_mut(&lane) {
                pile.known.retain(|known| *known != entry);
            }
            self.desks.book(giver, -self.entries[entry].card.seconds);
            self.put(entry, &pick);
            givers.extend([giver, pick.desk].into_iter().filter_map(|desk| self.as_giver(desk)));
            moved = true;
        }
        Ok(moved)
    }

    fn as_giver(&self, desk: DeskId) -> Option<(i64, DeskId)> {
        (self.desks.is_target(desk) && self.desks.is_overloaded(desk)).then(|| (self.desks.all[desk].free(), desk))
    }

    fn lowest_to_give(
        &mut self,
        giver: DeskId,
        room: &mut [Option<i64>],
    ) -> Result<Option<(LaneId, usize, Pick)>, L::Error> {
        let free = self.desks.all[giver].free();
        let mut promising = Vec::new();
        for (&lane, pile) in &self.piles[giver] {
            let fits = |room: i64| room.saturating_sub(pile.shortest) > free;
            if room[lane].is_none_or(fits) && fits(*room[lane].insert(self.most_free(lane))) {
                promising.push(lane);
            }
        }
        let mut found = Vec::new();
        for lane in promising {
            found.extend(self.lowest_in_pile(giver, lane)?.map(|(entry, pick)| (lane, entry, pick)));
        }
        Ok(found.into_iter().max_by_key(|(_, entry, _)| self.entries[*entry].card.rank))
    }

    fn most_free(&self, lane: LaneId) -> i64 {
        let at_work = self.desks.crew(lane).iter().filter(|hand| hand.presence == Presence::Working);
        at_work.map(|hand| self.desks.all[hand.desk].free()).max().unwrap_or(i64::MIN)
    }

    fn lowest_in_pile(&mut self, giver: DeskId, lane: LaneId) -> Result<Option<(usize, Pick)>, L::Error> {
        loop {
            let pile = &self.piles[giver][&lane];
            // What the plan added may rank ahead of stored items that are still unread, and must wait for those.
            let mut certain =
                pile.known.iter().rev().take_while(|entry| self.entries[**entry].card.rank >= pile.unread);
            if let Some(found) = certain.find_map(|&entry| Some((entry, self.taker(giver, entry)?))) {
                return Ok(Some(found));
            }
            if pile.unread == Rank::FIRST {
                self.learn_shortest(giver, lane);
                return Ok(None);
            }
            for entry in self.read(giver, lane, FIRST_READ + 2 * pile.known.len())? {
                self.file(entry, giver, lane);
            }
        }
    }

    fn taker(&self, giver: DeskId, entry: usize) -> Option<Pick> {
        let entry = &self.entries[entry];
        let hands = self.desks.hands(entry.lane, entry.card.slot.as_deref());
        let pick = self
            .desks
            .pick(hands.iter().copied().filter(|hand| hand.presence == Presence::Working && hand.desk != giver))?;
        (self.desks.all[pick.desk].free() - entry.card.seconds > self.desks.all[giver].free()).then_some(pick)
    }

    /// A pile was read to its end for nothing. Notes how short its items really are, so that this doesn't recur.
    fn learn_shortest(&mut self, desk: DeskId, lane: LaneId) {
        let Some(pile) = self.piles[desk].get_mut(&lane) else { return };
        let shortest = pile.known.iter().map(|entry| self.entries[*entry].card.seconds).min().unwrap_or(i64::MAX);
        let untouched = pile.known.iter().filter(|entry| self.entries[**entry].was_at(desk)).count();
        if shortest > pile.stored.shortest && untouched as i64 == pile.stored.movable {
            let (place, lane) = (self.desks.all[desk].place.clone(), self.desks.lanes[lane].clone());
            self.corrections.push(Tally { place, lane, count: Count { shortest, ..pile.stored } });
            pile.stored.shortest = shortest;
        }
        pile.shortest = shortest;
    }
}
