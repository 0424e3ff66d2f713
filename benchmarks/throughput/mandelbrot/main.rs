//! Draws the Mandelbrot set on a square grid from -1.5 - i to 0.5 + i, and prints how many points
//! are inside and a checksum of every point's iterations. Argument: the side.

mod harness;

const MOST_ITERATIONS: u32 = 200;

fn main() {
    let side = harness::number(1);
    let coordinate = |index: usize| 2.0 * index as f64 / side as f64;
    let (mut inside, mut checksum, mut steps) = (0u64, 0u32, 0u64);
    for row in 0..side {
        for column in 0..side {
            let iterations = iterate(coordinate(column) - 1.5, coordinate(row) - 1.0);
            inside += u64::from(iterations == MOST_ITERATIONS);
            checksum = checksum.wrapping_mul(31).wrapping_add(iterations);
            steps += u64::from(iterations);
        }
    }
    println!("inside {inside} checksum {checksum}");
    harness::report_steps(steps);
}

fn iterate(real: f64, imaginary: f64) -> u32 {
    let (mut x, mut y) = (0.0, 0.0);
    let mut iterations = 0;
    while iterations < MOST_ITERATIONS && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + real, 2.0 * x * y + imaginary);
        iterations += 1;
    }
    iterations
}
