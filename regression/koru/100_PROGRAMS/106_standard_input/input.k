import std/io

std/io:readln()
| line greeting |> std/io:print.ln("read: {{ greeting:s }}")
| eof |> std/io:print.ln("no input")
| failed cause |> std/io:print.ln("cannot read: {{ cause:s }}")
