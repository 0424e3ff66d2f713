//! Both streams land in one text, in the order in which they were written.

fn main() {
    println!("first, on stdout");
    eprintln!("second, on stderr");
    println!("third, on stdout");
}
