import std/io

tor halve { number: u32 }
| even u32
| odd u32

halve = if(number % 2 == 0)
| then => even number / 2
| else => odd number

halve(number: 18)
| even half |> std/io:print.ln("half is {{ half:d }}")
| odd whole |> std/io:print.ln("{{ whole:d }} is odd")

halve(number: 7)
| even half |> std/io:print.ln("half is {{ half:d }}")
| odd whole |> std/io:print.ln("{{ whole:d }} is odd")
