enum Light {
    Red,
    Green,
}

fn main() {
    match Light::Green {
        Light::Red => println!("stop"),
    }
}
