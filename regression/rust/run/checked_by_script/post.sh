#!/usr/bin/env bash
set -euo pipefail
diff <(sort -n actual.txt) <(printf '%s\n' 1 4 9)
