import std/io
import app/geometry

app/geometry:area(width: 6, height: 7): size |> std/io:print.ln("area {{ size:d }}")
