//! Estimates the spectral norm of an infinite matrix from its first n rows and columns, by ten
//! rounds of the power method. Argument: n.

mod harness;

fn main() {
    let n = harness::number(1);
    let (mut u, mut v, mut between) = (vec![1.0; n], vec![0.0; n], vec![0.0; n]);
    let transposed = |i, j| entry(j, i);
    let mut steps = 0;
    for _ in 0..10 {
        steps += multiply(entry, &u, &mut between);
        steps += multiply(transposed, &between, &mut v);
        steps += multiply(entry, &v, &mut between);
        steps += multiply(transposed, &between, &mut u);
    }
    println!("{:.9}", (dot(&u, &v) / dot(&v, &v)).sqrt());
    harness::report_steps(steps);
}

fn entry(i: usize, j: usize) -> f64 {
    1.0 / ((i + j) * (i + j + 1) / 2 + i + 1) as f64
}

/// Returns how many entries it used.
fn multiply(matrix: impl Fn(usize, usize) -> f64, vector: &[f64], product: &mut [f64]) -> u64 {
    for (i, out) in product.iter_mut().enumerate() {
        let mut sum = 0.0;
        for (j, value) in vector.iter().enumerate() {
            sum += matrix(i, j) * value;
        }
        *out = sum;
    }
    (product.len() * vector.len()) as u64
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
