import std/io

tor halve { number: u32 }
| even u32
| odd u32

halve = if(number % 2 == 0)
| then => even number / 2
| else => odd number

halve(number: 4)
| even _ |> std/io:print.ln("even")
