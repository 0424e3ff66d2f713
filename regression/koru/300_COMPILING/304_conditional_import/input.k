// Without `--metric` the import is dropped, and the call has no tor.
import std/io
[metric]import app/units

app/units:get-length-unit(): unit |> std/io:print.ln("{{ unit:s }}")
