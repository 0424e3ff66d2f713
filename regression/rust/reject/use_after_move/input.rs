fn main() {
    let name = String::from("koru");
    drop(name);
    println!("{name}");
}
