import std/io

tor count-moons {} -> u8

count-moons -> 1

count-moons(): moons |> std/io:print.ln("Earth has {{ moons:d }} moon")
