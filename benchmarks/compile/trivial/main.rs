//! The least that a compiler can be asked to do.

fn main() {
    println!("{}", 6 * 7);
}
