fn main() {
    let total: u64 = (0..4_000_000_000).map(std::hint::black_box).sum();
    println!("{total}");
}
