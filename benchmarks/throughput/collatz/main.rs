//! Prints the start below a limit that has the longest Collatz chain, and that chain's number of
//! terms. Argument: the limit.

mod harness;

fn main() {
    let limit = harness::number(1) as u64;
    let (mut best, mut most_terms, mut steps) = (0, 0, 0);
    for start in 1..limit {
        let (mut value, mut terms) = (start, 1);
        while value != 1 {
            value = if value % 2 == 0 {
                value / 2
            } else {
                3 * value + 1
            };
            terms += 1;
        }
        steps += terms - 1;
        if terms > most_terms {
            (best, most_terms) = (start, terms);
        }
    }
    println!("{best} {most_terms}");
    harness::report_steps(steps);
}
