const SLOTS: usize = 12;
const _: () = assert!(SLOTS.is_power_of_two(), "SLOTS must be a power of two");

fn main() {}
