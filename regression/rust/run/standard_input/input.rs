fn main() {
    let lines = std::io::stdin().lines().map_while(Result::ok);
    let total: i64 = lines.filter_map(|line| line.parse::<i64>().ok()).sum();
    println!("{total}");
}
