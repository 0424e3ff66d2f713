mod shapes;

fn main() {
    println!("{}", shapes::area(6, 7));
}
