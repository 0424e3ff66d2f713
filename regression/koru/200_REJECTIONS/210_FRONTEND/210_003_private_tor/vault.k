import std/io

tor unlock {}

unlock = std/io:print.ln("open")
