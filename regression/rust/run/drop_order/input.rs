struct Noisy(&'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        print!("{} ", self.0);
    }
}

fn main() {
    let _outer = Noisy("outer");
    let _inner = Noisy("inner");
    std::mem::forget(Noisy("forgotten"));
}
