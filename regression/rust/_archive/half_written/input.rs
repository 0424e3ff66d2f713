fn main() {
    println!("this test was never finished"
}
