//! Builds two square matrices, multiplies them and prints the centre cell. Argument: the side.

mod harness;

use std::hint::black_box;

fn main() {
    let (centre, _) = centre_of_product(101);
    harness::require((centre + 18.67).abs() <= 0.1, "self-check failed");
    let size = harness::number(1);
    harness::require(size >= 2, "the side must be at least 2");

    harness::announce();
    let (centre, steps) = centre_of_product(size);
    harness::stop();

    println!("{centre}");
    harness::report_steps(steps);
}

/// Returns the centre cell and the number of multiplications. An odd side is rounded down.
fn centre_of_product(size: usize) -> (f64, u64) {
    let n = size / 2 * 2;
    let left = build(n, 1.0);
    let columns = transpose(&build(n, 2.0), n);
    let mut product = vec![0.0; n * n];
    let mut steps = 0;
    for (row, out) in left.chunks_exact(n).zip(product.chunks_exact_mut(n)) {
        for (column, cell) in columns.chunks_exact(n).zip(out) {
            *cell = row.iter().zip(column).fold(0.0, |sum, (a, b)| sum + a * b);
            steps += n as u64;
        }
    }
    (black_box(product)[n / 2 * n + n / 2], steps)
}

fn build(n: usize, seed: f64) -> Vec<f64> {
    let scale = seed / n as f64 / n as f64;
    let mut cells = vec![0.0; n * n];
    for (i, row) in cells.chunks_exact_mut(n).enumerate() {
        for (j, cell) in row.iter_mut().enumerate() {
            *cell = scale * (i as f64 - j as f64) * (i as f64 + j as f64);
        }
    }
    cells
}

fn transpose(cells: &[f64], n: usize) -> Vec<f64> {
    let mut flipped = vec![0.0; n * n];
    for i in 0..n {
        for j in 0..n {
            flipped[j * n + i] = cells[i * n + j];
        }
    }
    flipped
}
