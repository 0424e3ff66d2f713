// Counts the Collatz steps from 27 down to 1.
import std/io

tor collatz { value: u64, steps: u32 }
| again { value: u64, steps: u32 }
| reached u32

collatz = if(value == 1)
| then => reached steps
| else |> if(value % 2 == 0)
    | then => again { value: value / 2, steps: steps + 1 }
    | else => again { value: 3 * value + 1, steps: steps + 1 }

#walk collatz(value: 27, steps: 0)
| again state |> @walk(state.value, state.steps)
| reached total |> std/io:print.ln("{{ total:d }} steps")
