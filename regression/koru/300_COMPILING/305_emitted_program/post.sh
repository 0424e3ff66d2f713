#!/usr/bin/env bash
# The tor and its body both reach the emitted program.
set -euo pipefail

grep -q 'chime_event' output_emitted.zig
grep -q '"ding' output_emitted.zig
