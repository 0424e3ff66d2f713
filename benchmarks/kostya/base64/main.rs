//! Encodes a run of `a` many times, then decodes it as often. Arguments: bytes, rounds.

mod harness;

use std::hint::black_box;

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const INVALID: u8 = 0xff;
const SEXTETS: [u8; 256] = {
    let mut table = [INVALID; 256];
    let mut sextet = 0;
    while sextet < ALPHABET.len() {
        table[ALPHABET[sextet] as usize] = sextet as u8;
        sextet += 1;
    }
    table
};

fn main() {
    check(b"hello", b"aGVsbG8=");
    check(b"world", b"d29ybGQ=");
    let (size, rounds) = (harness::number(1), harness::number(2));
    harness::require(size >= 4, "the size must be at least 4");
    let plain = vec![b'a'; size];
    let mut coded = vec![0; size.div_ceil(3) * 4];
    let mut decoded = vec![0; size + 2];
    let (mut encoded_bytes, mut decoded_bytes) = (0, 0);

    harness::announce();
    for _ in 0..rounds {
        encoded_bytes += encode(black_box(&plain), black_box(&mut coded));
    }
    for _ in 0..rounds {
        decoded_bytes += decode(black_box(&coded), black_box(&mut decoded))
            .unwrap_or_else(|| harness::fail("invalid base64"));
    }
    harness::stop();

    harness::require(decoded[..size] == plain, "decoding changed the text");
    let [plain, coded, decoded] =
        [&plain, &coded, &decoded].map(|text| String::from_utf8_lossy(&text[..4]));
    println!("encode {plain}... to {coded}...: {encoded_bytes}");
    println!("decode {coded}... to {decoded}...: {decoded_bytes}");
    harness::report_steps((encoded_bytes + decoded_bytes) as u64);
}

fn check(plain: &[u8], coded: &[u8]) {
    let mut buffer = [0; 16];
    let length = encode(plain, &mut buffer);
    harness::require(&buffer[..length] == coded, "self-check failed");
    let decoded = decode(coded, &mut buffer).map(|length| &buffer[..length]);
    harness::require(decoded == Some(plain), "self-check failed");
}

/// Returns how many bytes it wrote.
fn encode(source: &[u8], target: &mut [u8]) -> usize {
    let groups = source.chunks_exact(3);
    let rest = groups.remainder();
    for (group, out) in groups.zip(target.chunks_exact_mut(4)) {
        out.copy_from_slice(&encode_group([group[0], group[1], group[2]]));
    }
    let length = source.len().div_ceil(3) * 4;
    if !rest.is_empty() {
        let mut group = [0; 3];
        group[..rest.len()].copy_from_slice(rest);
        let out = &mut target[length - 4..length];
        out.copy_from_slice(&encode_group(group));
        out[rest.len() + 1..].fill(b'=');
    }
    length
}

fn encode_group(group: [u8; 3]) -> [u8; 4] {
    let bits = (group[0] as usize) << 16 | (group[1] as usize) << 8 | group[2] as usize;
    [
        ALPHABET[bits >> 18],
        ALPHABET[bits >> 12 & 63],
        ALPHABET[bits >> 6 & 63],
        ALPHABET[bits & 63],
    ]
}

/// Returns how many bytes of `target` hold the text. It writes whole groups of three.
fn decode(source: &[u8], target: &mut [u8]) -> Option<usize> {
    let (body, last) = source.split_last_chunk::<4>()?;
    if body.len() % 4 != 0 {
        return None;
    }
    for (group, out) in body.chunks_exact(4).zip(target.chunks_exact_mut(3)) {
        out.copy_from_slice(&decode_group([group[0], group[1], group[2], group[3]])?);
    }
    let padding = match last {
        [_, _, b'=', b'='] => 2,
        [_, _, _, b'='] => 1,
        _ => 0,
    };
    let mut group = *last;
    group[4 - padding..].fill(b'A');
    let length = source.len() / 4 * 3;
    target[length - 3..length].copy_from_slice(&decode_group(group)?);
    Some(length - padding)
}

fn decode_group(group: [u8; 4]) -> Option<[u8; 3]> {
    let [a, b, c, d] = group.map(|letter| SEXTETS[letter as usize]);
    (a | b | c | d != INVALID).then_some([a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d])
}
