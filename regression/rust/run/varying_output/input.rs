//! Output that differs from run to run is matched by patterns.

fn main() {
    let local = 7;
    println!("process {}", std::process::id());
    println!("{local} lives at {:p}", &local);
}
