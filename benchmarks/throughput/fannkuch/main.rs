//! Fannkuch-redux: flips every permutation of n cards until card 0 is on top, and prints the
//! alternating sum of the flips and the most that one took. Argument: n.

mod harness;

const MOST_CARDS: usize = 16;

type Cards = [u8; MOST_CARDS];

fn main() {
    let n = harness::number(1);
    harness::require(n <= MOST_CARDS, "at most 16 cards");
    let mut cards: Cards = std::array::from_fn(|index| index as u8);
    let mut turns = [0; MOST_CARDS];
    let (mut checksum, mut most, mut steps) = (0, 0, 0);
    // The first permutation is in order and takes no flip.
    let mut sign = 1;
    while permute(&mut cards, &mut turns, n) {
        let flips = count_flips(cards);
        sign = -sign;
        checksum += sign * flips;
        most = most.max(flips);
        steps += flips;
    }
    println!("{checksum}\nPfannkuchen({n}) = {most}");
    harness::report_steps(steps as u64);
}

/// Moves to the next permutation, if there is one. `turns[k]` counts rotations of cards 0 to k.
fn permute(cards: &mut Cards, turns: &mut Cards, n: usize) -> bool {
    for last in 1..n {
        let mut carried = cards[0];
        for index in (0..last + 1).rev() {
            carried = std::mem::replace(&mut cards[index], carried);
        }
        if usize::from(turns[last]) < last {
            turns[last] += 1;
            return true;
        }
        turns[last] = 0;
    }
    false
}

fn count_flips(mut cards: Cards) -> i64 {
    let mut flips = 0;
    while cards[0] != 0 {
        let (mut low, mut high) = (0, usize::from(cards[0]));
        while low < high {
            cards.swap(low, high);
            low += 1;
            high -= 1;
        }
        flips += 1;
    }
    flips
}
