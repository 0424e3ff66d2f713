fn main() {
    let digits = [1, 2, 3];
    println!("{}", digits[std::hint::black_box(5)]);
}
