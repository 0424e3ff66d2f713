//! Moves the Sun and the four giant planets, and prints the energy before and after.
//! Arguments: time steps, and `plain` or `tuned`.

mod harness;

use std::f64::consts::PI;

const TIME_STEP: f64 = 0.01;
const SOLAR_MASS: f64 = 4.0 * PI * PI;
const DAYS_PER_YEAR: f64 = 365.24;
const BODIES: usize = 5;
const PAIRS: usize = BODIES * (BODIES - 1) / 2;

/// Jupiter to Neptune: position in AU, velocity in AU a day, mass in Suns.
const PLANETS: [([f64; 3], [f64; 3], f64); 4] = [
    (
        [4.841431442464721, -1.1603200440274284, -0.10362204447112311],
        [
            0.001660076642744037,
            0.007699011184197404,
            -6.90460016972063e-5,
        ],
        9.547919384243266e-4,
    ),
    (
        [8.34336671824458, 4.124798564124305, -0.4035234171143214],
        [
            -0.002767425107268624,
            0.004998528012349172,
            2.3041729757376393e-5,
        ],
        2.858859806661308e-4,
    ),
    (
        [
            12.894369562139131,
            -15.111151401698631,
            -0.22330757889265573,
        ],
        [
            0.002964601375647612,
            0.0023784717395948095,
            -2.9658956854023756e-5,
        ],
        4.366244043351563e-5,
    ),
    (
        [15.379697114850917, -25.919314609987964, 0.17925877295037118],
        [
            0.0026806777249038932,
            0.001628241700382423,
            -9.515922545197159e-5,
        ],
        5.1513890204661145e-5,
    ),
];

#[derive(Clone, Copy, Default)]
struct Body {
    position: [f64; 3],
    velocity: [f64; 3],
    mass: f64,
}

type System = [Body; BODIES];

fn main() {
    let time_steps = harness::number(1);
    let tuned = match harness::word(2).as_str() {
        "plain" => false,
        "tuned" => true,
        _ => harness::fail("the method is plain or tuned"),
    };
    let mut system = solar_system();
    println!("{:.9}", energy(&system));
    for _ in 0..time_steps {
        if tuned {
            attract_in_passes(&mut system);
        } else {
            attract(&mut system);
        }
        drift(&mut system);
    }
    println!("{:.9}", energy(&system));
    harness::report_steps(time_steps as u64);
}

/// The Sun moves so that the whole system has no momentum.
fn solar_system() -> System {
    let mut system = System::default();
    system[0].mass = SOLAR_MASS;
    for (index, (position, velocity, mass)) in PLANETS.into_iter().enumerate() {
        let velocity = velocity.map(|speed| speed * DAYS_PER_YEAR);
        add_scaled(&mut system[0].velocity, velocity, -mass);
        system[index + 1] = Body {
            position,
            velocity,
            mass: mass * SOLAR_MASS,
        };
    }
    system
}

/// Finishes each pair before it starts the next.
fn attract(system: &mut System) {
    for i in 0..BODIES {
        for j in i + 1..BODIES {
            let offset = difference(system[i].position, system[j].position);
            let squared = square(offset);
            pull(system, i, j, offset, TIME_STEP / (squared * squared.sqrt()));
        }
    }
}

/// Takes all the square roots in one pass, so that they can use vector instructions.
fn attract_in_passes(system: &mut System) {
    const PAIRED: [(usize, usize); PAIRS] = [
        (0, 1),
        (0, 2),
        (0, 3),
        (0, 4),
        (1, 2),
        (1, 3),
        (1, 4),
        (2, 3),
        (2, 4),
        (3, 4),
    ];
    let mut offsets = [[0.0; 3]; PAIRS];
    let mut squares = [0.0; PAIRS];
    for pair in 0..PAIRS {
        let (i, j) = PAIRED[pair];
        offsets[pair] = difference(system[i].position, system[j].position);
        squares[pair] = square(offsets[pair]);
    }
    let strengths = squares.map(|squared| TIME_STEP / (squared * squared.sqrt()));
    for pair in 0..PAIRS {
        let (i, j) = PAIRED[pair];
        pull(system, i, j, offsets[pair], strengths[pair]);
    }
}

fn pull(system: &mut System, i: usize, j: usize, offset: [f64; 3], strength: f64) {
    let (towards_j, towards_i) = (-system[j].mass * strength, system[i].mass * strength);
    add_scaled(&mut system[i].velocity, offset, towards_j);
    add_scaled(&mut system[j].velocity, offset, towards_i);
}

fn drift(system: &mut System) {
    for body in system {
        add_scaled(&mut body.position, body.velocity, TIME_STEP);
    }
}

fn energy(system: &System) -> f64 {
    let mut total = 0.0;
    for (index, body) in system.iter().enumerate() {
        total += 0.5 * body.mass * square(body.velocity);
        for other in &system[index + 1..] {
            let distance = square(difference(body.position, other.position)).sqrt();
            total -= body.mass * other.mass / distance;
        }
    }
    total
}

fn difference(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn square(a: [f64; 3]) -> f64 {
    a[0] * a[0] + a[1] * a[1] + a[2] * a[2]
}

fn add_scaled(sum: &mut [f64; 3], a: [f64; 3], factor: f64) {
    for axis in 0..3 {
        sum[axis] += a[axis] * factor;
    }
}
