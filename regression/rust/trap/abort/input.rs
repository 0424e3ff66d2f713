//! Death by a signal counts as 128 plus its number, and SIGABRT is 6.

fn main() {
    eprintln!("giving up");
    std::process::abort();
}
