import std/io

tor tick { left: u64 }
| more u64
| finished

tick = if(left == 0)
| then => finished
| else => more left - 1

#down tick(left: 4000000000)
| more rest |> @down(left: rest)
| finished |> std/io:print.ln("lift-off")
