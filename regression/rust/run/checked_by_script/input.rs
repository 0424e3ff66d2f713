//! Three threads print in any order, so `post.sh` sorts their lines.

fn main() {
    std::thread::scope(|scope| {
        for number in 1..=3 {
            scope.spawn(move || println!("{}", number * number));
        }
    });
}
