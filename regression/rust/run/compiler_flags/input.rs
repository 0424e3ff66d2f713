//! Overflow panics in a debug build, and wraps under these flags.

fn main() {
    let largest = std::hint::black_box(u8::MAX);
    println!("{}", largest + 2);
}
