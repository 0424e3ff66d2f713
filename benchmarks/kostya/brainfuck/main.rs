//! Parses and interprets a Brainfuck program, and prints the Fletcher-16 checksum of its output.
//! Arguments: the program's file, and the byte that its `,` reads.

mod harness;

/// Writes `Hi`, whose checksum is `HELLO_CHECKSUM`.
const HELLO: &[u8] = b"++++++++[>+++++++++>+++++++++++++<<-]>.>+.";
const HELLO_CHECKSUM: u16 = 63921;

#[derive(Clone, Copy)]
enum Op {
    Add(u8),
    Move(u16),
    Read,
    Write,
    /// Holds the position after its `]`.
    Open(u32),
    /// Holds the position after its `[`.
    Close(u32),
}

fn main() {
    let (hello, _) = run(&parse(HELLO), 0);
    harness::require(hello == HELLO_CHECKSUM, "self-check failed");
    let source = std::fs::read(harness::word(1))
        .unwrap_or_else(|_| harness::fail("cannot read the program"));
    let input = harness::number(2) as u8;

    harness::announce();
    let (checksum, steps) = run(&parse(&source), input);
    harness::stop();

    println!("Output checksum: {checksum}");
    harness::report_steps(steps);
}

fn parse(source: &[u8]) -> Vec<Op> {
    let mut ops = Vec::new();
    let mut open = Vec::new();
    for command in source {
        let op = match command {
            b'+' => Op::Add(1),
            b'-' => Op::Add(u8::MAX),
            b'>' => Op::Move(1),
            b'<' => Op::Move(u16::MAX),
            b',' => Op::Read,
            b'.' => Op::Write,
            b'[' => {
                open.push(ops.len());
                Op::Open(0)
            }
            b']' => {
                let start = open
                    .pop()
                    .unwrap_or_else(|| harness::fail("unbalanced brackets"));
                ops[start] = Op::Open(ops.len() as u32 + 1);
                Op::Close(start as u32 + 1)
            }
            _ => continue,
        };
        ops.push(op);
    }
    harness::require(open.is_empty(), "unbalanced brackets");
    ops
}

/// Returns the checksum of the output and the number of commands executed.
fn run(ops: &[Op], input: u8) -> (u16, u64) {
    let mut tape = [0u8; 1 << 16];
    let mut head = 0u16;
    let (mut low, mut high) = (0u16, 0u16);
    let (mut position, mut steps) = (0, 0);
    while let Some(&op) = ops.get(position) {
        position += 1;
        steps += 1;
        let cell = &mut tape[usize::from(head)];
        match op {
            Op::Add(amount) => *cell = cell.wrapping_add(amount),
            Op::Move(amount) => head = head.wrapping_add(amount),
            Op::Read => *cell = input,
            Op::Write => {
                low = (low + u16::from(*cell)) % 255;
                high = (high + low) % 255;
            }
            Op::Open(target) if *cell == 0 => position = target as usize,
            Op::Close(target) if *cell != 0 => position = target as usize,
            Op::Open(_) | Op::Close(_) => {}
        }
    }
    (high << 8 | low, steps)
}
