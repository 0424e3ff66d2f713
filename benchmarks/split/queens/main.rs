//! Counts the ways to place n queens. The placements of the first two rows are dealt to the parts
//! in turn. Arguments: n, parts, and this part's number from 0.

mod harness;

/// One bit for each column of the next row.
#[derive(Clone, Copy)]
struct Board {
    unused: u32,
    rising: u32,
    falling: u32,
}

#[derive(Default)]
struct Tally {
    solutions: u64,
    positions: u64,
}

fn main() {
    let [n, parts, part] = [1, 2, 3].map(harness::number);
    harness::require((2..32).contains(&n), "n is from 2 to 31");
    harness::require(part < parts, "no such part");
    let empty = Board {
        unused: (1 << n) - 1,
        rising: 0,
        falling: 0,
    };
    let mut tally = Tally::default();
    let mut openings = 0;
    for first in 0..n {
        let board = empty.place(1 << first);
        for second in 0..n {
            if board.safe() & 1 << second == 0 {
                continue;
            }
            if openings % parts == part {
                search(board.place(1 << second), &mut tally);
            }
            openings += 1;
        }
    }
    println!(
        "solutions {} positions {}",
        tally.solutions, tally.positions
    );
    harness::report_steps(tally.positions);
}

fn search(board: Board, tally: &mut Tally) {
    tally.positions += 1;
    tally.solutions += u64::from(board.unused == 0);
    let mut safe = board.safe();
    while safe != 0 {
        search(board.place(safe & safe.wrapping_neg()), tally);
        safe &= safe - 1;
    }
}

impl Board {
    fn safe(self) -> u32 {
        self.unused & !(self.rising | self.falling)
    }

    fn place(self, queen: u32) -> Self {
        Self {
            unused: self.unused ^ queen,
            rising: (self.rising | queen) << 1,
            falling: (self.falling | queen) >> 1,
        }
    }
}
