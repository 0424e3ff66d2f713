//! Only the types are under test, so the program is never run.

fn largest<T: Ord + Copy>(items: &[T]) -> Option<T> {
    items.iter().copied().max()
}

fn main() {
    println!("{:?} {:?}", largest(&[1, 2]), largest(&['a', 'b']));
}
