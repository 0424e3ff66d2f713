//! Finds the primes up to a limit that start with given digits: a sieve of Atkin, a trie of their
//! digits, a breadth-first walk and a sort. Arguments: limit, prefix.

mod harness;

/// The root is node 0, so 0 also means that there is no child.
#[derive(Clone, Default)]
struct Node {
    children: [u32; 10],
    is_prime: bool,
}

fn main() {
    harness::require(find(100, 2).0 == [2, 23, 29], "self-check failed");
    let (limit, prefix) = (harness::number(1), harness::number(2));

    harness::announce();
    let (found, nodes) = find(limit, prefix);
    harness::stop();

    println!("{found:?}");
    harness::report_steps(nodes as u64);
}

/// Returns the primes, and the number of nodes in the trie.
fn find(limit: usize, prefix: usize) -> (Vec<usize>, usize) {
    let mut trie = vec![Node::default()];
    for (number, is_prime) in sieve(limit).into_iter().enumerate() {
        if is_prime {
            insert(&mut trie, number);
        }
    }
    let mut found = walk(&trie, prefix);
    found.sort_unstable();
    (found, trie.len())
}

fn sieve(limit: usize) -> Vec<bool> {
    let mut is_prime = vec![false; limit + 1];
    let roots = 1..limit.isqrt() + 1;
    for x in roots.clone() {
        for y in roots.clone() {
            let n = 4 * x * x + y * y;
            if n <= limit && (n % 12 == 1 || n % 12 == 5) {
                is_prime[n] = !is_prime[n];
            }
            let n = 3 * x * x + y * y;
            if n <= limit && n % 12 == 7 {
                is_prime[n] = !is_prime[n];
            }
            if x > y {
                let n = 3 * x * x - y * y;
                if n <= limit && n % 12 == 11 {
                    is_prime[n] = !is_prime[n];
                }
            }
        }
    }
    for root in roots {
        if is_prime[root] {
            for multiple in (root * root..limit + 1).step_by(root * root) {
                is_prime[multiple] = false;
            }
        }
    }
    for small in 2..=limit.min(3) {
        is_prime[small] = true;
    }
    is_prime
}

fn insert(trie: &mut Vec<Node>, prime: usize) {
    let mut node = 0;
    for &digit in digits(prime, &mut [0; 20]) {
        let digit = usize::from(digit);
        if trie[node].children[digit] == 0 {
            trie[node].children[digit] = trie.len() as u32;
            trie.push(Node::default());
        }
        node = trie[node].children[digit] as usize;
    }
    trie[node].is_prime = true;
}

fn walk(trie: &[Node], prefix: usize) -> Vec<usize> {
    let mut found = Vec::new();
    let mut top = 0;
    for &digit in digits(prefix, &mut [0; 20]) {
        top = trie[top].children[usize::from(digit)] as usize;
        if top == 0 {
            return found;
        }
    }
    let mut queue = vec![(top, prefix)];
    let mut visited = 0;
    while let Some(&(node, number)) = queue.get(visited) {
        visited += 1;
        if trie[node].is_prime {
            found.push(number);
        }
        for (digit, &child) in trie[node].children.iter().enumerate() {
            if child != 0 {
                queue.push((child as usize, number * 10 + digit));
            }
        }
    }
    found
}

/// The decimal digits, most significant first.
fn digits(mut number: usize, buffer: &mut [u8; 20]) -> &[u8] {
    let mut start = buffer.len();
    while number > 0 {
        start -= 1;
        buffer[start] = (number % 10) as u8;
        number /= 10;
    }
    &buffer[start..]
}
