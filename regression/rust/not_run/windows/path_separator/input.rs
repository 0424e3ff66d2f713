fn main() {
    println!("{}", std::path::MAIN_SEPARATOR);
}
