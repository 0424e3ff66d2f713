//! Starts and greets its argument, through the standard library's arguments and formatting.

fn main() -> Result<(), &'static str> {
    let name = std::env::args().nth(1).ok_or("a name is missing")?;
    println!("hello, {name}");
    Ok(())
}
