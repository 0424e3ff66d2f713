fn main() {
    let numbers = gen {
        yield 1;
        yield 2;
    };
    println!("{}", numbers.sum::<i32>());
}
