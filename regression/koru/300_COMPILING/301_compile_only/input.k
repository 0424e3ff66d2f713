import std/io

std/io:print.ln("compiled, and never run")
