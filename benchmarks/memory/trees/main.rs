//! Builds one complete binary tree after another and counts their nodes.
//! Arguments: depth, trees, and `free` or `keep` for what happens to a counted tree.

mod harness;

use std::hint::black_box;

struct Node {
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

fn main() {
    let (depth, trees) = (harness::number(1), harness::number(2));
    let reclaims = match harness::word(3).as_str() {
        "free" => true,
        "keep" => false,
        _ => harness::fail("the policy is free or keep"),
    };
    let (mut nodes, mut freed) = (0, 0);
    for _ in 0..trees {
        let tree = black_box(grow(depth));
        nodes += count(&tree);
        if reclaims {
            drop(tree);
            freed += 1;
        } else {
            Box::leak(tree);
        }
    }
    println!("nodes {nodes}, trees freed {freed}");
    harness::report_steps(nodes);
}

fn grow(depth: usize) -> Box<Node> {
    let child = || (depth > 0).then(|| grow(depth - 1));
    Box::new(Node {
        left: child(),
        right: child(),
    })
}

fn count(node: &Node) -> u64 {
    1 + node.left.as_deref().map_or(0, count) + node.right.as_deref().map_or(0, count)
}
